#include "structure/lookup.h"

void question_pack(const struct module_question *question, bool wants_code, struct buffer *buffer)
{
    struct u64_array code = wants_code ? question->code : (struct u64_array){0};
    pack_text(buffer, question->path);
    pack_text(buffer, question->build_id);
    pack_text(buffer, wants_code && question->structure_file ? question->structure_file : "");
    PACK_ARRAY(buffer, &code);
    PACK_ARRAY(buffer, &question->data);
}

/* Packs the scopes that hold the addresses, parents first, and then each address's line.
 * They are renumbered from 1; 0 is the module. */
static void pack_lines(const struct u64_array *code, const struct module_structure *structure,
                       struct buffer *answer)
{
    const struct scope_tree *tree = &structure->tree;
    uint32_t *numbers = allocate(tree->scopes.count, sizeof *numbers);
    struct u32_array lines = {0};
    uint64_t needed = 0;
    ARRAY_RESERVE(&lines, code->count);
    for (size_t i = 0, range = 0; i < code->count; i++) {
        uint32_t line = module_structure_find(structure, code->items[i], &range);
        ARRAY_PUSH(&lines, line);
        for (uint32_t at = line; at != NO_INDEX && at != 0 && !numbers[at];
             at = tree->scopes.items[at].parent) {
            numbers[at] = 1;
            needed++;
        }
    }
    pack_u64(answer, needed);
    uint32_t packed = 0;
    for (size_t i = 1; i < tree->scopes.count; i++) {
        if (!numbers[i])
            continue;
        struct scope scope = tree->scopes.items[i];
        scope.parent = numbers[scope.parent];
        numbers[i] = ++packed;
        scope_pack(&scope, answer);
    }
    for (size_t i = 0; i < lines.count; i++)
        if (lines.items[i] != NO_INDEX)
            lines.items[i] = numbers[lines.items[i]];
    PACK_ARRAY(answer, &lines);
    free(lines.items);
    free(numbers);
}

static void pack_names(const struct address_ranges *data, const struct program *program,
                       struct buffer *answer)
{
    pack_u64(answer, data->count);
    for (size_t i = 0; i < data->count; i++) {
        char *names = symbols_describe(&program->symbols, data->items[i]);
        pack_text(answer, names);
        free(names);
    }
}

static void pack_refusal(enum module_status status, struct buffer *answer)
{
    pack_u64(answer, status);
    pack_u64(answer, false);
    pack_u64(answer, 0);
    pack_bytes(answer, NULL, 0);
    pack_u64(answer, 0);
}

/* In another build, most addresses fall inside an instruction; in the right one, almost none. */
static bool is_other_build(const struct module_question *question,
                           const struct module_structure *structure)
{
    enum { TOLERATED_SHARE = 5, TOLERATED_COUNT = 8 };
    return !*question->build_id && structure->misfits > TOLERATED_COUNT &&
           structure->misfits > question->code.count / TOLERATED_SHARE;
}

static void answer_from_program(const struct module_question *question, struct program *program,
                                struct buffer *answer)
{
    bool wants_code = question->code.count > 0;
    struct module_structure structure =
        wants_code ? structure_recover(program, question->path, &question->code)
                   : module_structure_create(question->path, "");
    if (is_other_build(question, &structure)) {
        pack_refusal(MODULE_MISFIT, answer);
    } else {
        enum module_status status =
            machine_code_is_supported(program->file) ? MODULE_DESCRIBED : MODULE_WITHOUT_LOOPS;
        pack_u64(answer, wants_code ? status : MODULE_NOT_SOUGHT);
        pack_u64(answer, debug_info_lacks_split_unit(program->debug));
        pack_lines(&question->code, &structure, answer);
        pack_names(&question->data, program, answer);
    }
    module_structure_free(&structure);
}

static void answer_from_binary(const struct module_question *question, struct path_rules *rules,
                               struct buffer *answer)
{
    enum elf_absence absence;
    struct elf_file *file = elf_file_find(rules, question->path, question->build_id, &absence);
    if (file) {
        struct program *program = program_open(file, rules);
        answer_from_program(question, program, answer);
        program_close(program);
    } else {
        enum module_status status =
            absence == ELF_OTHER_BUILD ? MODULE_OTHER_BUILD : MODULE_NOT_FOUND;
        pack_refusal(question->code.count > 0 ? status : MODULE_NOT_SOUGHT, answer);
    }
}

/* Files are named after their modules' base names, which two can share. A module that lies in the
 * measurement folder is named from there. */
