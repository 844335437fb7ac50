#include "decode/code.h"

/* How far the blocks so far have used up a dictionary's rows. */
struct dictionary_cursor {
    const struct stored_dictionary *dictionary;
    size_t instruction;
    size_t site;
};

static bool add_site(struct code *code, const struct site_row *row, uint32_t account)
{
    struct site site = {
        .size = (uint32_t)row->size,
        .account = account,
        .kind = (uint8_t)(row->kind == ACCESS_STREAMING_STORE ? ACCESS_STORE : row->kind),
        .bypasses_caches = row->kind == ACCESS_STREAMING_STORE,
        .weight = row->kind == ACCESS_MODIFY ? 2 : 1,
    };
    ARRAY_PUSH(&code->sites, site);
    ARRAY_PUSH(&code->bases, row->base);
    return row->kind < ACCESS_KIND_COUNT && row->size <= MAX_ACCESS_SIZE;
}

static bool add_instruction(struct code *code, struct dictionary_cursor *cursor, uint32_t account)
{
    const struct stored_dictionary *dictionary = cursor->dictionary;
    const struct instruction_row *row = &dictionary->instructions[cursor->instruction++];
    bool ok = row->length <= MAX_INSTRUCTION_LENGTH && row->fetch < FETCH_KIND_COUNT &&
              row->branch < BRANCH_KIND_COUNT && row->sites <= MAX_BLOCK_REFERENCES &&
              range_fits(cursor->site, row->sites, dictionary->extent.sites);
    struct instruction instruction = {
        .account = account,
        .sites = (uint16_t)row->sites,
        .length = (uint8_t)row->length,
        .fetch = row->fetch & 0xF,
        .branch = row->branch & 0xF,
    };
    ARRAY_PUSH(&code->instructions, instruction);
    for (size_t i = 0; ok && i < row->sites; i++)
        ok = add_site(code, &dictionary->sites[cursor->site++], account);
    return ok;
}

static bool add_block(struct code *code, struct dictionary_cursor *cursor,
                      const struct block_row *row, struct ledger *ledger)
{
    const struct stored_dictionary *dictionary = cursor->dictionary;
    if (!range_fits(cursor->instruction, row->instructions, dictionary->extent.instructions))
        return false;
    struct block block = {
        .address = row->address,
        .first_instruction = (uint32_t)code->instructions.count,
        .instructions = (uint32_t)row->instructions,
        .first_site = (uint32_t)code->sites.count,
    };
    struct location location =
        catalog_locate_in_mapping(ledger->catalog, dictionary->part, row->mapping, row->address);
    for (size_t i = 0; i < row->instructions; i++) {
        if (!add_instruction(code, cursor, ledger_account(ledger, location)))
            return false;
        location.address += ARRAY_LAST(&code->instructions)->length;
    }
    block.sites = (uint32_t)code->sites.count - block.first_site;
    ARRAY_PUSH(&code->blocks, block);
    return block.instructions + block.sites <= MAX_BLOCK_REFERENCES;
}

/* The ledger has metrics only for what the catalog announced. */
static bool fits_metrics(const struct stored_dictionary *dictionary, const struct catalog *catalog)
{
    bool fits = true;
    for (size_t i = 0; !catalog->has_traces && i < dictionary->extent.instructions; i++)
        fits &= dictionary->instructions[i].fetch == FETCH_LABEL;
    for (size_t i = 0; i < dictionary->extent.sites; i++)
        fits &=
            dictionary->sites[i].kind == ACCESS_SAMPLE ? catalog->has_samples : catalog->has_traces;
    return fits;
}

bool code_add_dictionary(struct code *code, const struct stored_dictionary *dictionary,
                         struct ledger *ledger)
{
    const struct dictionary_row *extent = &dictionary->extent;
    if (!range_fits(code->blocks.count, extent->blocks, NO_INDEX) ||
        !range_fits(code->instructions.count, extent->instructions, NO_INDEX) ||
        !range_fits(code->sites.count, extent->sites, NO_INDEX) ||
        !fits_metrics(dictionary, ledger->catalog))
        return false;

    struct dictionary_cursor cursor = {.dictionary = dictionary};
    for (size_t i = 0; i < extent->blocks; i++)
        if (!add_block(code, &cursor, &dictionary->blocks[i], ledger))
            return false;
    return cursor.instruction == extent->instructions && cursor.site == extent->sites;
}

void code_free(struct code *code)
{
    free(code->blocks.items);
    free(code->instructions.items);
    free(code->sites.items);
    free(code->bases.items);
    *code = (struct code){0};
}

void site_charge(const struct site *site, uint32_t account, uint64_t count, struct ledger *ledger)
{
    if (site->kind == ACCESS_LOAD || site->kind == ACCESS_MODIFY) {
        ledger_charge(ledger, account, METRIC_LOADS, count);
        ledger_charge(ledger, account, METRIC_BYTES_READ, count * site->size);
    }
    if (site->kind == ACCESS_STORE || site->kind == ACCESS_MODIFY) {
        ledger_charge(ledger, account, METRIC_STORES, count);
        ledger_charge(ledger, account, METRIC_BYTES_WRITTEN, count * site->size);
    }
    if (site->kind == ACCESS_SAMPLE)
        ledger_charge(ledger, account, ledger->sample_metric, count);
    else if (site->kind >= ACCESS_PREFETCH)
        ledger_charge(ledger, account, METRIC_PREFETCHES, count);
}

void code_charge(const struct code *code, const struct block_count *counts, size_t blocks,
                 struct ledger *ledger)
{
    for (size_t b = 0; b < blocks; b++) {
        const struct block *block = &code->blocks.items[counts[b].block];
        const struct instruction *instructions =
            code->instructions.items + block->first_instruction;
        for (uint32_t i = 0; i < block->instructions; i++)
            if (instructions[i].fetch == FETCH_NORMAL)
                ledger_charge(ledger, instructions[i].account, METRIC_INSTRUCTIONS,
                              counts[b].count);
        for (uint32_t i = 0; !ledger->charges_objects && i < block->sites; i++) {
            const struct site *site = &code->sites.items[block->first_site + i];
            site_charge(site, site->account, counts[b].count, ledger);
        }
    }
}
