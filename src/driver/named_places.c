/* Fits the places that inputs name themselves onto the scope tree, so that metrics of different
 * inputs stand side by side. A place takes a scope that is there, or else gets a new one. */
#include "driver/steps.h"
#include "ledger/places.h"

#include <string.h>

struct fitter {
    struct result *result;
    struct scope_tree *tree;
    struct pair_map scopes;       /* by key: a scope + 1 */
    struct pair_map functions;    /* by name and repeat */
    struct pair_map in_functions; /* loops and lines, by function and position */
    struct pair_map lines;        /* by position alone */
    struct pair_map modules;      /* by name */
    struct pair_map files;        /* by base name: the first */
};

static const struct scope *scope_at(const struct fitter *fitter, uint32_t number)
{
    return &fitter->tree->scopes.items[number];
}

/* Inputs spell a path more or less completely. */
static bool is_same_file(const char *a, const char *b)
{
    const char *longer = strlen(a) > strlen(b) ? a : b;
    const char *shorter = longer == a ? b : a;
    size_t extra = strlen(longer) - strlen(shorter);
    return text_equal(longer + extra, shorter) && (extra == 0 || longer[extra - 1] == '/');
}

static unsigned count_loops_above(const struct fitter *fitter, uint32_t scope, uint32_t line)
{
    unsigned count = 0;
    for (; scope_at(fitter, scope)->kind == SCOPE_LOOP; scope = scope_at(fitter, scope)->parent)
        count += line == NO_INDEX || scope_at(fitter, scope)->line == line;
    return count;
}

/* Loops on one line are told apart by how many of them are around. */
static uint64_t position_of(const struct fitter *fitter, const struct scope *scope)
{
    uint64_t level =
        scope->kind == SCOPE_LOOP ? 1 + count_loops_above(fitter, scope->parent, scope->line) : 0;
    return text_hash(level << 32 | scope->line, path_base_name(scope->file));
}

/* Of several scopes at one position, the first in the most loops stands for it. */
static void offer(const struct fitter *fitter, uint64_t *slot, uint32_t number)
{
    if (*slot == 0 ||
        count_loops_above(fitter, scope_at(fitter, number)->parent, NO_INDEX) >
            count_loops_above(fitter, scope_at(fitter, (uint32_t)*slot - 1)->parent, NO_INDEX))
        *slot = number + 1;
}

static void index_scope(struct fitter *fitter, uint32_t number)
{
    const struct scope *scope = scope_at(fitter, number);
    if (scope->kind == SCOPE_MODULE) {
        offer(fitter, pair_map_slot(&fitter->modules, text_hash(0, scope->name), 0), number);
    } else if (scope->kind == SCOPE_FILE) {
        offer(fitter, pair_map_slot(&fitter->files, text_hash(0, path_base_name(scope->file)), 0),
              number);
    } else if (KIND_BIT(scope->kind) & FUNCTION_KINDS) {
        uint64_t name = text_hash(text_hash(0, scope->name), path_base_name(scope->file));
        uint64_t repeat = ++*pair_map_slot(&fitter->functions, name, 0);
        *pair_map_slot(&fitter->functions, name, repeat) = number + 1;
    } else if (scope->kind != SCOPE_PROGRAM) {
        uint32_t function = scope_tree_enclosing(fitter->tree, number, FUNCTION_KINDS);
        uint64_t position = position_of(fitter, scope);
        offer(fitter, pair_map_slot(&fitter->in_functions, function, position), number);
        offer(fitter, pair_map_slot(&fitter->lines, position, 0), number);
    }
}

static uint32_t add_scope(struct fitter *fitter, uint32_t parent, struct scope scope)
{
    size_t known = fitter->tree->scopes.count;
    uint32_t number = scope_tree_child(fitter->tree, parent, scope);
    /* A place's loops are all different, even two on one line. */
    if (number == known && scope.kind != SCOPE_LOOP)
        index_scope(fitter, number);
    return number;
}

static const char *module_of(const struct fitter *fitter, uint32_t scope)
{
    return scope_at(fitter, scope_tree_enclosing(fitter->tree, scope, KIND_BIT(SCOPE_MODULE)))
        ->name;
}

