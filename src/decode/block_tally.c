#include "decode/block_tally.h"

void block_tally_fit(struct block_tally *tally, const struct code *code)
{
    ARRAY_RESERVE(&tally->counts, code->blocks.count);
    while (tally->counts.count < code->blocks.count)
        tally->counts.items[tally->counts.count++] = 0;
}

const struct block_count *block_tally_take(struct block_tally *tally, size_t *blocks)
{
    for (size_t i = 0; i < tally->executed.count; i++) {
        struct block_count *executed = &tally->executed.items[i];
        executed->count = tally->counts.items[executed->block];
        tally->counts.items[executed->block] = 0;
    }
    *blocks = tally->executed.count;
    tally->executed.count = 0;
    return tally->executed.items;
}

void block_tally_free(struct block_tally *tally)
{
    free(tally->counts.items);
    free(tally->executed.items);
    *tally = (struct block_tally){0};
}
