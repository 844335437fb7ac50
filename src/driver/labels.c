#include "driver/labels.h"

#include "source/tokens.h"

#include <string.h>

enum { COMFORTABLE_NAME = 60 };

/* Replaces what stands between the outermost brackets of one kind with dots. */
static char *fold_brackets(const char *name, char open, char close)
{
    static const char dots[] = "...";
    struct buffer folded = {0};
    size_t depth = 0;
    for (const char *at = name; *at; at++) {
        bool is_operator = depth == 0 && at - name >= 8 &&
                           (text_starts_with(at - 8, "operator") || at[-1] == open);
        if (*at == close && depth > 0 && --depth == 0 && at[-1] != open)
            buffer_append(&folded, dots, strlen(dots));
        if (depth == 0)
            ARRAY_PUSH(&folded, (uint8_t)*at);
        if (*at == open && at > name && !is_operator)
            depth++;
    }
    ARRAY_PUSH(&folded, '\0');
    return (char *)folded.items;
}

static char *shorten_name(const char *name)
{
    char *shorter = text_copy(name);
    for (const char *pair = "<>()"; *pair && strlen(shorter) > COMFORTABLE_NAME; pair += 2) {
        char *folded = fold_brackets(shorter, pair[0], pair[1]);
        free(shorter);
        shorter = folded;
    }
    return shorter;
}

char *bare_function_name(const char *name)
{
    const char *word = name;
    size_t length = 0;
    size_t depth = 0;
    for (const char *at = name;
         *at && (depth > 0 || *at != '(' || text_starts_with(at, "(anonymous")); at++) {
        depth += *at == '<';
        depth -= *at == '>' && depth > 0;
        if (depth > 0 || !is_word_character(*at))
            continue;
        if (at != word + length) {
            word = at;
            length = 0;
        }
        length++;
    }
    return strpbrk(name, ".~{") ? NULL : text_copy_prefix(word, length);
}

/* Clang's regions, and those of a Fortran main program, do not name their function. */
static const char *host_of_region(const struct scope_tree *tree, uint32_t region)
{
    const struct scope *scopes = tree->scopes.items;
    const struct scope *host = NULL;
    FOR_EACH (const struct scope, scope, &tree->scopes)
        if (KIND_BIT(scope->kind) & FUNCTION_KINDS && scope->file == scopes[region].file &&
            scope->line <= scopes[region].line && (!host || scope->line > host->line) &&
            !is_parallel_region(scope->name))
            host = scope;
    return (host ? host : &scopes[region])->name;
}

char *readable_name(const char *name, const char *file)
{
    static const char FORTRAN_MODULE[] = "_MOD_";
    static const char *const suffixes[] = {" [clone", "._omp_fn.", ".omp_outlined", ".constprop.",
                                           ".isra.",  ".part.",    ".lto_priv."};
    if (text_starts_with(name, "__") && strstr(name, FORTRAN_MODULE))
        name = strstr(name, FORTRAN_MODULE) + strlen(FORTRAN_MODULE);
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *suffix = strstr(name, suffixes[i]);
        if (suffix && suffix > name)
            length = min_u64(length, (uint64_t)(suffix - name));
    }
    /* gfortran's symbol of a subroutine outside modules ends with an underscore. */
    length -= length > 1 && name[length - 1] == '_' &&
              text_starts_with(name + length, "._omp_fn.") && is_fortran_file(file);
    return text_copy_prefix(name, length);
}

char *readable_function_name(const struct scope_tree *tree, uint32_t scope)
{
    uint32_t function = scope_tree_enclosing(tree, scope, FUNCTION_KINDS);
    if (function == NO_INDEX)
        return text_copy("");
    const char *name = tree->scopes.items[function].name;
    if (is_parallel_region(name) && (*name == '.' || text_starts_with(name, "MAIN__")))
        name = host_of_region(tree, function);
    return readable_name(name, tree->scopes.items[function].file);
}

static char *short_function_name(const struct scope_tree *tree, uint32_t scope)
{
    char *readable = readable_function_name(tree, scope);
    char *name = shorten_name(readable);
    free(readable);
    return name;
}

static const char *module_name(const struct scope_tree *tree, uint32_t scope)
{
    return path_base_name(
        tree->scopes.items[scope_tree_enclosing(tree, scope, KIND_BIT(SCOPE_MODULE))].name);
}

static char *position_text(const struct scope_tree *tree, uint32_t number, uint32_t first_line)
{
    const struct scope *scope = &tree->scopes.items[number];
    if (text_equal(scope->file, UNKNOWN_FILE) && scope->kind == SCOPE_LOOP)
        return text_format("%s+0x%jx", module_name(tree, number), (uintmax_t)scope->address);
    if (text_equal(scope->file, UNKNOWN_FILE))
        return text_copy(module_name(tree, number));
    uint32_t line = first_line ? first_line : scope->line;
    char *text = text_format("%s:%u", path_base_name(scope->file), line);
    if (scope->kind == SCOPE_LOOP && scope->end_line > line)
        text_append(&text, "-%u", scope->end_line);
    return text;
}