/* A function's own code, or else its only inlined instance. */
static uint32_t find_function(const struct fitter *fitter, const struct scope *wanted,
                              const char *module)
{
    uint64_t name = text_hash(text_hash(0, wanted->name), path_base_name(wanted->file));
    uint32_t inlined = NO_INDEX;
    size_t instances = 0;
    for (uint64_t i = 1; i <= pair_map_get(&fitter->functions, name, 0); i++) {
        uint32_t number = (uint32_t)pair_map_get(&fitter->functions, name, i) - 1;
        const struct scope *scope = scope_at(fitter, number);
        const char *holder = module_of(fitter, number);
        bool fits_module = !*module || text_equal(module, holder) ||
                           (wanted->line == 0 && text_equal(holder, PLACE_MODULE_PATH) &&
                            !text_equal(wanted->file, UNKNOWN_FILE));
        if (!is_same_file(scope->file, wanted->file) || !fits_module)
            continue;
        if (scope->kind == SCOPE_FUNCTION)
            return number;
        inlined = number;
        instances++;
    }
    return instances == 1 ? inlined : NO_INDEX;
}

static uint32_t fit_function(struct fitter *fitter, struct scope function, const char *module)
{
    uint32_t found = find_function(fitter, &function, module);
    if (found != NO_INDEX)
        return found;

    uint32_t file =
        (uint32_t)pair_map_get(&fitter->files, text_hash(0, path_base_name(function.file)), 0) - 1;
    if (file == NO_INDEX || !is_same_file(scope_at(fitter, file)->file, function.file) ||
        (*module ? !text_equal(module, module_of(fitter, file))
                 : text_equal(function.file, UNKNOWN_FILE))) {
        const char *name = *module ? module : PLACE_MODULE_PATH;
        uint32_t holder = (uint32_t)pair_map_get(&fitter->modules, text_hash(0, name), 0) - 1;
        if (holder == NO_INDEX)
            holder = add_scope(fitter, 0, (struct scope){.kind = SCOPE_MODULE, .name = name});
        file = add_scope(fitter, holder, (struct scope){.kind = SCOPE_FILE, .file = function.file});
    }
    function.file = scope_at(fitter, file)->file;
    return add_scope(fitter, file, function);
}

static uint32_t fit_in_function(struct fitter *fitter, struct scope scope)
{
    uint32_t function = scope_tree_enclosing(fitter->tree, scope.parent, FUNCTION_KINDS);
    uint32_t found =
        (uint32_t)pair_map_get(&fitter->in_functions, function, position_of(fitter, &scope)) - 1;
    if (found != NO_INDEX && is_same_file(scope_at(fitter, found)->file, scope.file))
        return found;
    if (is_same_file(scope_at(fitter, function)->file, scope.file))
        scope.file = scope_at(fitter, function)->file;
    return add_scope(fitter, scope.parent, scope);
}

static uint32_t fit_inlined(struct fitter *fitter, struct scope scope)
{
    scope.call_file = UNKNOWN_FILE;
    return scope_tree_child(fitter->tree, scope.parent, scope);
}

/* A line of no named function goes to the scope that another input has for it. */
static uint32_t find_lone_line(const struct fitter *fitter, const struct scope *line)
{
    uint32_t found = (uint32_t)pair_map_get(&fitter->lines, position_of(fitter, line), 0) - 1;
    return found != NO_INDEX && !text_equal(line->file, UNKNOWN_FILE) &&
                   is_same_file(scope_at(fitter, found)->file, line->file)
               ? found
               : NO_INDEX;
}

static const char *text_or(const struct fitter *fitter, uint64_t cell, const char *fallback)
{
    const char *text = profile_text(fitter->result->profile, cell);
    return *text ? text : fallback;
}

