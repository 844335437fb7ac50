/* Orders and walks a tree that is an array of nodes with a member `parent`. Node 0 is the root,
 * and parents precede their children. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tree_links {
    const void *first_parent;
    size_t node_size;
    size_t count;
};

#define TREE_LINKS(nodes) \
    ((struct tree_links){&(nodes)->items->parent, sizeof *(nodes)->items, (nodes)->count})

/* Takes all nodes but the root, sorted by parent and then as siblings should stand.
 * Returns all nodes in pre-order. The caller frees that. */
uint32_t *tree_preorder(struct tree_links tree, const uint32_t *children);

typedef void tree_visitor(void *context, uint32_t node, bool entering);

/* Enters and leaves every node but the root. */
void tree_walk(struct tree_links tree, const uint32_t *preorder, tree_visitor *visit,
               void *context);
