/* Delivers rows of integers to the ranks that own them, in rounds of bounded size.
 *
 * The span from open to close is collective, and no other collective may fall inside it. Ranks
 * may post different numbers of rows. Deliveries can happen during any post. */
#pragma once

#include "team/team.h"

typedef void mailbox_delivery(void *receiver, const uint64_t *row);

struct mailbox {
    const struct team *team;
    size_t width;
    mailbox_delivery *deliver;
    void *receiver;
    size_t bytes_per_owner;
    size_t posted; /* bytes, since the last round */
    struct buffer *outgoing;
    struct buffer incoming;
};

struct mailbox mailbox_open(const struct team *team, size_t width, mailbox_delivery *deliver,
                            void *receiver);
void mailbox_post(struct mailbox *mailbox, uint32_t owner, const uint64_t *row);
void mailbox_close(struct mailbox *mailbox);
