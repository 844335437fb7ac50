/* How values flow through the instructions of one loop. The instructions are taken in the order of
 * their addresses, as if they had no branches, and flags carry nothing. */
#pragma once

#include "binary/elf_file.h"

/* What an instruction does. The sets have a bit for each register. */
struct effect {
    uint64_t address;
    uint64_t reads;
    uint64_t writes;
    uint64_t address_reads; /* which say where it loads or stores */
    uint64_t cell;          /* tells apart places at a fixed distance from a register; or 0 */
    bool loads;
    bool stores;
    uint8_t lane_size; /* of vector arithmetic; 0 for all else */
};

struct data_flow {
    ARRAY_FIELDS(struct effect);
};

/* `addresses` are sorted. Those that do not decode are left out. The caller frees `items`. */
struct data_flow data_flow_decode(const struct elf_file *file, const struct u64_array *addresses);

/* Whether the load at this address gets its next address from the value that it loads. */
bool data_flow_is_chained(const struct data_flow *flow, uint64_t address);

/* The usual size of an element in the loop's vectors; 0 if it computes with none. */
unsigned data_flow_lane_size(const struct data_flow *flow);

/* One per architecture. `effect` comes with its address. */
bool effect_of_x86_64(struct effect *effect, const uint8_t *bytes, size_t size);
bool effect_of_aarch64(struct effect *effect, const uint8_t *bytes, size_t size);
