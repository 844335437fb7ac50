#include "binary/data_flow.h"

#include "base/pair_map.h"
#include "binary/machine_code.h"

enum { LONGEST_INSTRUCTION = 15, LARGEST_LANE = 8 };

struct data_flow data_flow_decode(const struct elf_file *file, const struct u64_array *addresses)
{
    struct data_flow flow = {0};
    if (!machine_code_is_supported(file))
        return flow;
    bool (*describe)(struct effect *, const uint8_t *, size_t) =
        file->header.e_machine == EM_X86_64 ? effect_of_x86_64 : effect_of_aarch64;
    FOR_EACH (const uint64_t, address, addresses) {
        size_t size = LONGEST_INSTRUCTION;
        while (size > 0 && !elf_file_bytes(file, *address, size))
            size--;
        struct effect effect = {.address = *address};
        if (size > 0 && describe(&effect, elf_file_bytes(file, *address, size), size))
            ARRAY_PUSH(&flow, effect);
    }
    return flow;
}

/* The registers and cells whose values come from one load. */
struct dependents {
    uint64_t registers;
    struct pair_map cells;
};

enum { CELL_IS_FREE = 1, CELL_DEPENDS };

static void pass_on(struct dependents *dependents, const struct effect *effect)
{
    uint64_t sources = effect->reads | (effect->loads ? effect->address_reads : 0);
    bool depends =
        sources & dependents->registers ||
        (effect->loads && pair_map_get(&dependents->cells, effect->cell, 0) == CELL_DEPENDS);
    dependents->registers &= ~effect->writes;
    dependents->registers |= depends ? effect->writes : 0;
    if (effect->stores && effect->cell)
        *pair_map_slot(&dependents->cells, effect->cell, 0) = depends ? CELL_DEPENDS : CELL_IS_FREE;
}

bool data_flow_is_chained(const struct data_flow *flow, uint64_t address)
{
    /* A value may take a detour through the next iteration. */
    enum { ITERATIONS = 2 };
    size_t after = ARRAY_COUNT_AT_OR_BELOW(flow, address);
    const struct effect *load = after > 0 ? &flow->items[after - 1] : NULL;
    if (!load || load->address != address || !load->loads)
        return false;
    struct dependents dependents = {.registers = load->writes};
    bool is_chained = false;
    for (size_t i = after; !is_chained && i < after + ITERATIONS * flow->count; i++) {
        const struct effect *effect = &flow->items[i % flow->count];
        is_chained = effect == load && dependents.registers & load->address_reads;
        pass_on(&dependents, effect);
    }
    pair_map_free(&dependents.cells);
    return is_chained;
}

unsigned data_flow_lane_size(const struct data_flow *flow)
{
    size_t uses[LARGEST_LANE + 1] = {0};
    unsigned usual = 0;
    FOR_EACH (const struct effect, effect, flow)
        if (effect->lane_size > 0 && effect->lane_size <= LARGEST_LANE &&
            ++uses[effect->lane_size] > uses[usual])
            usual = effect->lane_size;
    return usual;
}
