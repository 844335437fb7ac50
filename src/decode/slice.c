#include "decode/slice.h"

#include "team/share.h"

/* Even an almost empty chunk takes about as long to read as this many references. */
enum { CHUNK_OVERHEAD = 16384 };

static const struct segment_row *row_to_read(const struct catalog *catalog,
                                             const struct catalog_segment *segment)
{
    static const struct segment_row empty;
    return catalog->threads.items[segment->thread].is_left_out ? &empty : segment->row;
}

static uint64_t work_of(const struct segment_row *row)
{
    /* An instruction costs little: it is counted with its block. */
    return row->instructions / 4 + row->addresses + row->chunks * CHUNK_OVERHEAD;
}

struct slice slice_plan(const struct catalog *catalog, const struct team *team)
{
    struct slice slice = {.previous_rank = NO_INDEX, .next_rank = NO_INDEX};
    struct share share = {.ranks = team->size};
    for (size_t i = 0; i < catalog->segments.count; i++) {
        const struct segment_row *row = row_to_read(catalog, &catalog->segments.items[i]);
        share.total_work += work_of(row);
        slice.total_references += row->instructions + row->addresses;
    }
    for (size_t i = 0; i < catalog->segments.count; i++, share.work_before += share.work) {
        const struct catalog_segment *segment = &catalog->segments.items[i];
        share.work = work_of(row_to_read(catalog, segment));
        /* Only some analyses see samples, so the others could not hand such a thread on. */
        uint64_t piece_chunks =
            catalog_is_traced(catalog, segment->process) ? 1 : max_u64(segment->row->chunks, 1);
        share.pieces = row_to_read(catalog, segment)->chunks / piece_chunks;
        uint64_t first = share_first_piece(&share, team->rank);
        uint64_t end = share_first_piece(&share, team->rank + 1);

        bool is_new_thread = i == 0 || segment->thread != segment[-1].thread;
        if (slice.pieces.count == 0 && (first > 0 || is_new_thread))
            slice.previous_rank = first > 0 ? share_owner(&share, first - 1) : NO_INDEX;
        if (first < end) {
            struct slice_piece piece = {segment, segment->row->first_chunk + first,
                                        (end - first) * piece_chunks};
            ARRAY_PUSH(&slice.pieces, piece);
        }
        if (end == share.pieces)
            continue;
        if (slice.pieces.count > 0 && ARRAY_LAST(&slice.pieces)->segment->thread == segment->thread)
            slice.next_rank = share_owner(&share, end);
        break;
    }
    if (slice.pieces.count == 0)
        slice.previous_rank = NO_INDEX;
    return slice;
}
