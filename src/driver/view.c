#include "driver/view.h"

static uint32_t find_node(struct view *view, struct view_node wanted, uint64_t callee)
{
    uint32_t node = 1 + pair_map_number(&view->numbers, wanted.parent, callee << 32 | wanted.scope);
    if (node == view->nodes.count)
        ARRAY_PUSH(&view->nodes, wanted);
    return node;
}

uint32_t view_child(struct view *view, uint32_t parent, uint32_t scope)
{
    return find_node(view, (struct view_node){parent, scope, false}, 0);
}

uint32_t view_call(struct view *view, uint32_t parent, uint32_t call_site, uint32_t callee)
{
    return view_child(view, find_node(view, (struct view_node){parent, call_site, true}, callee),
                      callee);
}

uint32_t view_descend(struct view *view, const struct scope_tree *tree, uint32_t function_node,
                      uint32_t scope)
{
    struct u32_array *path = &view->path;
    for (; tree->scopes.items[scope].kind > SCOPE_FUNCTION;
         scope = tree->scopes.items[scope].parent)
        ARRAY_PUSH(path, scope);
    uint32_t node = function_node;
    while (path->count > 0)
        node = view_child(view, node, path->items[--path->count]);
    return node;
}

void view_add_cells(struct view *view, const struct metrics *metrics)
{
    struct u32_array summed = metrics_summed(metrics, true);
    for (size_t i = 0; i < summed.count; i++)
        view->cells[summed.items[i]] = allocate(view->nodes.count, sizeof(uint64_t));
    free(summed.items);
}

void view_walk(const struct view *view, tree_visitor *visit, void *context)
{
    tree_walk(TREE_LINKS(&view->nodes), view->order, visit, context);
}

uint32_t view_caller(const struct view *view, const struct scope_tree *tree, uint32_t node)
{
    do
        node = view->nodes.items[node].parent;
    while (node != 0 && !view_is_function(view, tree, node));
    return node;
}

void view_free(struct view *view)
{
    for (size_t i = 0; i < view->metrics; i++)
        free(view->cells[i]);
    free(view->cells);
    free(view->nodes.items);
    free(view->order);
    free(view->path.items);
    free(view->sources.items);
    pair_map_free(&view->numbers);
}
