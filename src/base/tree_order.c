#include "base/tree_order.h"

#include "base/memory.h"

static uint32_t parent_of(struct tree_links tree, size_t node)
{
    return *(const uint32_t *)(const void *)((const char *)tree.first_parent +
                                             node * tree.node_size);
}

uint32_t *tree_preorder(struct tree_links tree, const uint32_t *children)
{
    uint32_t *sizes = allocate(tree.count, sizeof *sizes);
    for (size_t node = tree.count; node-- > 1;)
        sizes[parent_of(tree, node)] += ++sizes[node];

    /* Children come by parent, so each parent is placed before its turn. */
    uint32_t *next_nth = allocate(tree.count, sizeof *next_nth);
    uint32_t *order = allocate(tree.count, sizeof *order);
    next_nth[0] = 1;
    for (size_t i = 0; i + 1 < tree.count; i++) {
        uint32_t node = children[i];
        uint32_t *nth = &next_nth[parent_of(tree, node)];
        order[*nth] = node;
        next_nth[node] = *nth + 1;
        *nth += sizes[node];
    }
    free(next_nth);
    free(sizes);
    return order;
}

void tree_walk(struct tree_links tree, const uint32_t *preorder, tree_visitor *visit, void *context)
{
    uint32_t open = 0;
    for (size_t nth = 1; nth < tree.count; nth++) {
        for (; open != parent_of(tree, preorder[nth]); open = parent_of(tree, open))
            visit(context, open, false);
        open = preorder[nth];
        visit(context, open, true);
    }
    for (; open != 0; open = parent_of(tree, open))
        visit(context, open, false);
}
