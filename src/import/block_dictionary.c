#include "import/block_dictionary.h"

#include <string.h>

static bool is_instruction(uint32_t token)
{
    return token & INSTRUCTION_TOKEN_BIT;
}

static struct instruction_row instruction_of(uint32_t token)
{
    return (struct instruction_row){
        .length = token & 0xff, .branch = token >> 8 & 0xff, .fetch = token >> 16 & 0xff};
}

static struct site_row site_of(uint32_t token)
{
    return (struct site_row){.kind = token >> 24, .size = token & MAX_ACCESS_SIZE};
}

static bool ends_by_pushing_return_address(const struct block_execution *execution)
{
    uint32_t last = execution->token_count - 1;
    if (is_instruction(execution->tokens[last]) ||
        site_of(execution->tokens[last]).kind != ACCESS_STORE)
        return false;
    while (!is_instruction(execution->tokens[last]))
        last--;
    uint64_t branch = instruction_of(execution->tokens[last]).branch;
    return branch == BRANCH_CALL || branch == BRANCH_INDIRECT_CALL;
}

static void add_block(struct block_dictionary *dictionary, const struct block_execution *execution,
                      uint64_t mapping)
{
    if (dictionary->tokens.count >= NO_INDEX - MAX_BLOCK_REFERENCES)
        fatal("error: a trace has more than 2^32 distinct instructions; import it on more ranks");
    struct known_block block = {
        .address = execution->address,
        .mapping = mapping,
        .first_token = (uint32_t)dictionary->tokens.count,
        .first_site = (uint32_t)dictionary->bases.count,
        .tokens = (uint16_t)execution->token_count,
        .pushes_return_address = ends_by_pushing_return_address(execution),
    };
    for (uint32_t i = 0; i < execution->token_count; i++) {
        uint32_t token = execution->tokens[i];
        ARRAY_PUSH(&dictionary->tokens, token);
        if (is_instruction(token) && instruction_of(token).fetch == FETCH_NORMAL)
            block.fetches++;
    }
    for (uint32_t i = 0; i < execution->access_count; i++)
        ARRAY_PUSH(&dictionary->bases, execution->accesses[i]);
    ARRAY_PUSH(&dictionary->blocks, block);
}

uint32_t dictionary_intern(struct block_dictionary *dictionary,
                           const struct block_execution *execution, uint64_t mapping)
{
    uint64_t shape = mapping;
    for (uint32_t i = 0; i < execution->token_count; i++)
        shape = hash_pair(shape, execution->tokens[i]);
    /* On a collision, the next hash value takes the block. */
    for (;; shape++) {
        uint32_t number = pair_map_number(&dictionary->numbers, execution->address, shape);
        if (number == dictionary->blocks.count)
            add_block(dictionary, execution, mapping);
        if (dictionary->blocks.items[number].mapping == mapping &&
            dictionary_matches(dictionary, number, execution))
            return number;
    }
}

void dictionary_forget_recent(struct block_dictionary *dictionary)
{
    memset(dictionary->recent, 0, sizeof dictionary->recent);
}

static void write_block(struct block_dictionary *dictionary, const struct known_block *block,
                        const struct trace_sink *sink)
{
    struct instruction_row instructions[MAX_BLOCK_REFERENCES];
    struct site_row sites[MAX_BLOCK_REFERENCES];
    const uint32_t *tokens = dictionary->tokens.items + block->first_token;
    size_t instruction_count = 1;
    size_t site_count = 0;
    instructions[0] = instruction_of(tokens[0]);
    for (size_t i = 1; i < block->tokens; i++) {
        if (is_instruction(tokens[i])) {
            instructions[instruction_count++] = instruction_of(tokens[i]);
        } else {
            instructions[instruction_count - 1].sites++;
            sites[site_count] = site_of(tokens[i]);
            sites[site_count].base = dictionary->bases.items[block->first_site + site_count];
            site_count++;
        }
    }
    struct block_row row = {block->address, block->mapping, instruction_count};
    sink->append(sink->context, TRACE_BLOCKS, &row, 1);
    sink->append(sink->context, TRACE_INSTRUCTIONS, instructions, instruction_count);
    sink->append(sink->context, TRACE_SITES, sites, site_count);
}

void dictionary_flush(struct block_dictionary *dictionary, const struct trace_sink *sink)
{
    const struct dictionary_row last = dictionary->written;
    dictionary->written = (struct dictionary_row){
        .first_block = last.first_block + last.blocks,
        .blocks = dictionary->blocks.count,
        .first_instruction = last.first_instruction + last.instructions,
        .instructions = dictionary->tokens.count - dictionary->bases.count,
        .first_site = last.first_site + last.sites,
        .sites = dictionary->bases.count,
    };
    sink->append(sink->context, TRACE_DICTIONARIES, &dictionary->written, 1);
    for (size_t i = 0; i < dictionary->blocks.count; i++)
        write_block(dictionary, &dictionary->blocks.items[i], sink);

    dictionary->blocks.count = 0;
    dictionary->tokens.count = 0;
    dictionary->bases.count = 0;
    pair_map_free(&dictionary->numbers);
    dictionary_forget_recent(dictionary);
}

void dictionary_free(struct block_dictionary *dictionary)
{
    free(dictionary->blocks.items);
    free(dictionary->tokens.items);
    free(dictionary->bases.items);
    pair_map_free(&dictionary->numbers);
}