static const struct module_structure *find_own(const struct module_structures *structures,
                                               const char *recorded_path)
{
    char *path = path_normalize(recorded_path);
    const struct module_structure *own = NULL;
    FOR_EACH (const struct module_structure, structure, structures) {
        const char *name = structure->tree.scopes.items[0].name;
        if (name[0] == '/' ? text_equal(path, name) : text_ends_with(path, name))
            own = structure;
    }
    free(path);
    return own;
}

bool question_answer(struct unpacker *unpacker, struct path_rules *rules, struct buffer *answer,
                     struct error *error)
{
    struct module_question question = {0};
    question.path = unpack_text(unpacker);
    question.build_id = unpack_text(unpacker);
    question.structure_file = unpack_text(unpacker);
    UNPACK_ARRAY(unpacker, &question.code);
    UNPACK_ARRAY(unpacker, &question.data);

    struct module_structures structures = {0};
    const struct module_structure *own = NULL;
    if (*question.structure_file && !error_is_set(error) &&
        structure_read_xml(question.structure_file, &structures, error))
        own = find_own(&structures, question.path);
    if (own)
        question_answer_from(&question, own, answer);
    else
        answer_from_binary(&question, rules, answer);
    module_structures_free(&structures);
    free(question.code.items);
    free(question.data.items);
    return !error_is_set(error);
}

void question_answer_from(const struct module_question *question,
                          const struct module_structure *structure, struct buffer *answer)
{
    if (*question->build_id && *structure->build_id &&
        !text_equal(question->build_id, structure->build_id)) {
        pack_refusal(MODULE_OTHER_BUILD, answer);
        return;
    }
    pack_u64(answer, MODULE_DESCRIBED);
    pack_u64(answer, false);
    pack_lines(&question->code, structure, answer);
    pack_u64(answer, 0);
}

static uint32_t add_rewritten(struct scope_tree *tree, uint32_t parent, struct scope scope,
                              const struct path_rules *rules)
{
    if (rules->replacements.count == 0)
        return scope_tree_child(tree, parent, scope);
    char *file = path_rules_rewrite(rules, scope.file);
    char *call_file = path_rules_rewrite(rules, scope.call_file);
    scope.file = file;
    scope.call_file = call_file;
    uint32_t number = scope_tree_child(tree, parent, scope);
    free(call_file);
    free(file);
    return number;
}

void answer_unpack(struct unpacker *unpacker, const struct path_rules *rules,
                   struct scope_tree *tree, uint32_t module, struct module_answer *answer)
{
    enum module_status status = (enum module_status)unpack_u64(unpacker);
    if (status != MODULE_NOT_SOUGHT)
        answer->status = status;
    answer->lacks_split_dwarf |= unpack_u64(unpacker) != 0;

    uint64_t scopes = unpack_u64(unpacker);
    uint32_t *numbers = allocate(scopes + 1, sizeof *numbers);
    numbers[0] = module;
    pair_map_reserve(&tree->numbers, tree->scopes.count + scopes);
    for (uint64_t i = 1; i <= scopes; i++) {
        struct scope scope = scope_unpack(unpacker);
        numbers[i] = add_rewritten(tree, numbers[scope.parent], scope, rules);
    }
    size_t size;
    const uint32_t *lines = unpack_bytes(unpacker, &size);
    ARRAY_RESERVE(&answer->lines, answer->lines.count + size / sizeof *lines);
    for (size_t i = 0; i < size / sizeof *lines; i++)
        ARRAY_PUSH(&answer->lines, lines[i] == NO_INDEX ? NO_INDEX : numbers[lines[i]]);
    for (uint64_t names = unpack_u64(unpacker); names > 0; names--)
        text_list_add(&answer->names, unpack_text(unpacker));
    free(numbers);
}

const struct module_structure *structure_for_module(const struct module_structures *structures,
                                                    const struct path_rules *rules,
                                                    const char *recorded_path)
{
    char *path = path_rules_rewrite(rules, recorded_path);
    const struct module_structure *exact = NULL;
    const struct module_structure *namesake = NULL;
    for (size_t i = structures->count; i-- > 0;) {
        char *described = path_rules_rewrite(rules, structures->items[i].tree.scopes.items[0].name);
        if (text_equal(described, path))
            exact = &structures->items[i];
        if (text_equal(path_base_name(described), path_base_name(path)))
            namesake = &structures->items[i];
        free(described);
    }
    free(path);
    return exact ? exact : namesake;
}
