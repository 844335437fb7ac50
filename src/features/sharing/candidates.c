#include "features/sharing/candidates.h"

#include "features/sharing/pieces.h"
#include "team/mailbox.h"

/* A line's tally is one byte: its accesses up to a limit, and a bit that says that one wrote. */
enum { MOST_TALLIED = 0x7f, TALLY_WRITTEN = 0x80, GROUP_LINES = 1 << GROUP_BITS };

/* A row for a group of lines. Its masks have the lines for which one thread contends, those for
 * which two do, and those that a contender writes. */
enum { ROW_PROCESS, ROW_GROUP, ROW_RANK, ROW_ONCE, ROW_TWICE, ROW_WRITTEN, ROW_WIDTH };

enum { ANSWER_PROCESS, ANSWER_GROUP, ANSWER_MASK, ANSWER_WIDTH };

void candidates_open(struct candidates *candidates, const struct scan_context *context,
                     uint64_t minimum)
{
    candidates->context = context;
    candidates->minimum = minimum;
    candidates->line_bits = log2_exact(context->settings->line_size);
    candidates->tallies.width = GROUP_LINES / sizeof(uint64_t);
    candidates->groups = table_of_width(ROW_WIDTH);
    candidates->latest.first = NO_VALUE;
}

void candidates_close(struct candidates *candidates)
{
    line_groups_clear(&candidates->tallies);
    table_free(&candidates->groups);
    pair_map_free(&candidates->group_numbers);
    pair_map_free(&candidates->masks);
    pair_map_free(&candidates->processes);
}

static inline void tally_piece(void *state, enum access_kind kind, struct line_piece piece,
                               uint64_t accesses, bool is_hot)
{
    (void)is_hot;
    struct candidates *candidates = state;
    uint64_t line = piece.line >> candidates->line_bits;
    uint8_t *tally = (uint8_t *)line_groups_find(&candidates->tallies, line) + line % GROUP_LINES;
    uint64_t count = (*tally & MOST_TALLIED) + (kind == ACCESS_MODIFY ? 2 * accesses : accesses);
    uint64_t written = kind == ACCESS_LOAD ? *tally & TALLY_WRITTEN : TALLY_WRITTEN;
    *tally = (uint8_t)(min_u64(count, MOST_TALLIED) | written);
}

void candidates_feed(struct candidates *candidates, const struct batch *batch)
{
    const struct scan_context *context = candidates->context;
    visit_pieces((struct piece_visitor){tally_piece, candidates, context->settings->line_size},
                 context->code, batch);
}

static void join_masks(uint64_t *row, const uint64_t *other)
{
    row[ROW_TWICE] |= other[ROW_TWICE] | (row[ROW_ONCE] & other[ROW_ONCE]);
    row[ROW_ONCE] |= other[ROW_ONCE];
    row[ROW_WRITTEN] |= other[ROW_WRITTEN];
}

static void add_group(struct candidates *candidates, uint64_t group, const uint8_t *tallies,
                      uint64_t least)
{
    const struct scan_context *context = candidates->context;
    uint64_t row[ROW_WIDTH] = {context->process, group, context->team->rank};
    for (uint64_t line = 0; line < GROUP_LINES; line++) {
        uint64_t bit = (tallies[line] & MOST_TALLIED) >= least ? line_bit(line) : 0;
        row[ROW_ONCE] |= bit;
        row[ROW_WRITTEN] |= tallies[line] & TALLY_WRITTEN ? bit : 0;
    }
    if (row[ROW_ONCE] == 0)
        return;
    uint32_t number = pair_map_number(&candidates->group_numbers, context->process, group);
    if (number == candidates->groups.rows)
        table_add(&candidates->groups, row);
    else
        join_masks(table_row(&candidates->groups, number), row);
}

void candidates_end_thread(struct candidates *candidates)
{
    /* A part of a thread may contend with however few accesses. */
    uint64_t least =
        thread_is_whole(candidates->context) ? min_u64(candidates->minimum, MOST_TALLIED) : 1;
    for (struct group_cursor at = {0}; line_groups_next(&candidates->tallies, &at);)
        add_group(candidates, at.group, (const uint8_t *)at.words, max_u64(least, 1));
    line_groups_clear(&candidates->tallies);
}

static void receive_group(void *receiver, const uint64_t *row)
{
    table_add(receiver, row);
}

static struct table hand_to_owners(struct candidates *candidates)
{
    const struct team *team = candidates->context->team;
    struct table owned = table_of_width(ROW_WIDTH);
    pair_map_free(&candidates->group_numbers);
    struct mailbox mailbox = mailbox_open(team, ROW_WIDTH, receive_group, &owned);
    FOR_ROWS (const uint64_t, row, &candidates->groups)
        mailbox_post(&mailbox, team_owner(team, row[ROW_PROCESS], row[ROW_GROUP]), row);
    mailbox_close(&mailbox);
    table_free(&candidates->groups);
    return owned;
}

static void receive_answer(void *receiver, const uint64_t *answer)
{
    struct candidates *candidates = receiver;
    *pair_map_slot(&candidates->masks, answer[ANSWER_PROCESS], answer[ANSWER_GROUP]) =
        answer[ANSWER_MASK];
    *pair_map_slot(&candidates->processes, answer[ANSWER_PROCESS], 0) = 1;
}

/* Takes the rows of one group, and returns the row after them. */
static size_t answer_group(const struct table *owned, size_t first, struct mailbox *mailbox)
{
    const uint64_t *group = table_row(owned, first);
    uint64_t all[ROW_WIDTH] = {0};
    size_t end = first;
    while (end < owned->rows &&
           compare_rows(order_by_keys(ROW_RANK), group, table_row(owned, end)) == 0)
        join_masks(all, table_row(owned, end++));
    for (size_t i = first; i < end; i++) {
        const uint64_t *row = table_row(owned, i);
        uint64_t mask = all[ROW_TWICE] & all[ROW_WRITTEN] & row[ROW_ONCE];
        if (mask != 0)
            mailbox_post(mailbox, (uint32_t)row[ROW_RANK],
                         (uint64_t[]){row[ROW_PROCESS], row[ROW_GROUP], mask});
    }
    return end;
}

bool candidates_settle(struct candidates *candidates)
{
    const struct team *team = candidates->context->team;
    struct table owned = hand_to_owners(candidates);
    table_sort(&owned, order_by_keys(ROW_RANK));
    struct mailbox mailbox = mailbox_open(team, ANSWER_WIDTH, receive_answer, candidates);
    for (size_t first = 0; first < owned.rows;)
        first = answer_group(&owned, first, &mailbox);
    mailbox_close(&mailbox);
    table_free(&owned);
    return team_sum(team, candidates->masks.count) > 0;
}

uint64_t candidates_bytes(const struct candidates *candidates)
{
    return line_groups_bytes(&candidates->tallies) + table_bytes(&candidates->groups) +
           pair_map_bytes(&candidates->group_numbers) + pair_map_bytes(&candidates->masks);
}
