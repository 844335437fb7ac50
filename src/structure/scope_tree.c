#include "structure/scope_tree.h"

#include <string.h>

const char *const scope_kind_names[SCOPE_KIND_COUNT] = {
    [SCOPE_PROGRAM] = "program",   [SCOPE_MODULE] = "module", [SCOPE_FILE] = "file",
    [SCOPE_FUNCTION] = "function", [SCOPE_LINE] = "line",     [SCOPE_LOOP] = "loop",
    [SCOPE_INLINE] = "inline",     [SCOPE_PHASE] = "phase",
};

static const char *pooled(struct scope_tree *tree, const char *text)
{
    static const char empty[] = "";
    return text && *text ? string_pool_add(&tree->texts, text) : empty;
}

static void pool_strings(struct scope_tree *tree, struct scope *scope)
{
    /* Scopes come in runs of one file, and comparing costs less than hashing. */
    const char *last_file = tree->scopes.count ? ARRAY_LAST(&tree->scopes)->file : NULL;
    bool is_in_run = last_file && scope->file && text_equal(scope->file, last_file);
    scope->name = pooled(tree, scope->name);
    scope->linkage_name = pooled(tree, scope->linkage_name);
    scope->file = is_in_run ? last_file : pooled(tree, scope->file);
    scope->call_file = pooled(tree, scope->call_file);
}

struct scope_tree scope_tree_create(enum scope_kind root_kind, const char *root_name)
{
    struct scope_tree tree = {0};
    struct scope root = {.kind = root_kind, .parent = NO_INDEX, .name = root_name};
    pool_strings(&tree, &root);
    ARRAY_PUSH(&tree.scopes, root);
    return tree;
}

void scope_tree_free(struct scope_tree *tree)
{
    free(tree->scopes.items);
    string_pool_free(&tree->texts);
    pair_map_free(&tree->numbers);
}

static int compare_pooled(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a, b);
}

/* By kind and source position, whatever the order in which they were added. */
static int compare_sibling_scopes(const struct scope *a, const struct scope *b)
{
    int order = compare_u64(a->kind, b->kind);
    order = order ? order : compare_pooled(a->call_file, b->call_file);
    order = order ? order : compare_u64(a->call_line, b->call_line);
    order = order ? order : compare_pooled(a->file, b->file);
    order = order ? order : compare_u64(a->line, b->line);
    order = order ? order : compare_pooled(a->name, b->name);
    return order ? order : compare_u64(a->address, b->address);
}

uint32_t scope_tree_child(struct scope_tree *tree, uint32_t parent, struct scope child)
{
    pool_strings(tree, &child);
    child.parent = parent;
    uint64_t hash = hash_pair((uintptr_t)child.name, (uintptr_t)child.file);
    hash = hash_pair(hash + child.address, (uint64_t)child.call_line << 32 | child.line);
    /* On a collision, the next hash value takes the scope. */
    for (;; hash++) {
        uint32_t number = pair_map_number(&tree->numbers, parent, hash) + 1;
        if (number == tree->scopes.count)
            ARRAY_PUSH(&tree->scopes, child);
        struct scope *found = &tree->scopes.items[number];
        if (compare_sibling_scopes(found, &child) == 0) {
            if (child.kind != SCOPE_LOOP || child.end_line > 0)
                found->end_line =
                    (uint32_t)max_u64(found->end_line, max_u64(child.end_line, child.line));
            return number;
        }
    }
}

uint32_t scope_tree_unknown_line(struct scope_tree *tree, uint32_t module)
{
    uint32_t file =
        scope_tree_child(tree, module, (struct scope){.kind = SCOPE_FILE, .file = UNKNOWN_FILE});
    uint32_t function = scope_tree_child(
        tree, file,
        (struct scope){.kind = SCOPE_FUNCTION, .name = UNKNOWN_FUNCTION, .file = UNKNOWN_FILE});
    return scope_tree_child(tree, function,
                            (struct scope){.kind = SCOPE_LINE, .file = UNKNOWN_FILE});
}

