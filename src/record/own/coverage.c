#include "record/own/coverage.h"

/* The states between these two count bursts that began there. Code that runs seldom but for long,
 * such as a system call, never gets enough executions, so it only gets a few tries. */
enum piece_state { PIECE_NEW, PIECE_WANTED, PIECE_DONE = PIECE_WANTED + 3 };

static enum piece_state state_of(const struct coverage *coverage, uint64_t address)
{
    return (enum piece_state)pair_map_get(&coverage->pieces, address / WISH_BYTES, 0);
}

static bool is_wanted(enum piece_state state)
{
    return state != PIECE_NEW && state != PIECE_DONE;
}

static void set_state(struct coverage *coverage, uint64_t address, enum piece_state state)
{
    uint64_t *known = pair_map_slot(&coverage->pieces, address / WISH_BYTES, 0);
    if (is_wanted((enum piece_state) * known) != is_wanted(state)) {
        coverage->wishes = is_wanted(state) ? coverage->wishes + 1 : coverage->wishes - 1;
        *burst_wish(coverage->control, address) = is_wanted(state);
    }
    *known = state;
}

void coverage_note_sample(struct coverage *coverage, uint64_t address)
{
    if (state_of(coverage, address) == PIECE_NEW)
        set_state(coverage, address, PIECE_WANTED);
}

void coverage_note_window(struct coverage *coverage, uint64_t address)
{
    enum piece_state state = state_of(coverage, address);
    if (is_wanted(state))
        set_state(coverage, address, state + 1);
}

void coverage_note_covered(struct coverage *coverage, struct address_range code)
{
    for (uint64_t at = code.start - code.start % WISH_BYTES; at < code.end; at += WISH_BYTES)
        set_state(coverage, at, PIECE_DONE);
}

void coverage_free(struct coverage *coverage)
{
    size_t cursor = 0;
    for (const struct pair_entry *piece; (piece = pair_map_next(&coverage->pieces, &cursor));)
        if (is_wanted((enum piece_state)piece->value))
            *burst_wish(coverage->control, piece->first * WISH_BYTES) = false;
    pair_map_free(&coverage->pieces);
    coverage->wishes = 0;
}
