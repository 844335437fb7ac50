#include "team/mailbox.h"

#include "base/number.h"

/* Rows come in bursts for one owner, such as a page of cells. A round for each would be slow. */
enum { ROUND_BYTES = 2 << 20, LEAST_BYTES_PER_OWNER = 48 << 10 };

/* All senders may choose the same owner, so they share its room. */
static size_t bytes_per_owner(uint64_t senders)
{
    return max_u64(ROUND_BYTES / max_u64(senders, 1), LEAST_BYTES_PER_OWNER);
}

struct mailbox mailbox_open(const struct team *team, size_t width, mailbox_delivery *deliver,
                            void *receiver)
{
    return (struct mailbox){
        .team = team,
        .width = width,
        .deliver = deliver,
        .receiver = receiver,
        .bytes_per_owner = bytes_per_owner(team->size),
        .outgoing = allocate(team->size, sizeof(struct buffer)),
    };
}

/* Returns whether any rank has more to post. */
static bool run_round(struct mailbox *mailbox, bool more_to_post)
{
    const struct team *team = mailbox->team;
    mailbox->incoming.count = 0;
    team->transport->exchange(mailbox->outgoing, &mailbox->incoming);
    for (uint32_t rank = 0; rank < team->size; rank++) {
        free(mailbox->outgoing[rank].items);
        mailbox->outgoing[rank] = (struct buffer){0};
    }
    mailbox->posted = 0;

    const uint64_t *cells = (const void *)mailbox->incoming.items;
    for (size_t at = 0; at < mailbox->incoming.count / sizeof *cells; at += mailbox->width)
        mailbox->deliver(mailbox->receiver, cells + at);
    uint64_t senders = team_sum(team, more_to_post);
    mailbox->bytes_per_owner = bytes_per_owner(senders);
    return senders > 0;
}

void mailbox_post(struct mailbox *mailbox, uint32_t owner, const uint64_t *row)
{
    if (owner == mailbox->team->rank) {
        mailbox->deliver(mailbox->receiver, row);
        return;
    }
    buffer_append(&mailbox->outgoing[owner], row, mailbox->width * sizeof *row);
    mailbox->posted += mailbox->width * sizeof *row;
    if (mailbox->posted >= ROUND_BYTES ||
        mailbox->outgoing[owner].count >= mailbox->bytes_per_owner)
        run_round(mailbox, true);
}

void mailbox_close(struct mailbox *mailbox)
{
    for (bool open = mailbox->team->size > 1; open;)
        open = run_round(mailbox, false);
    free(mailbox->outgoing);
    free(mailbox->incoming.items);
}
