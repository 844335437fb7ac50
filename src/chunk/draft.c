#include "chunk/draft.h"

struct chunk_draft *draft_create(void)
{
    struct chunk_draft *draft = allocate(1, sizeof *draft);
    draft->last_block = NO_INDEX;
    return draft;
}

void draft_destroy(struct chunk_draft *draft)
{
    if (draft)
        free(draft->entry_of.items);
    free(draft);
}

void draft_clear(struct chunk_draft *draft)
{
    for (size_t i = 0; i < draft->block_count; i++)
        draft->entry_of.items[draft->blocks[i].block] = 0;
    draft->executions = draft->accesses = draft->columns = 0;
    draft->block_count = draft->lap_count = 0;
    draft->last_block = NO_INDEX;
}

uint32_t draft_enter_block(struct chunk_draft *draft, uint32_t block, uint32_t sites)
{
    while (draft->entry_of.count <= block)
        ARRAY_PUSH(&draft->entry_of, 0);
    draft->blocks[draft->block_count++] = (struct drafted_block){.block = block, .sites = sites};
    draft->columns += sites;
    return draft->entry_of.items[block] = (uint32_t)draft->block_count;
}
