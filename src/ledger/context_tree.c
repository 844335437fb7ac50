#include "ledger/context_tree.h"

static uint32_t fold_or_add(struct context_tree *tree, struct context child)
{
    const struct context *contexts = tree->contexts.items;
    uint32_t earlier = child.parent;
    while (earlier != 0 && !location_equal(contexts[earlier].callee, child.callee))
        earlier = contexts[earlier].parent;
    child.functions = contexts[child.parent].functions + (earlier == 0);
    if (earlier != 0 && contexts[earlier].functions == child.functions)
        return earlier;

    const uint64_t identity[] = {contexts[child.parent].key, child.site.module, child.site.address,
                                 child.callee.module, child.callee.address};
    /* Neither the root's key nor an empty cell. */
    child.key = (bytes_hash(0, identity, sizeof identity) >> 1) + 1;
    ARRAY_PUSH(&tree->contexts, child);
    return (uint32_t)tree->contexts.count - 1;
}

uint32_t context_tree_child(struct context_tree *tree, uint32_t parent, struct location site,
                            struct location callee)
{
    if (tree->contexts.count == 0)
        ARRAY_PUSH(&tree->contexts, (struct context){0});
    uint64_t *child = pair_map_slot(&tree->children,
                                    hash_pair((uint64_t)parent << 32 | site.module, site.address),
                                    hash_pair(callee.module, callee.address) ^ parent);
    if (*child == 0)
        *child =
            fold_or_add(tree, (struct context){.parent = parent, .site = site, .callee = callee});
    return (uint32_t)*child;
}

void context_tree_free(struct context_tree *tree)
{
    free(tree->contexts.items);
    pair_map_free(&tree->children);
}
