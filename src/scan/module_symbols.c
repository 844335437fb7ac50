#include "scan/module_symbols.h"

#include "binary/program.h"

#include <string.h>

static void list_variables(const struct program *program, struct variables *variables)
{
    for (size_t i = 0; i < program->symbols.variables.count; i++) {
        struct address_range range = program->symbols.variables.items[i].range;
        ARRAY_PUSH(variables, ((struct variable){range.start, range.end}));
    }
}

/* Users leave out parameters, the suffixes of compilers' clones, and Fortran's decorations. */
static bool is_called(const char *symbol, const char *name)
{
    char *readable = symbol_display_name(symbol);
    const char *in_module = strstr(symbol, "_MOD_");
    const char *bare = in_module && !strstr(name, "::") ? in_module + strlen("_MOD_") : readable;
    const char *rest = text_starts_with(bare, name) ? bare + strlen(name) : NULL;
    bool matches = text_equal(symbol, name) ||
                   (rest && (!*rest || *rest == '(' || *rest == '.' || text_equal(rest, "_") ||
                             text_starts_with(rest, "_.")));
    free(readable);
    return matches;
}

/* A function can have several names, as MPI_Init has PMPI_Init. */
static uint8_t cuts_at(const struct function_part *part, const struct scan_plan *plan)
{
    uint8_t cuts = 0;
    for (size_t cut = 0; part->symbol && !part->is_stub && cut < CUT_COUNT; cut++) {
        const char *name = plan->settings->selection.functions[cut];
        if (name && (is_called(part->symbol, name) || (text_starts_with(part->symbol, "PMPI_") &&
                                                       text_equal(part->symbol + 1, name))))
            cuts |= (uint8_t)(1U << cut);
    }
    return cuts;
}

static void list_functions(const struct program *program, const struct scan_plan *plan,
                           struct function_ranges *ranges)
{
    struct functions functions = functions_find(program->file, &program->symbols);
    for (size_t i = 0; i < functions.parts.count; i++) {
        const struct function_part *part = &functions.parts.items[i];
        struct function_range range = {
            .start = part->range.start,
            .end = part->range.end,
            .entry = functions.parts.items[part->main_part].range.start,
            .is_stub = part->is_stub ||
                       (part->symbol && text_starts_with(part->symbol, "_dl_runtime_resolve")),
            .cuts = cuts_at(part, plan),
        };
        ARRAY_PUSH(ranges, range);
    }
    functions_free(&functions);
}

static void pack_module(const struct module *module, const struct scan_plan *plan,
                        bool wants_variables, bool wants_functions, struct buffer *packed)
{
    struct variables variables = {0};
    struct function_ranges functions = {0};
    enum elf_absence absence;
    struct elf_file *file = elf_file_find(plan->binaries, module->path, module->build_id, &absence);
    if (file) {
        struct program *program = program_open(file, plan->binaries);
        if (wants_variables)
            list_variables(program, &variables);
        if (wants_functions)
            list_functions(program, plan, &functions);
        program_close(program);
    }
    if (wants_variables)
        PACK_ARRAY(packed, &variables);
    if (wants_functions)
        PACK_ARRAY(packed, &functions);
    free(variables.items);
    free(functions.items);
}

struct module_symbols module_symbols_read(const struct catalog *catalog,
                                          const struct scan_plan *plan, bool wants_variables,
                                          bool wants_functions)
{
    const struct team *team = plan->team;
    struct module_symbols symbols = {0};
    if (!wants_variables && !wants_functions)
        return symbols;
    struct buffer packed = {0};
    for (size_t i = FIRST_REAL_MODULE + team->rank; i < catalog->modules.count && plan->binaries;
         i += team->size) {
        pack_u64(&packed, i);
        pack_module(&catalog->modules.items[i], plan, wants_variables, wants_functions, &packed);
    }
    team_gather_all(team, &packed);

    if (wants_variables)
        symbols.variables = allocate(catalog->modules.count, sizeof *symbols.variables);
    if (wants_functions)
        symbols.functions = allocate(catalog->modules.count, sizeof *symbols.functions);
    for (struct unpacker unpacker = {.buffer = &packed}; unpack_has_more(&unpacker);) {
        uint64_t module = unpack_u64(&unpacker);
        if (wants_variables)
            UNPACK_ARRAY(&unpacker, &symbols.variables[module]);
        if (wants_functions)
            UNPACK_ARRAY(&unpacker, &symbols.functions[module]);
    }
    free(packed.items);
    return symbols;
}

void module_symbols_free(struct module_symbols *symbols, const struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->modules.count; i++) {
        free(symbols->variables ? symbols->variables[i].items : NULL);
        free(symbols->functions ? symbols->functions[i].items : NULL);
    }
    free(symbols->variables);
    free(symbols->functions);
}
