/* The basic blocks of one process. */
#pragma once

#include "ledger/ledger.h"

/* One data access of one instruction of one block. */
struct site {
    uint32_t size;
    uint32_t account;
    uint8_t kind;         /* enum access_kind */
    uint8_t weight;       /* references per execution: 2 for a modify, else 1 */
    bool bypasses_caches; /* it is a non-temporal store, and `kind` says ACCESS_STORE */
};

struct instruction {
    uint32_t account;
    uint16_t sites;
    uint8_t length;
    uint8_t fetch : 4;  /* enum fetch_kind */
    uint8_t branch : 4; /* enum branch_kind */
};

/* Instructions follow each other in memory, from `address` on. */
struct block {
    uint64_t address;
    uint32_t first_instruction;
    uint32_t instructions;
    uint32_t first_site;
    uint32_t sites;
};

struct code {
    ARRAY(struct block) blocks;
    ARRAY(struct instruction) instructions;
    ARRAY(struct site) sites;
    struct u64_array bases; /* by site: the address that its offsets count from */
};

/* A dictionary as a store part holds it. */
struct stored_dictionary {
    uint32_t part;
    struct dictionary_row extent;
    struct block_row *blocks;
    struct instruction_row *instructions;
    struct site_row *sites;
};

/* Appends the blocks, opening an account per instruction. False if the rows contradict. */
bool code_add_dictionary(struct code *code, const struct stored_dictionary *dictionary,
                         struct ledger *ledger);

/* Leaves the code empty and usable. */
void code_free(struct code *code);

/* How often a thread, or the part of it in one slice, ran a block. */
struct block_count {
    uint32_t block;
    uint64_t count;
};

/* Charges the metrics of enum trace_metric, which follow from the counts alone. Where the
 * ledger charges objects, data accesses are left to whoever knows their objects. */
void code_charge(const struct code *code, const struct block_count *counts, size_t blocks,
                 struct ledger *ledger);

/* Charges one site's share of those metrics, for `count` executions. */
void site_charge(const struct site *site, uint32_t account, uint64_t count, struct ledger *ledger);