static char *phase_label(const struct scope_tree *tree, const struct scope *phase)
{
    char *label = text_copy(phase->name);
    for (; phase->parent != 0; phase = &tree->scopes.items[phase->parent])
        text_append(&label, ", in %s", tree->scopes.items[phase->parent].name);
    return label;
}

char *scope_label(const struct scope_tree *tree, uint32_t scope)
{
    return scope_label_from(tree, scope, 0);
}

char *scope_label_from(const struct scope_tree *tree, uint32_t scope, uint32_t first_line)
{
    if (scope == NO_INDEX)
        return text_copy("");
    const struct scope *described = &tree->scopes.items[scope];
    if (described->kind == SCOPE_PHASE)
        return phase_label(tree, described);
    if (described->kind == SCOPE_FILE)
        return text_format("%s [%s]", described->file, module_name(tree, scope));
    if (described->kind < SCOPE_FILE)
        return text_copy(described->name);

    uint32_t innermost = scope_tree_enclosing(tree, scope, FUNCTION_KINDS);
    uint32_t outermost = scope_tree_enclosing(tree, scope, KIND_BIT(SCOPE_FUNCTION));
    char *position = position_text(tree, scope, first_line);
    char *name = short_function_name(tree, innermost);
    char *label = scope == innermost ? text_format("%s (%s)", name, position)
                                     : text_format("%s in %s", position, name);
    if (innermost != outermost) {
        char *host = short_function_name(tree, outermost);
        if (!text_equal(host, name))
            text_append(&label, ", inlined in %s", host);
        free(host);
    }
    free(name);
    free(position);
    return label;
}

uint64_t *values_outside_inner_loops(const struct result *result, const struct metric *metric)
{
    const struct scope_tree *tree = &result->tree;
    uint64_t *values = allocate(tree->scopes.count, sizeof *values);
    for (size_t i = tree->scopes.count; i-- > 1;) {
        const struct scope *scope = &tree->scopes.items[i];
        if (scope->kind == SCOPE_LINE)
            values[i] = metric->cells[i];
        if (scope->kind != SCOPE_LOOP)
            values[scope->parent] += values[i];
    }
    return values;
}

/* An integer that orders as the cell's value does, with empty cells lowest. */
static uint64_t sort_key(uint64_t cell, enum value_type type)
{
    if (cell == NO_VALUE)
        return 0;
    if (type != VALUE_REAL)
        return cell + 1;
    return cell >> 63 ? ~cell : cell | UINT64_C(1) << 63;
}

struct u32_array rank_scopes(const struct result *result, enum scope_kind kind,
                             const uint64_t *cells, enum value_type type)
{
    enum { NTH, KEY };
    struct table table = table_create("", "", "nth key");
    for (size_t nth = 0; nth < result->tree.scopes.count; nth++)
        if (result->tree.scopes.items[result->order[nth]].kind == kind)
            table_add(&table, (uint64_t[]){nth, sort_key(cells[result->order[nth]], type)});
    table_sort(&table, order_by_largest(KEY, 1));
    struct u32_array ranked = {0};
    for (size_t row = 0; row < table.rows; row++)
        ARRAY_PUSH(&ranked, result->order[table_row(&table, row)[NTH]]);
    table_free(&table);
    return ranked;
}

bool has_scopes(const struct result *result, enum scope_kind kind)
{
    for (size_t i = 0; i < result->tree.scopes.count; i++)
        if (result->tree.scopes.items[i].kind == kind)
            return true;
    return false;
}

size_t key_metrics(const struct result *result, const struct metric *metrics[MOST_KEY_METRICS])
{
    struct text_list misses = features_metrics(result->features, ROLE_MISSES);
    size_t count = 0;
    metrics[count++] = result_cost(result);
    for (size_t i = 0; i < misses.count && count < MOST_KEY_METRICS; i++) {
        const struct metric *metric = metrics_find_additive(&result->metrics, misses.items[i]);
        if (metric && metric != metrics[0])
            metrics[count++] = metric;
    }
    text_list_free(&misses);
    return count;
}

struct table table_of_metrics(const struct table_spec *spec, const struct metric *const *metrics,
                              size_t count)
{
    char *declaration = text_copy(spec->columns);
    for (size_t i = 0; i < count; i++)
        declaration_add_column(&declaration, metrics[i]->name, metrics[i]->decimals);
    struct table table = table_create(spec->name, spec->title, declaration);
    free(declaration);
    return table;
}
