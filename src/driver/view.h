/* The tree that viewers show: functions, with their loops, inlined code, lines and calls. With
 * calling contexts a function occurs once for each; without, every function hangs from the root. */
#pragma once

#include "driver/metrics.h"

struct view_node {
    uint32_t parent;
    uint32_t scope; /* in the flat tree; of a call, its line, or the caller where that is unknown */
    bool is_call;   /* its one child, the next node, is the function that it leads to */
};

/* Node 0 is the root, and parents precede their children. */
struct view {
    bool has_contexts;
    ARRAY(struct view_node) nodes;
    struct pair_map numbers;
    struct u32_array path;    /* scratch */
    struct u32_array sources; /* the node of each row of "context_sites", or else of each scope */
    uint32_t *order;          /* pre-order: own lines, then loops and other code, then calls */
    uint64_t **cells; /* by metric and node, callees included; NULL unless it can be summed */
    size_t metrics;
};

/* Both find the node, or add it. The second returns the callee's. */
uint32_t view_child(struct view *view, uint32_t parent, uint32_t scope);
uint32_t view_call(struct view *view, uint32_t parent, uint32_t call_site, uint32_t callee);

/* The node of a line, loop or inlined call, below the node of its function. */
uint32_t view_descend(struct view *view, const struct scope_tree *tree, uint32_t function_node,
                      uint32_t scope);

/* Once all nodes are there. Viewers add values up, so they get only the metrics that allow it. */
void view_add_cells(struct view *view, const struct metrics *metrics);

/* Enters and leaves every node but the root, in order. */
void view_walk(const struct view *view, tree_visitor *visit, void *context);

static inline bool view_is_function(const struct view *view, const struct scope_tree *tree,
                                    uint32_t node)
{
    const struct view_node *found = &view->nodes.items[node];
    return !found->is_call && tree->scopes.items[found->scope].kind == SCOPE_FUNCTION;
}

/* The nearest function above a node, or 0. */
uint32_t view_caller(const struct view *view, const struct scope_tree *tree, uint32_t node);

void view_free(struct view *view);
