/* Puts the accesses of a chunk's columns into the order of its laps. */
#include "decode/decoder.h"

#define PLACED_AS_LOOPS NO_INDEX

/* Sites are written this many at a time, whether or not the block has so many. */
enum { SITES_PER_STEP = 8 };

/* Shorter loops are quicker to write out than to describe. */
enum { SHORTEST_MEAN_LOOP = 12 };

static bool makes_long_loops(const struct decoder *decoder, const struct summary_entry *entry)
{
    if (entry->count < SHORTEST_MEAN_LOOP * entry->laps || entry->sites == 0)
        return false;
    const struct decoded_column *columns = decoder->columns.items + entry->first_column;
    for (uint32_t i = 0; i < entry->sites; i++)
        if (columns[i].runs == 0 || entry->count < SHORTEST_MEAN_LOOP * columns[i].runs)
            return false;
    return true;
}

static inline void write_sites(uint32_t *out, uint32_t first, uint32_t count)
{
    typedef uint32_t site_vector __attribute__((vector_size(SITES_PER_STEP * sizeof(uint32_t))));
    site_vector numbers = (site_vector){0, 1, 2, 3, 4, 5, 6, 7} + first;
    memcpy(out, &numbers, sizeof numbers);
    for (uint32_t done = SITES_PER_STEP; UNLIKELY(done < count); done += SITES_PER_STEP) {
        numbers += SITES_PER_STEP;
        memcpy(out + done, &numbers, sizeof numbers);
    }
}

/* A loop ends with its lap, or with the run of any site. Returns its iterations. */
static uint32_t place_loop(struct decoder *decoder, const struct summary_entry *entry,
                           uint32_t access, uint32_t most)
{
    struct decoded_column *columns = decoder->columns.items + entry->first_column;
    const struct run *runs = decoder->runs.items;
    uint64_t *strides = decoder->strides.items + decoder->strides.count;
    uint32_t iterations = most;
    for (uint32_t i = 0; i < entry->sites; i++) {
        const struct run *run = &runs[columns[i].first];
        decoder->addresses.items[access + i] = run->start + run->stride * columns[i].taken;
        strides[i] = run->stride;
        iterations = (uint32_t)min_u64(iterations, run->count - columns[i].taken);
    }
    for (uint32_t i = 0; i < entry->sites; i++) {
        columns[i].taken += iterations;
        if (columns[i].taken == runs[columns[i].first].count)
            columns[i] = (struct decoded_column){.first = columns[i].first + 1};
    }
    if (iterations > 1) {
        ARRAY_PUSH(&decoder->loops, ((struct loop){access, entry->sites, iterations, strides}));
        decoder->strides.count += entry->sites;
    }
    return iterations;
}

/* Writes the sites, and notes where each execution's addresses belong. */
HOT_LOOP static void place_laps(struct decoder *decoder, const struct batch *batch)
{
    const struct block *blocks = decoder->code->blocks.items;
    struct summary_entry *entries = decoder->entries.items;
    uint32_t *places = decoder->places.items;
    uint32_t *sites = batch->sites;
    uint32_t access = 0;
    for (const struct lap *lap = batch->laps, *end = lap + batch->lap_count; lap < end; lap++) {
        struct summary_entry *entry = &entries[lap->entry];
        uint32_t first_site =
            LIKELY(lap->block == entry->block) ? entry->first_site : blocks[lap->block].first_site;
        uint32_t width = entry->sites;
        uint32_t left = lap->count;
        if (UNLIKELY(entry->next_place == PLACED_AS_LOOPS)) {
            for (uint32_t taken; left > 0; left -= taken, access += taken * width) {
                write_sites(sites + access, first_site, width);
                taken = place_loop(decoder, entry, access, left);
            }
            continue;
        }
        uint32_t *place = places + entry->next_place;
        entry->next_place += left;
        do {
            write_sites(sites + access, first_site, width);
            *place++ = access;
            access += width;
        } while (--left > 0);
    }
}

static inline void place_column(const struct decoder *decoder, const struct decoded_column *column,
                                const uint32_t *places, uint64_t *addresses)
{
    if (column->runs == 0) {
        const struct scatter scatter = decoder->scatters.items[column->first];
        for (uint32_t i = 0; i < scatter.count; i++)
            addresses[places[i]] = scatter.base + scatter.offsets[i];
        return;
    }
    for (uint32_t r = 0; r < column->runs; r++) {
        struct run run = decoder->runs.items[column->first + r];
        do {
            addresses[*places++] = run.start;
            run.start += run.stride;
        } while (--run.count > 0);
    }
}

HOT_LOOP static void place_columns(const struct decoder *decoder, const struct summary_entry *entry)
{
    const struct decoded_column *columns = decoder->columns.items + entry->first_column;
    const uint64_t *bases = decoder->code->bases.items + entry->first_site;
    const uint32_t *places = decoder->places.items + entry->next_place - entry->count;
    uint32_t count = entry->count;
    for (uint32_t site = 0; site < entry->sites; site++) {
        uint64_t *addresses = decoder->addresses.items + site;
        if (columns[site].original == 0) {
            place_column(decoder, &columns[site], places, addresses);
            continue;
        }
        /* One plain loop, where many short runs would each end at an unforeseen place. */
        const uint64_t *originals = addresses - columns[site].original;
        uint64_t shift = bases[site] - bases[site - columns[site].original];
        for (uint32_t i = 0; i < count; i++)
            addresses[places[i]] = originals[places[i]] + shift;
    }
}

void decode_order(struct decoder *decoder, struct batch *batch)
{
    batch->sites = ARRAY_RESERVE(&decoder->sites, batch->access_count + SITES_PER_STEP);
    batch->addresses = ARRAY_RESERVE(&decoder->addresses, batch->access_count);
    ARRAY_RESERVE(&decoder->places, batch->block_count);
    ARRAY_RESERVE(&decoder->strides, batch->access_count);
    decoder->loops.count = decoder->strides.count = 0;

    struct summary_entry *entries = decoder->entries.items;
    for (uint32_t i = 0, first = 0; i < decoder->entries.count; first += entries[i++].count)
        entries[i].next_place = makes_long_loops(decoder, &entries[i]) ? PLACED_AS_LOOPS : first;
    place_laps(decoder, batch);
    for (size_t i = 0; i < decoder->entries.count; i++)
        if (entries[i].next_place != PLACED_AS_LOOPS)
            place_columns(decoder, &entries[i]);
    batch->loops = decoder->loops.items;
    batch->loop_count = decoder->loops.count;
}
