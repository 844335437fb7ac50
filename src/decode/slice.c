#include "decode/slice.h"

#include "decode/segment_walk.h"
#include "team/share.h"

/* Even an almost empty chunk takes about as long to read as this many references. An instruction
 * costs less than an access: it is counted with its block. */
enum { CHUNK_OVERHEAD = 16384, INSTRUCTIONS_PER_ACCESS = 4 };

struct planner {
    const struct catalog *catalog;
    uint32_t rank;
    struct segment_walk walk;
    struct share share;
    /* Where the walk stands. */
    uint32_t thread;
    uint64_t position;
};

/* Exactly additive, so that a stretch has the work of its segments. */
static uint64_t work_of(struct amounts amounts)
{
    return amounts.instructions +
           INSTRUCTIONS_PER_ACCESS * (amounts.addresses + amounts.chunks * CHUNK_OVERHEAD);
}

static struct amounts amounts_to_read(const struct catalog *catalog, size_t number)
{
    const struct catalog_stretch *stretch = &catalog->stretches.items[number];
    return catalog->threads.items[stretch->thread].is_left_out ? (struct amounts){0}
                                                               : stretch->stored->amounts;
}

static uint32_t owner_at(const struct planner *planner, uint64_t work)
{
    struct share point = planner->share;
    point.work_before = work;
    point.work = 0;
    point.pieces = 1;
    return share_owner(&point, 0);
}

/* Returns the first stretch whose work, with that of all before it, reaches this rank, or NULL.
 * Whatever runs before its earliest segment thus belongs to other ranks. */
static const struct catalog_stretch *find_entry(struct planner *planner)
{
    const struct catalog *catalog = planner->catalog;
    const struct catalog_stretch *entry = NULL;
    uint64_t work = 0;
    for (size_t i = 0; i < catalog->stretches.count && owner_at(planner, work) <= planner->rank;
         i++) {
        struct amounts amounts = amounts_to_read(catalog, i);
        work += work_of(amounts);
        if (owner_at(planner, work) < planner->rank)
            continue;
        entry = entry ? entry : &catalog->stretches.items[i];
        planner->walk.expected_segments += amounts.segments;
    }
    return entry;
}

/* Stretches that end before the entry count by their totals, and are never read. */
static void begin_walk(struct planner *planner, const struct catalog_stretch *entry)
{
    const struct catalog *catalog = planner->catalog;
    planner->thread = entry->thread;
    for (size_t i = 0; i < catalog->stretches.count; i++) {
        const struct catalog_stretch *stretch = &catalog->stretches.items[i];
        struct amounts amounts = amounts_to_read(catalog, i);
        if (stretch->thread < entry->thread) {
            planner->share.work_before += work_of(amounts);
        } else if (stretch->thread == entry->thread &&
                   segment_order_compare(stretch->stored->latest, entry->stored->earliest) < 0) {
            planner->share.work_before += work_of(amounts);
            planner->position += amounts.blocks;
        } else if (amounts.chunks > 0) {
            ARRAY_PUSH(&planner->walk.stretches, *stretch);
        }
    }
}

/* Returns whether the slice may go on. */
static bool take_segment(struct planner *planner, const struct walked_segment *segment,
                         struct slice *slice)
{
    const struct segment_row *row = &segment->row;
    uint32_t process = planner->catalog->threads.items[segment->thread].process;
    if (segment->thread != planner->thread)
        planner->position = 0;
    planner->thread = segment->thread;

    /* Only some analyses see samples, so the others could not hand such a thread on. */
    uint64_t piece_chunks =
        catalog_is_traced(planner->catalog, process) ? 1 : max_u64(row->chunks, 1);
    struct share *share = &planner->share;
    share->work = work_of(segment_amounts(row));
    share->pieces = row->chunks / piece_chunks;
    uint64_t first = share_first_piece(share, planner->rank);
    uint64_t end = share_first_piece(share, planner->rank + 1);
    struct slice_piece piece = {
        .segment = segment->number,
        .first_chunk = row->first_chunk + first,
        .position = planner->position,
        .chunks = (uint32_t)((end - first) * piece_chunks),
        .part = segment->part,
        .process = process,
        .thread = segment->thread,
    };
    if (piece.chunks > 0)
        ARRAY_PUSH(&slice->pieces, piece);
    share->work_before += share->work;
    planner->position += row->blocks;
    return end == share->pieces;
}

static void take_even_share(struct planner *planner, struct slice *slice)
{
    const struct catalog_stretch *entry = find_entry(planner);
    if (entry)
        begin_walk(planner, entry);
    const struct walked_segment *segment = segment_walk_next(&planner->walk);
    while (segment && take_segment(planner, segment, slice))
        segment = segment_walk_next(&planner->walk);
}

/* A thread goes to the rank that has its middle. */
static void take_whole_threads(struct planner *planner, struct slice *slice)
{
    uint64_t before = 0;
    FOR_EACH (const struct catalog_thread, thread, &planner->catalog->threads) {
        uint64_t work = thread->is_left_out ? 0 : work_of(thread->amounts);
        bool is_own = work > 0 && owner_at(planner, before + work / 2) == planner->rank;
        for (size_t i = thread->first_stretch;
             is_own && i < thread->first_stretch + thread->stretches; i++) {
            ARRAY_PUSH(&planner->walk.stretches, planner->catalog->stretches.items[i]);
            planner->walk.expected_segments += amounts_to_read(planner->catalog, i).segments;
        }
        before += work;
    }
    /* As the only rank of a team, it takes all that it walks. */
    planner->rank = 0;
    planner->share.ranks = 1;
    for (const struct walked_segment *segment; (segment = segment_walk_next(&planner->walk));)
        take_segment(planner, segment, slice);
}

/* Collective. */
static void find_neighbors(struct slice *slice, const struct team *team)
{
    /* Each rank's first and last thread, plus 1. */
    uint64_t *firsts = allocate(2 * (size_t)team->size, sizeof *firsts);
    uint64_t *lasts = firsts + team->size;
    uint32_t own = team->rank;
    if (slice->pieces.count > 0) {
        firsts[own] = slice->pieces.items[0].thread + 1;
        lasts[own] = ARRAY_LAST(&slice->pieces)->thread + 1;
    }
    team_combine(team, firsts, 2 * (size_t)team->size, TEAM_SUM);
    for (uint32_t rank = 0; slice->pieces.count > 0 && rank < team->size; rank++) {
        if (rank < own && lasts[rank] == firsts[own])
            slice->previous_rank = rank;
        if (rank > own && firsts[rank] == lasts[own] && slice->next_rank == NO_INDEX)
            slice->next_rank = rank;
    }
    free(firsts);
}

struct slice slice_plan(const struct row_source *source, const struct team *team,
                        bool keeps_threads_whole)
{
    const struct catalog *catalog = source->catalog;
    struct slice slice = {.previous_rank = NO_INDEX, .next_rank = NO_INDEX};
    struct planner planner = {
        .catalog = catalog, .rank = team->rank, .walk.source = source, .share.ranks = team->size};
    for (size_t i = 0; i < catalog->stretches.count; i++) {
        struct amounts amounts = amounts_to_read(catalog, i);
        planner.share.total_work += work_of(amounts);
        slice.total_references += amounts.instructions + amounts.addresses;
    }

    if (keeps_threads_whole)
        take_whole_threads(&planner, &slice);
    else
        take_even_share(&planner, &slice);
    segment_walk_free(&planner.walk);

    if (!team_agree(team, source->error))
        slice.pieces.count = 0;
    find_neighbors(&slice, team);
    return slice;
}
