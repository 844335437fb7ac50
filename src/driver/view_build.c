/* Builds the view, from the calling contexts if there are any. */
#include "driver/steps.h"

static void copy_flat_tree(struct result *result)
{
    struct view *view = &result->view;
    const struct scope_tree *tree = &result->tree;
    pair_map_reserve(&view->numbers, tree->scopes.count);
    uint32_t *nodes = allocate(tree->scopes.count, sizeof *nodes);
    for (uint32_t i = 1; i < tree->scopes.count; i++) {
        const struct scope *scope = &tree->scopes.items[i];
        uint32_t parent = nodes[scope->parent];
        /* A phase within a phase is shown as if it were called. */
        if (scope->kind == SCOPE_PHASE && parent != 0)
            nodes[i] = view_call(view, parent, i, i);
        else if (scope->kind >= SCOPE_FUNCTION)
            nodes[i] = view_child(view, parent, i);
    }
    view->sources = (struct u32_array){nodes, tree->scopes.count, tree->scopes.count};
    view_add_cells(view, &result->metrics);
    for (size_t m = 0; m < view->metrics; m++)
        for (size_t node = 0; view->cells[m] && node < view->nodes.count; node++)
            view->cells[m][node] = result->metrics.items[m].cells[view->nodes.items[node].scope];
}

enum sibling_group { GROUP_OWN_LINES, GROUP_NESTED, GROUP_CALLS };

static enum sibling_group group_of(const struct view_node *node, const struct scope_tree *tree)
{
    const struct scope *scope = &tree->scopes.items[node->scope];
    if (node->is_call)
        return GROUP_CALLS;
    bool is_own_line = scope->kind == SCOPE_LINE && !scope_is_foreign_line(tree, scope);
    return is_own_line ? GROUP_OWN_LINES : GROUP_NESTED;
}

static void order_nodes(struct view *view, const struct scope_tree *tree, const uint32_t *scopes)
{
    enum { PARENT, GROUP, NTH, CALLEE, NODE };
    uint32_t *order_indexes = allocate(tree->scopes.count, sizeof *order_indexes);
    for (uint32_t nth = 0; nth < tree->scopes.count; nth++)
        order_indexes[scopes[nth]] = nth;
    struct table sorted = table_create("", "", "parent group nth callee node");
    for (size_t i = 1; i < view->nodes.count; i++) {
        const struct view_node *node = &view->nodes.items[i];
        uint32_t callee = node->is_call ? order_indexes[node[1].scope] : 0;
        table_add(&sorted, (uint64_t[]){node->parent, group_of(node, tree),
                                        order_indexes[node->scope], callee, i});
    }
    table_sort(&sorted, order_by_keys(NODE));

    uint32_t *children = allocate(sorted.rows, sizeof *children);
    for (size_t i = 0; i < sorted.rows; i++)
        children[i] = (uint32_t)table_row(&sorted, i)[NODE];
    view->order = tree_preorder(TREE_LINKS(&view->nodes), children);
    free(children);
    table_free(&sorted);
    free(order_indexes);
}

void result_build_view(struct result *result, bool is_in_source_order)
{
    struct view *view = &result->view;
    ARRAY_PUSH(&view->nodes, ((struct view_node){.parent = NO_INDEX}));
    view->metrics = result->metrics.count;
    view->cells = allocate(view->metrics, sizeof *view->cells);
    view->has_contexts = profile_find(result->profile, "context_sites") != NULL;
    if (view->has_contexts)
        result_unfold_contexts(result);
    else
        copy_flat_tree(result);
    uint32_t *source_order = is_in_source_order ? NULL : scope_tree_preorder(&result->tree, NULL);
    order_nodes(view, &result->tree, source_order ? source_order : result->order);
    free(source_order);
}
