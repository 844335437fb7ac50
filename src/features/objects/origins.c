#include "features/objects/origins.h"

#include "driver/focus.h"
#include "driver/labels.h"
#include "features/objects/tables.h"
#include "source/variables.h"

#include <string.h>

/* A longer function is no mere wrapper, so its own name for the memory means something. */
enum { LONGEST_WRAPPER = 12 };

/* It stands for the object that a constructor builds, until a caller names that. */
static const char SELF[] = "this";

/* One of the calls that were open at an allocation, from the innermost outward. */
struct level {
    const char *file;
    uint32_t line;
    uint32_t function;
    struct location call;
};

struct levels {
    ARRAY_FIELDS(struct level);
};

/* The distinct instructions that allocate for a line, in the order in which they first did. */
enum { CALLED_LINE, CALLED_ORDER, CALLED_KEY, CALLED_WIDTH };

struct tracing {
    const struct result *result;
    struct source_tokens *sources;
    struct table callers;
    struct table uses;
    struct pair_map only_lines; /* by function: the one line on which it allocates, or NO_VALUE */
};

static void add_levels(struct levels *levels, const struct result *result, uint64_t module,
                       uint64_t address)
{
    const struct scope_tree *tree = &result->tree;
    uint32_t scope = result_line_of(result, module, address);
    if (scope == NO_INDEX)
        return;
    struct level level = {tree->scopes.items[scope].file, tree->scopes.items[scope].line,
                          .call = {(uint32_t)module, address}};
    while ((level.function = scope_tree_enclosing(tree, scope, FUNCTION_KINDS)) != NO_INDEX) {
        ARRAY_PUSH(levels, level);
        const struct scope *function = &tree->scopes.items[level.function];
        level.file = function->call_file;
        level.line = function->call_line;
        scope = function->parent;
    }
}

static void list_levels(struct levels *levels, const struct tracing *tracing, const uint64_t *site,
                        uint64_t path)
{
    const struct table *callers = &tracing->callers;
    levels->count = 0;
    add_levels(levels, tracing->result, site[HEAP_SITE_MODULE], site[HEAP_SITE_CALLER]);
    size_t row;
    COUNT_LEADING(row, callers->rows, index, table_row(callers, index)[CALLER_PATH] < path);
    for (; row < callers->rows && table_row(callers, row)[CALLER_PATH] == path; row++) {
        const uint64_t *caller = table_row(callers, row);
        size_t known = levels->count;
        add_levels(levels, tracing->result, caller[CALLER_MODULE], caller[CALLER_ADDRESS]);
        if (levels->count > known &&
            (levels->items[known].line == 0 ||
             tracing->result->focus.categories[levels->items[known].function] !=
                 CATEGORY_APPLICATION)) {
            levels->count = known;
            return;
        }
    }
}

static uint64_t line_key(const struct level *level)
{
    return text_hash(level->line, level->file);
}

static uint64_t call_key(const struct level *level)
{
    return hash_pair(level->call.module, level->call.address);
}

static void note_levels(struct tracing *tracing, const struct levels *levels, uint64_t order)
{
    FOR_EACH (const struct level, level, levels) {
        table_add(&tracing->uses, (uint64_t[]){line_key(level), order, call_key(level)});
        uint64_t *only = pair_map_slot(&tracing->only_lines, level->function, 0);
        *only = *only == 0 || *only == level->line + 1U ? level->line + 1U : NO_VALUE;
    }
}

static void keep_first_uses(struct table *uses)
{
    table_sort(uses, order_by_keys(CALLED_WIDTH));
    struct pair_map seen = {0};
    size_t kept = 0;
    FOR_ROWS (const uint64_t, use, uses)
        if (pair_map_number(&seen, use[CALLED_LINE], use[CALLED_KEY]) == kept)
            memmove(table_row(uses, kept++), use, CALLED_WIDTH * sizeof *use);
    uses->rows = kept;
    pair_map_free(&seen);
}

/* Which of a line's names is this level's: they are allocated in their order. NO_INDEX if the
 * calls do not fit the names. */
