#include "calls/call_log.h"
#include "suites.h"

#include <string.h>

enum { FUNCTIONS = 6, BLOCKS = FUNCTIONS * 8, STEPS = 400 };

static const bool is_library[] = {false, true, true};

static struct waypoint block_of(uint64_t function, uint64_t offset, enum branch_kind branch)
{
    uint64_t entry = 0x1000 * (function + 1);
    return (struct waypoint){.start = entry + offset,
                             .end = entry + offset + 1,
                             .function = {0, entry},
                             .last = {0, entry + offset},
                             .branch = (uint8_t)branch,
                             .is_entry = offset == 0,
                             .is_real = true};
}

/* The functions on the path, as digits from the outermost. */
static uint64_t enter(struct call_stack *stack, struct waypoint block)
{
    call_stack_enter(stack, &block);
    uint64_t digits = 0;
    uint64_t weight = 1;
    for (uint32_t at = call_stack_context(stack); at != 0; weight *= 10) {
        digits += weight * (stack->tree->contexts.items[at].callee.address / 0x1000 - 1);
        at = stack->tree->contexts.items[at].parent;
    }
    return digits;
}

static void detours_keep_the_stack(void)
{
    struct context_tree tree = {0};
    struct call_stack stack = {.tree = &tree, .is_library = is_library};
    enter(&stack, block_of(0, 0, BRANCH_CALL));
    struct waypoint stub = block_of(9, 0, BRANCH_INDIRECT_JUMP);
    stub.is_stub = true;
    CU_ASSERT_EQUAL(enter(&stack, stub), 9);
    CU_ASSERT_EQUAL(enter(&stack, block_of(1, 0, BRANCH_JUMP)), 1);
    CU_ASSERT_EQUAL(enter(&stack, block_of(2, 0, BRANCH_CALL)), 12);

    /* A signal arrives between a call and its target. */
    call_stack_mark(&stack, MARK_INTERRUPT);
    CU_ASSERT_EQUAL(enter(&stack, block_of(7, 0, BRANCH_RETURN)), 127);
    enter(&stack, block_of(8, 0, BRANCH_SYSTEM_CALL));
    call_stack_mark(&stack, MARK_RESUME);
    CU_ASSERT_EQUAL(enter(&stack, block_of(3, 0, BRANCH_CALL)), 123);
    CU_ASSERT_EQUAL(enter(&stack, block_of(3, 0, BRANCH_CALL)), 123);
    CU_ASSERT_EQUAL(enter(&stack, block_of(4, 0, BRANCH_INDIRECT_JUMP)), 1234);

    /* A longjmp, and then the return that ends both a call and a tail call. */
    CU_ASSERT_EQUAL(enter(&stack, block_of(2, 5, BRANCH_RETURN)), 12);
    CU_ASSERT_EQUAL(enter(&stack, block_of(0, 1, BRANCH_NONE)), 0);
    free(stack.frames.items);
    context_tree_free(&tree);
}

static void make_random_blocks(struct waypoint *blocks, uint64_t *seed)
{
    static const enum branch_kind branches[] = {BRANCH_CALL,   BRANCH_CALL, BRANCH_RETURN,
                                                BRANCH_RETURN, BRANCH_JUMP, BRANCH_INDIRECT_JUMP};
    for (uint64_t i = 0; i < BLOCKS; i++) {
        uint64_t function = i / (BLOCKS / FUNCTIONS);
        blocks[i] = block_of(function, i % (BLOCKS / FUNCTIONS),
                             branches[test_random(seed) % COUNT_OF(branches)]);
        blocks[i].function.module = blocks[i].last.module =
            function < 4 ? 0 : (uint32_t)function - 3;
        blocks[i].is_stub = function == 3;
    }
}

/* Most returns go where they should. */
static uint32_t choose_next(const struct call_stack *stack, uint64_t *seed)
{
    uint64_t choice = test_random(seed);
    for (size_t i = stack->frames.count;
         stack->previous.branch == BRANCH_RETURN && choice % 8 && i-- > 0;) {
        uint64_t end = stack->frames.items[i].from.end;
        if (stack->frames.items[i].kind == ACTIVATION_CALL && end > 0)
            return (uint32_t)(((end / 0x1000 - 1) * (BLOCKS / FUNCTIONS) + end % 0x1000) % BLOCKS);
    }
    return (uint32_t)(choice / 8 % BLOCKS);
}

static void a_replayed_log_equals_the_real_walk(void)
{
    uint64_t seed = 7;
    size_t differences = 0;
    for (int round = 0; round < 300; round++) {
        struct waypoint blocks[BLOCKS];
        make_random_blocks(blocks, &seed);
        struct context_tree tree = {0};
        struct call_stack real = {&tree, is_library, .is_balanced = round % 4 == 0};
        struct call_stack replayed = real;
        struct call_log log = {blocks, real.is_balanced, .previous = NO_INDEX};
        for (int step = 0; step < STEPS; step++) {
            uint64_t choice = test_random(&seed);
            enum mark_kind mark = choice % 2 ? MARK_INTERRUPT : MARK_RESUME;
            if (choice / 2 % 50 == 0 && !real.is_balanced) {
                call_stack_mark(&real, mark);
                call_log_mark(&log, mark);
            }
            uint32_t next = choose_next(&real, &seed);
            call_stack_enter(&real, &blocks[next]);
            call_log_block(&log, next, 1);
            if (choice / 100 % 30 != 0)
                continue;
            call_log_replay(&log, &replayed);
            differences += call_stack_context(&real) != call_stack_context(&replayed) ||
                           real.frames.count != replayed.frames.count;
            log.steps.count = log.calls.count = 0;
            log.previous = NO_INDEX;
        }
        call_log_free(&log);
        free(real.frames.items);
        free(replayed.frames.items);
        context_tree_free(&tree);
    }
    CU_ASSERT_EQUAL(differences, 0);
}

CU_TestInfo call_stack_tests[] = {
    TEST(detours_keep_the_stack),
    TEST(a_replayed_log_equals_the_real_walk),
    CU_TEST_INFO_NULL,
};