void scope_tree_close_lines(struct scope_tree *tree)
{
    struct scope *scopes = tree->scopes.items;
    bool *is_closed = allocate(tree->scopes.count, sizeof *is_closed);
    for (size_t i = 0; i < tree->scopes.count; i++) {
        is_closed[i] = scopes[i].kind == SCOPE_LOOP && scopes[i].end_line > 0;
        scopes[i].end_line = (uint32_t)max_u64(scopes[i].end_line, scopes[i].line);
        if (scopes[i].kind != SCOPE_LINE && scopes[i].kind != SCOPE_INLINE)
            continue;
        bool is_call = scopes[i].kind == SCOPE_INLINE;
        const char *file = is_call ? scopes[i].call_file : scopes[i].file;
        uint32_t line = is_call ? scopes[i].call_line : scopes[i].line;
        for (uint32_t holder = scopes[i].parent;; holder = scopes[holder].parent) {
            if (scopes[holder].file == file && is_closed[holder])
                line = scopes[holder].end_line;
            else if (scopes[holder].file == file && line > scopes[holder].end_line)
                scopes[holder].end_line = line;
            if (scopes[holder].kind != SCOPE_LOOP)
                break;
        }
    }
    free(is_closed);
}

uint32_t scope_tree_enclosing(const struct scope_tree *tree, uint32_t scope, unsigned kinds)
{
    while (scope != NO_INDEX && !(KIND_BIT(tree->scopes.items[scope].kind) & kinds))
        scope = tree->scopes.items[scope].parent;
    return scope;
}

bool is_parallel_region(const char *name)
{
    return strstr(name, "._omp_fn.") || strstr(name, ".omp_outlined");
}

struct sibling {
    const struct scope *scope;
    double weight;
};

static int compare_siblings(const void *left, const void *right)
{
    const struct sibling *a = left;
    const struct sibling *b = right;
    int order = compare_u64(a->scope->parent, b->scope->parent);
    order = order ? order : (a->weight < b->weight) - (a->weight > b->weight);
    return order ? order : compare_sibling_scopes(a->scope, b->scope);
}

uint32_t *scope_tree_preorder(const struct scope_tree *tree, const double *weights)
{
    const struct scope *scopes = tree->scopes.items;
    size_t count = tree->scopes.count - 1;
    struct sibling *siblings = allocate(count, sizeof *siblings);
    for (size_t i = 0; i < count; i++)
        siblings[i] = (struct sibling){&scopes[i + 1], weights ? weights[i + 1] : 0};
    array_sort(siblings, count, sizeof *siblings, compare_siblings);

    uint32_t *children = allocate(count, sizeof *children);
    for (size_t i = 0; i < count; i++)
        children[i] = (uint32_t)(siblings[i].scope - scopes);
    uint32_t *order = tree_preorder(TREE_LINKS(&tree->scopes), children);
    free(children);
    free(siblings);
    return order;
}

void scope_tree_walk(const struct scope_tree *tree, tree_visitor *visit, void *context)
{
    uint32_t *order = scope_tree_preorder(tree, NULL);
    visit(context, 0, true);
    tree_walk(TREE_LINKS(&tree->scopes), order, visit, context);
    visit(context, 0, false);
    free(order);
}

void scope_pack(const struct scope *scope, struct buffer *buffer)
{
    pack_bytes(buffer, scope, sizeof *scope);
    pack_text(buffer, scope->name);
    pack_text(buffer, scope->linkage_name);
    pack_text(buffer, scope->file);
    pack_text(buffer, scope->call_file);
}

struct scope scope_unpack(struct unpacker *unpacker)
{
    size_t size;
    struct scope scope = *(const struct scope *)unpack_bytes(unpacker, &size);
    scope.name = unpack_text(unpacker);
    scope.linkage_name = unpack_text(unpacker);
    scope.file = unpack_text(unpacker);
    scope.call_file = unpack_text(unpacker);
    return scope;
}