static uint32_t choose_name(const struct table *uses, const struct level *level, size_t names)
{
    uint64_t line = line_key(level);
    size_t first;
    size_t position = 0;
    size_t count = 0;
    COUNT_LEADING(first, uses->rows, index, table_row(uses, index)[CALLED_LINE] < line);
    for (; first + count < uses->rows && table_row(uses, first + count)[CALLED_LINE] == line;
         count++)
        if (table_row(uses, first + count)[CALLED_KEY] == call_key(level))
            position = count;
    return count % names == 0 ? (uint32_t)(position % names) : NO_INDEX;
}

static struct allocated any_of(const struct allocated_list *list)
{
    struct allocated any = {text_copy(""), .parameter = NO_INDEX};
    FOR_EACH (const struct allocated, allocated, list)
        text_append(&any.name, "%s%s", *any.name ? " or " : "", allocated->name);
    return any;
}

static bool is_in_system_header(const struct scope_tree *tree, const struct level *level)
{
    return text_starts_with(level->file, "/usr/include/") || strstr(level->file, "/include/c++/") ||
           text_starts_with(tree->scopes.items[level->function].name, "std::");
}

/* Such as "Grid<3>::Grid(int)". */
static bool is_constructor(const char *name, const char *bare_name)
{
    char *plain = text_format("%s::%s", bare_name, bare_name);
    char *generic = text_format(">::%s(", bare_name);
    char *type = text_format("%s<", bare_name);
    bool is_one =
        *bare_name && (strstr(name, plain) || (strstr(name, generic) && strstr(name, type)));
    free(plain);
    free(generic);
    free(type);
    return is_one;
}

/* What a level does with the memory. The caller frees the name. */
static struct allocated read_level(struct tracing *tracing, const struct level *level,
                                   struct callee callee)
{
    const struct scope *function = &tracing->result->tree.scopes.items[level->function];
    const struct tokens *tokens = source_tokens_of(tracing->sources, level->file);
    if (tokens->count == 0) {
        bool is_wrapper = strcasestr(function->name, "alloc") &&
                          pair_map_get(&tracing->only_lines, level->function, 0) != NO_VALUE;
        return (struct allocated){text_copy(""), 0, is_wrapper, NO_INDEX};
    }
    uint32_t function_line = function->file == level->file ? function->line : level->line;
    struct allocated_list list =
        variables_allocated((struct source_line){tokens, level->line, function_line}, callee);
    uint32_t chosen = list.count > 0 ? choose_name(&tracing->uses, level, list.count) : NO_INDEX;
    struct allocated allocated = chosen == NO_INDEX ? any_of(&list) : list.items[chosen];
    if (chosen != NO_INDEX)
        allocated.name = text_copy(allocated.name);
    allocated_list_free(&list);
    return allocated;
}

static char *bare_name_at(const struct tracing *tracing, const struct level *level)
{
    char *readable = readable_function_name(&tracing->result->tree, level->function);
    char *bare = bare_function_name(readable);
    free(readable);
    return bare ? bare : text_copy("");
}

/* A member with its nearest owner, as "field%density" of "chunk%tiles%field%density". */
static char *shorten_variable(const char *name)
{
    const char *starts[2] = {name, name};
    for (const char *at = name; *at; at++) {
        if (strchr(".%>", *at)) {
            starts[0] = starts[1];
            starts[1] = at + 1;
        }
    }
    bool is_own_member = text_starts_with(starts[0], SELF) && starts[0] + sizeof SELF == starts[1];
    return text_copy(strchr(name, ' ') ? name : starts[is_own_member]);
}

/* The name so far. A caller's name for what it gets replaces the first word. */
struct trail {
    char *name;
    size_t base_length;
    const struct level *place;
};

static void rename_base(struct trail *trail, const char *name, size_t base_length)
{
    char *renamed = text_format("%s%s", name, trail->name + trail->base_length);
    free(trail->name);
    trail->name = renamed;
    trail->base_length = base_length;
}

/* Returns whether the level passes the memory on to its caller. */
static bool follow_level(const struct tracing *tracing, struct trail *trail,
                         const struct level *level, struct allocated allocated,
                         const char *bare_name)
{
    const struct scope *function = &tracing->result->tree.scopes.items[level->function];
    if (*allocated.name)
        rename_base(trail, allocated.name, allocated.base_length);
    if (allocated.is_returned || allocated.parameter != NO_INDEX)
        return true;
    if (!*allocated.name || !is_constructor(function->name, bare_name))
        return false;
    trail->base_length = 0;
    rename_base(trail, "this.", strlen(SELF));
    return true;
}

