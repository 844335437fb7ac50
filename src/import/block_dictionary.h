/* The distinct basic blocks that an importer has seen.
 *
 * A block's shape is a string of tokens, one per instruction and data access in trace order. */
#pragma once

#include "base/array.h"
#include "base/pair_map.h"
#include "trace/trace_format.h"

#define INSTRUCTION_TOKEN_BIT UINT32_C(0x80000000)

static inline uint32_t instruction_token(uint32_t length, enum branch_kind branch,
                                         enum fetch_kind fetch)
{
    return INSTRUCTION_TOKEN_BIT | (uint32_t)fetch << 16 | (uint32_t)branch << 8 | length;
}

static inline uint32_t access_token(enum access_kind kind, uint32_t size)
{
    return (uint32_t)kind << 24 | size;
}

/* One execution of a block, as an importer collects it. */
struct block_execution {
    uint64_t address;
    uint32_t token_count;
    uint32_t access_count;
    uint32_t tokens[MAX_BLOCK_REFERENCES];
    uint64_t accesses[MAX_BLOCK_REFERENCES];
};

struct known_block {
    uint64_t address;
    uint64_t mapping;
    uint32_t first_token;
    uint32_t first_site;
    uint16_t tokens;
    uint16_t fetches;
    bool pushes_return_address;
};

enum { RECENT_BLOCK_BITS = 16 };

struct block_dictionary {
    ARRAY(struct known_block) blocks;
    struct u32_array tokens;
    struct u64_array bases; /* by site */
    struct pair_map numbers;
    struct dictionary_row written; /* the extent of the last dictionary in the part */
    /* Direct-mapped, block + 1. A hit spares hashing the shape and searching the load map. */
    uint32_t recent[1 << RECENT_BLOCK_BITS];
};

static inline uint32_t *dictionary_recent_slot(struct block_dictionary *dictionary,
                                               const struct block_execution *execution)
{
    uint64_t key = execution->address ^ (uint64_t)execution->token_count << 48 ^
                   (uint64_t)execution->tokens[execution->token_count - 1] << 24;
    return &dictionary->recent[key * 0x9e3779b97f4a7c15U >> (64 - RECENT_BLOCK_BITS)];
}

static inline bool dictionary_matches(const struct block_dictionary *dictionary, uint32_t number,
                                      const struct block_execution *execution)
{
    const struct known_block *block = &dictionary->blocks.items[number];
    if (block->address != execution->address || block->tokens != execution->token_count)
        return false;
    const uint32_t *tokens = dictionary->tokens.items + block->first_token;
    for (uint32_t i = 0; i < execution->token_count; i++)
        if (tokens[i] != execution->tokens[i])
            return false;
    return true;
}

/* The number of the block with this address, mapping and shape. Adds it if it is new. */
uint32_t dictionary_intern(struct block_dictionary *dictionary,
                           const struct block_execution *execution, uint64_t mapping);

/* For when an address may have changed its module. */
void dictionary_forget_recent(struct block_dictionary *dictionary);

/* Appends the dictionary to the part's tables, and empties it. */
void dictionary_flush(struct block_dictionary *dictionary, const struct trace_sink *sink);

void dictionary_free(struct block_dictionary *dictionary);
