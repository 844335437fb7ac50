#include "ledger/context_tree.h"

static void provide_root(struct context_tree *tree)
{
    if (tree->contexts.count == 0)
        ARRAY_PUSH(&tree->contexts, (struct context){0});
}

static uint32_t add_context(struct context_tree *tree, struct context child)
{
    const uint64_t identity[] = {context_key(tree, child.parent), child.site.module,
                                 child.site.address, child.callee.module, child.callee.address};
    /* Neither the root's key nor an empty cell. */
    child.key = (bytes_hash(0, identity, sizeof identity) >> 1) + 1;
    ARRAY_PUSH(&tree->contexts, child);
    return (uint32_t)tree->contexts.count - 1;
}

static uint32_t fold_or_add(struct context_tree *tree, struct context child)
{
    provide_root(tree);
    const struct context *contexts = tree->contexts.items;
    uint32_t earlier = child.parent;
    while (earlier != 0 && !location_equal(contexts[earlier].callee, child.callee))
        earlier = contexts[earlier].parent;
    child.functions = contexts[child.parent].functions + (earlier == 0);
    if (earlier != 0 && contexts[earlier].functions == child.functions)
        return earlier;
    return add_context(tree, child);
}

struct traced_call *context_tree_follow(struct context_tree *tree, uint32_t parent,
                                        struct location site, struct location callee)
{
    uint64_t *number = pair_map_slot(&tree->call_numbers,
                                     hash_pair((uint64_t)parent << 32 | site.module, site.address),
                                     hash_pair(callee.module, callee.address) ^ parent);
    if (*number == 0) {
        uint32_t context =
            fold_or_add(tree, (struct context){.parent = parent, .site = site, .callee = callee});
        ARRAY_PUSH(&tree->calls, ((struct traced_call){site, callee, context, 0}));
        *number = tree->calls.count;
    }
    return &tree->calls.items[*number - 1];
}

uint32_t context_tree_call(struct context_tree *tree, uint32_t parent, struct location site)
{
    provide_root(tree);
    uint64_t *context =
        pair_map_slot(&tree->sampled_calls, (uint64_t)parent << 32 | site.module, site.address);
    if (*context == 0)
        *context = add_context(
            tree, (struct context){.parent = parent, .site = site, .callee = ANY_CALLEE});
    return (uint32_t)*context;
}

uint64_t context_tree_bytes(const struct context_tree *tree)
{
    return tree->contexts.count * sizeof(struct context) +
           tree->calls.count * sizeof(struct traced_call) + pair_map_bytes(&tree->call_numbers) +
           pair_map_bytes(&tree->sampled_calls);
}

void context_tree_free(struct context_tree *tree)
{
    free(tree->contexts.items);
    free(tree->calls.items);
    pair_map_free(&tree->call_numbers);
    pair_map_free(&tree->sampled_calls);
}