/* The recorder charges a library's blocks to the line that called it. Of MPI's functions, only
 * those that say so in their names allocate for their caller. */
static bool calls_mpi(struct tracing *tracing, const struct level *level)
{
    const struct tokens *tokens = source_tokens_of(tracing->sources, level->file);
    size_t end = tokens_from_line(tokens, level->line + 1);
    bool calls_it = false;
    for (size_t at = tokens_from_line(tokens, level->line); at < end; at++) {
        const char *word = tokens->items[at].text;
        if (strcasestr(word, "alloc") || text_equal(word, "new"))
            return false;
        calls_it |= strncasecmp(word, "MPI_", 4) == 0 && token_is(tokens, at + 1, "(");
    }
    return calls_it;
}

static struct origin trace_origin(struct tracing *tracing, const struct levels *levels)
{
    const struct scope_tree *tree = &tracing->result->tree;
    const struct level *level = levels->items;
    const struct level *last = ARRAY_LAST(levels);
    while (level < last &&
           (is_in_system_header(tree, level) || !is_in_focus(tracing->result, level->function)))
        level++;
    if (level == levels->items && calls_mpi(tracing, level))
        return (struct origin){level->file, level->line,   level->function,
                               level->call, text_copy(""), .is_internal = true};
    struct trail trail = {text_copy(""), 0, level};
    char *callee_name = level > levels->items ? bare_name_at(tracing, level - 1) : text_copy("");
    uint32_t parameter = NO_INDEX;
    for (bool passes = true; passes; level++) {
        struct allocated allocated =
            read_level(tracing, level, (struct callee){callee_name, parameter});
        free(callee_name);
        callee_name = bare_name_at(tracing, level);
        parameter = allocated.is_returned ? NO_INDEX : allocated.parameter;
        passes = follow_level(tracing, &trail, level, allocated, callee_name) && level < last;
        free(allocated.name);
        if (!passes || trail.name[trail.base_length])
            continue;
        const struct scope *function = &tree->scopes.items[level->function];
        trail.place = level + 1;
        if (function->end_line - function->line <= LONGEST_WRAPPER ||
            strcasestr(callee_name, "alloc"))
            rename_base(&trail, "", 0);
    }
    const struct level *place = trail.place;
    struct origin origin = {
        .file = place->line > 0 ? place->file : NULL,
        .line = place->line,
        .function = place->function,
        .call = place->call,
        .variable = shorten_variable(trail.name),
        .is_internal = !is_in_focus(tracing->result, place->function),
    };
    free(callee_name);
    free(trail.name);
    return origin;
}

struct origin *origins_find(const struct result *result, const struct table *heap_sites,
                            struct source_tokens *sources)
{
    struct tracing tracing = {
        .result = result,
        .sources = sources,
        .callers = profile_load(result->profile, object_tables[ALLOCATION_CALLERS].name, NO_VALUE),
        .uses = table_of_width(CALLED_WIDTH),
    };
    struct levels levels = {0};
    FOR_ROWS (const uint64_t, site, heap_sites) {
        list_levels(&levels, &tracing, site, site[HEAP_SITE_PATH]);
        note_levels(&tracing, &levels, site[HEAP_SITE_ORDER]);
    }
    keep_first_uses(&tracing.uses);

    struct origin *origins = allocate(heap_sites->rows, sizeof *origins);
    for (size_t i = 0; i < heap_sites->rows; i++) {
        const uint64_t *site = table_row(heap_sites, i);
        list_levels(&levels, &tracing, site, site[HEAP_SITE_PATH]);
        struct location call = {(uint32_t)site[HEAP_SITE_MODULE], site[HEAP_SITE_CALLER]};
        origins[i] = levels.count > 0
                         ? trace_origin(&tracing, &levels)
                         : (struct origin){NULL, 0, NO_INDEX, call, text_copy(""), false};
    }
    free(levels.items);
    table_free(&tracing.callers);
    table_free(&tracing.uses);
    pair_map_free(&tracing.only_lines);
    return origins;
}