/* A function gets a scope when it is first needed, so that one without a name may never get any. */
static uint32_t fit_row(struct fitter *fitter, const uint64_t *row, uint32_t parent)
{
    static const enum scope_kind kinds[PLACE_KIND_COUNT] = {[PLACE_FUNCTION] = SCOPE_FUNCTION,
                                                            [PLACE_LOOP] = SCOPE_LOOP,
                                                            [PLACE_LINE] = SCOPE_LINE,
                                                            [PLACE_INLINE] = SCOPE_INLINE};
    char *file =
        path_rules_rewrite(fitter->result->rules, text_or(fitter, row[PLACE_FILE], UNKNOWN_FILE));
    char *module =
        path_rules_rewrite(fitter->result->rules, text_or(fitter, row[PLACE_MODULE_NAME], ""));
    struct scope scope = {
        .kind = kinds[row[PLACE_KIND]],
        .parent = parent,
        .name = text_or(fitter, row[PLACE_NAME],
                        row[PLACE_KIND] == PLACE_FUNCTION ? UNKNOWN_FUNCTION : ""),
        .file = file,
        .line = (uint32_t)row[PLACE_FIRST_LINE],
        .end_line = (uint32_t)row[PLACE_END_LINE],
        .address = row[PLACE_ORDINAL],
    };
    uint32_t number;
    if (scope.kind == SCOPE_FUNCTION)
        number = fit_function(fitter, scope, module);
    else if (scope.kind == SCOPE_INLINE)
        number = fit_inlined(fitter, scope);
    else
        number =
            parent == NO_INDEX ? find_lone_line(fitter, &scope) : fit_in_function(fitter, scope);
    free(module);
    free(file);
    return number;
}

/* NO_INDEX for a row that contradicts the others. */
static uint32_t fit_place(struct fitter *fitter, const struct table *unnamed, const uint64_t *row)
{
    uint32_t parent = (uint32_t)pair_map_get(&fitter->scopes, row[PLACE_PARENT], 0) - 1;
    uint64_t waiting = pair_map_get(&fitter->scopes, row[PLACE_PARENT], 1);
    if (row[PLACE_KIND] >= PLACE_KIND_COUNT)
        return NO_INDEX;
    if (row[PLACE_KIND] == PLACE_PHASE)
        return scope_tree_child(
            fitter->tree, parent == NO_INDEX ? 0 : parent,
            (struct scope){.kind = SCOPE_PHASE, .name = text_or(fitter, row[PLACE_NAME], "")});
    if (row[PLACE_KIND] == PLACE_FUNCTION)
        return fit_row(fitter, row, NO_INDEX);
    if (waiting) {
        uint32_t known = row[PLACE_KIND] == PLACE_LINE ? fit_row(fitter, row, NO_INDEX) : NO_INDEX;
        if (known != NO_INDEX)
            return known;
        parent = fit_row(fitter, table_row(unnamed, waiting - 1), NO_INDEX);
    }
    return parent == NO_INDEX || scope_at(fitter, parent)->kind == SCOPE_LINE ||
                   scope_at(fitter, parent)->kind == SCOPE_PHASE
               ? NO_INDEX
               : fit_row(fitter, row, parent);
}

static void answer_with(struct result *result, const uint64_t *row, uint32_t scope)
{
    struct result_module *module = &result->modules.items[row[PLACE_MODULE]];
    module->answer.lines
        .items[ARRAY_COUNT_AT_OR_BELOW(&module->question.code, row[PLACE_KEY]) - 1] = scope;
}

void result_fit_places(struct result *result)
{
    const struct profile_table *places = profile_find(result->profile, "places");
    if (!places)
        return;
    struct fitter fitter = {.result = result, .tree = &result->tree};
    uint32_t *order = scope_tree_preorder(fitter.tree, NULL);
    for (size_t nth = 0; nth < fitter.tree->scopes.count; nth++)
        index_scope(&fitter, order[nth]);
    free(order);

    struct table unnamed = table_create("", "", places->schema.declaration);
    FOR_STORED_ROWS (row, cursor, result->profile, places) {
        if (row[PLACE_KIND] == PLACE_FUNCTION && !*text_or(&fitter, row[PLACE_NAME], "")) {
            table_add(&unnamed, row);
            *pair_map_slot(&fitter.scopes, row[PLACE_KEY], 1) = unnamed.rows;
            continue;
        }
        uint32_t scope = row[PLACE_MODULE] == result->place_module
                             ? fit_place(&fitter, &unnamed, row)
                             : NO_INDEX;
        if (scope == NO_INDEX) {
            row_cursor_reject(&cursor);
            break;
        }
        *pair_map_slot(&fitter.scopes, row[PLACE_KEY], 0) = scope + 1;
        answer_with(result, row, scope);
    }
    scope_tree_close_lines(fitter.tree);

    table_free(&unnamed);
    struct pair_map *maps[] = {&fitter.scopes, &fitter.functions, &fitter.in_functions,
                               &fitter.lines,  &fitter.modules,   &fitter.files};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        pair_map_free(maps[i]);
}
