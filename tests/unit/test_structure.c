#include "suites.h"

#include "binary/loops.h"
#include "structure/module_structure.h"

/* Each character is an instruction: a digit branches to that one, "." runs on, "r" returns.
 * Returns each instruction's loop depth. */
static char *loop_depths(const char *program)
{
    struct machine_code code = {0};
    for (uint64_t at = 0; program[at]; at++) {
        struct machine_instruction instruction = {.address = at, .length = 1};
        if (program[at] != '.')
            instruction.flow = program[at] == 'r' ? FLOW_RETURN : FLOW_BRANCH;
        instruction.target = (uint64_t)(program[at] - '0');
        ARRAY_PUSH(&code.instructions, instruction);
    }
    struct flow_graph graph = flow_graph_build(&code, NULL, 0);
    struct loop_nest nest = loop_nest_find(&graph);
    char *depths = text_copy(program);
    for (uint32_t node = 0; node < graph.nodes; node++)
        for (uint32_t i = graph.first_instruction[node]; i < graph.first_instruction[node + 1]; i++)
            depths[i] = (char)('0' + nest.loops.items[nest.loop_of[node]].depth);
    loop_nest_free(&nest);
    flow_graph_free(&graph);
    machine_code_free(&code);
    return depths;
}

static void loops_nest(void)
{
    ASSERT_TEXT(loop_depths("2..r"), "0000");
    ASSERT_TEXT(loop_depths("0r"), "10");
    ASSERT_TEXT(loop_depths("....321r"), "01233210");
    ASSERT_TEXT(loop_depths("..1..4r"), "0110110");
}

static void irreducible_and_unreachable_loops_are_found(void)
{
    ASSERT_TEXT(loop_depths("2..1r"), "01110");
    ASSERT_TEXT(loop_depths("3.....41r"), "011122210");
    ASSERT_TEXT(loop_depths("r.1r"), "0110");
}

static void deepest_then_first_range_wins(void)
{
    struct module_structure structure = module_structure_create("m", "");
    struct scope_tree *tree = &structure.tree;
    uint32_t function = scope_tree_child(tree, 0, (struct scope){.kind = SCOPE_FUNCTION});
    uint32_t loop = scope_tree_child(tree, function, (struct scope){.kind = SCOPE_LOOP});
    uint32_t first =
        scope_tree_child(tree, function, (struct scope){.kind = SCOPE_LINE, .line = 1});
    uint32_t second =
        scope_tree_child(tree, function, (struct scope){.kind = SCOPE_LINE, .line = 2});
    uint32_t deep = scope_tree_child(tree, loop, (struct scope){.kind = SCOPE_LINE, .line = 3});
    module_structure_cover(&structure, (struct address_range){10, 30}, first);
    module_structure_cover(&structure, (struct address_range){5, 40}, second);
    module_structure_cover(&structure, (struct address_range){15, 20}, deep);
    module_structure_finish(&structure);

    const uint32_t expected[] = {NO_INDEX, second, first,  deep,    first,
                                 first,    second, second, NO_INDEX};
    for (uint64_t i = 0; i < COUNT_OF(expected); i++)
        CU_ASSERT_EQUAL(module_structure_find(&structure, 5 * i, &(size_t){0}), expected[i]);
    CU_ASSERT_EQUAL(tree->scopes.items[function].end_line, 3);
    module_structure_free(&structure);
}

static void names_are_demangled(void)
{
    ASSERT_TEXT(symbol_display_name("_ZN4grid5sweepEi"), "grid::sweep(int)");
    ASSERT_TEXT(symbol_display_name("__solver_MOD_step"), "solver::step");
    ASSERT_TEXT(symbol_display_name("memcpy@@GLIBC_2.14"), "memcpy");
}

/* Each form comes twice, so that the second is known by its leading bytes alone. */
static void x86_forms_keep_their_own_operands(void)
{
    static const uint8_t bytes[] = {
        0x74, 0x02, 0x74, 0xfc,                                     /* je, je */
        0xe8, 0x00, 0x01, 0x00, 0x00, 0xe8, 0xf2, 0xff, 0xff, 0xff, /* call, call */
        0x83, 0x78, 0x08, 0x01, 0x83, 0x78, 0x10, 0x06,             /* cmp, cmp $6 */
        0x77, 0x00, 0xff, 0x24, 0xc5, 0x00, 0x20, 0x00, 0x00,       /* ja, jmp *0x2000(,%rax,8) */
        0xe8,                                                       /* a call that is cut off */
    };
    struct machine_code code = {0};
    decode_x86_64(&code, bytes, (struct address_range){0x1000, 0x1000 + sizeof bytes});
    CU_ASSERT_FATAL(code.instructions.count == 9 && code.tables.count == 1);
    const uint64_t targets[] = {0x1004, 0x1000, 0x1109, 0x1000};
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        CU_ASSERT_EQUAL(code.instructions.items[i].target, targets[i]);
    CU_ASSERT_EQUAL(code.tables.items[0].address, 0x2000);
    CU_ASSERT_EQUAL(code.tables.items[0].entries, 7);
    CU_ASSERT_EQUAL(code.instructions.items[8].flow, FLOW_NEXT);
    machine_code_free(&code);
}

CU_TestInfo structure_tests[] = {
    TEST(loops_nest),
    TEST(irreducible_and_unreachable_loops_are_found),
    TEST(deepest_then_first_range_wins),
    TEST(names_are_demangled),
    TEST(x86_forms_keep_their_own_operands),
    CU_TEST_INFO_NULL,
};
