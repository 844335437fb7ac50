#include "profile/profile.h"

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

uint32_t view_call(struct view *view, uint32_t parent, uint32_t site, uint32_t callee)
{
    return view_child(view, find_node(view, (struct view_node){parent, site, true}, callee),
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

static void copy_flat_tree(struct profile *profile)
{
    struct view *view = &profile->view;
    const struct scope_tree *tree = &profile->tree;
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
    for (size_t m = 0; m < view->metrics; m++) {
        const struct metric *metric = &profile->metrics.items[m];
        if (!metric_is_sum(metric))
            continue;
        view->cells[m] = allocate(view->nodes.count, sizeof(uint64_t));
        for (size_t node = 0; node < view->nodes.count; node++)
            view->cells[m][node] = metric->cells[view->nodes.items[node].scope];
    }
}

static void order_nodes(struct view *view, const struct scope_tree *tree)
{
    enum { PARENT, IS_CALL, PLACE, CALLEE, NODE };
    uint32_t *scopes = scope_tree_preorder(tree, NULL);
    uint32_t *places = allocate(tree->scopes.count, sizeof *places);
    for (uint32_t place = 0; place < tree->scopes.count; place++)
        places[scopes[place]] = place;
    size_t count = view->nodes.count;
    uint32_t *sizes = allocate(count, sizeof *sizes); /* of the subtrees, without their roots */
    struct table children = table_create("", "", "parent is_call place callee node");
    for (size_t i = count; i-- > 1;) {
        const struct view_node *node = &view->nodes.items[i];
        sizes[node->parent] += sizes[i] + 1;
        uint32_t callee = node->is_call ? places[node[1].scope] : 0;
        table_add(&children,
                  (uint64_t[]){node->parent, node->is_call, places[node->scope], callee, i});
    }
    table_sort(&children, order_by_keys(NODE));

    uint32_t *next = allocate(count, sizeof *next); /* the place of a node's next child */
    view->order = allocate(count, sizeof *view->order);
    next[0] = 1;
    for (size_t i = 0; i < children.rows; i++) {
        const uint64_t *child = table_row(&children, i);
        view->order[next[child[PARENT]]] = (uint32_t)child[NODE];
        next[child[NODE]] = next[child[PARENT]] + 1;
        next[child[PARENT]] += sizes[child[NODE]] + 1;
    }
    table_free(&children);
    free(next);
    free(sizes);
    free(places);
    free(scopes);
}

void profile_build_view(struct profile *profile, struct error *error)
{
    struct view *view = &profile->view;
    ARRAY_PUSH(&view->nodes, ((struct view_node){.parent = NO_INDEX}));
    view->metrics = profile->metrics.count;
    view->cells = allocate(view->metrics, sizeof *view->cells);
    view->has_contexts = reduced_find(profile->reduced, "context_sites") != NULL;
    if (view->has_contexts)
        profile_unfold_contexts(profile, error);
    else
        copy_flat_tree(profile);
    order_nodes(view, &profile->tree);
}

void view_walk(const struct view *view, scope_visitor *visit, void *context)
{
    uint32_t open = 0;
    for (size_t place = 1; place <= view->nodes.count; place++) {
        uint32_t node = place < view->nodes.count ? view->order[place] : 0;
        for (; open != (node ? view->nodes.items[node].parent : 0);
             open = view->nodes.items[open].parent)
            visit(context, open, false);
        if (node)
            visit(context, node, true);
        open = node;
    }
}

uint64_t *view_exclusive(const struct view *view, const struct scope_tree *tree,
                         const struct metrics *metrics, size_t metric)
{
    const struct view_node *nodes = view->nodes.items;
    const uint64_t *cells = view->cells[metric];
    bool is_additive = metrics->items[metric].holder == HELD_BY_ALL;
    uint64_t *values = allocate(view->nodes.count, sizeof *values);
    for (uint32_t i = 0; i < view->nodes.count; i++) {
        if (nodes[i].is_call || cells[i] == NO_VALUE ||
            (is_additive && tree->scopes.items[nodes[i].scope].kind != SCOPE_LINE))
            continue;
        values[i] = cells[i];
        uint32_t holder = is_additive ? nodes[i].parent : 0;
        values[holder] += values[i];
        while (holder && !(KIND_BIT(tree->scopes.items[nodes[holder].scope].kind) & FUNCTION_KINDS))
            holder = nodes[holder].parent;
        if (holder && holder != nodes[i].parent)
            values[holder] += values[i];
    }
    return values;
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
