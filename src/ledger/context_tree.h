/* The calling contexts that one rank has met. Context 0 is the root, outside every call. */
#pragma once

#include "base/pair_map.h"
#include "trace/catalog.h"

struct context {
    uint64_t key; /* the same on every rank */
    uint32_t parent;
    uint32_t functions; /* distinct ones on the path */
    struct location site;
    struct location callee;
};

/* A zeroed tree is empty. */
struct context_tree {
    ARRAY(struct context) contexts;
    struct pair_map children;
};

static inline bool location_equal(struct location a, struct location b)
{
    return a.module == b.module && a.address == b.address;
}

/* Recursion is folded: a call that repeats a function leads back to that function's earlier
 * context, provided that no function leaves the path thereby. So inclusive costs stay exact. */
uint32_t context_tree_child(struct context_tree *tree, uint32_t parent, struct location site,
                            struct location callee);

static inline uint64_t context_key(const struct context_tree *tree, uint64_t context)
{
    return context == 0 ? 0 : tree->contexts.items[context].key;
}

void context_tree_free(struct context_tree *tree);
