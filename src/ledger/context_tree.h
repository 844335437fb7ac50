/* The calling contexts that one rank has met. Context 0 is the root, outside every call. */
#pragma once

#include "base/pair_map.h"
#include "trace/catalog.h"

/* The callee of a sampled call, which only the code that runs in its context tells. */
#define ANY_CALLEE ((struct location){NO_INDEX, 0})

struct context {
    uint64_t key; /* the same on every rank */
    uint32_t parent;
    uint32_t functions; /* distinct ones on the path */
    struct location site;
    struct location callee;
};

/* A call from one context. With recursion, it leads to a context that another call opened. */
struct traced_call {
    struct location site;
    struct location callee;
    uint32_t context;
    uint64_t count; /* for the caller to keep */
};

/* A zeroed tree is empty. */
struct context_tree {
    ARRAY(struct context) contexts;
    ARRAY(struct traced_call) calls;
    struct pair_map call_numbers;  /* plus 1 */
    struct pair_map sampled_calls; /* to their contexts */
};

static inline bool location_equal(struct location a, struct location b)
{
    return a.module == b.module && a.address == b.address;
}

/* Recursion is folded: a call that repeats a function leads back to that function's earlier
 * context, provided that no function leaves the path thereby. So inclusive costs stay exact.
 * The result is valid until the next call. */
struct traced_call *context_tree_follow(struct context_tree *tree, uint32_t parent,
                                        struct location site, struct location callee);

/* The context of a call in a sampled path. Such paths stay as their tool gave them. */
uint32_t context_tree_call(struct context_tree *tree, uint32_t parent, struct location site);

static inline uint64_t context_key(const struct context_tree *tree, uint64_t context)
{
    return context == 0 ? 0 : tree->contexts.items[context].key;
}

uint64_t context_tree_bytes(const struct context_tree *tree);
void context_tree_free(struct context_tree *tree);
