/* The ranks of one job, and the messages between them.
 *
 * Code above this header never sees MPI. A team of one needs no transport, so unit tests and runs
 * without a launcher never start it. "Collective" functions must be called by every rank, in the
 * same order. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum team_operation { TEAM_SUM, TEAM_MIN, TEAM_MAX };

struct transport {
    void (*combine)(uint64_t *values, size_t count, enum team_operation operation);
    void (*broadcast)(void *bytes, size_t size, uint32_t root);
    /* Returns only once the receiver has asked, so that messages never pile up. */
    void (*send)(const void *bytes, size_t size, uint32_t to);
    void (*receive)(void *bytes, size_t size, uint32_t from);
    /* Appends to `incoming`, in rank order, what each rank has for this one. */
    void (*exchange)(const struct buffer *outgoing, struct buffer *incoming);
    void (*gather_all)(const struct buffer *mine, struct buffer *all);
    /* One sum at a time can run in the background, in place. */
    void (*start_sum)(uint64_t *values, size_t count);
    bool (*finish_sum)(bool wait);
    uint64_t (*bytes_sent)(void); /* so far; what many ranks receive counts once */
};

struct team {
    uint32_t rank;
    uint32_t size;
    uint32_t ranks_on_node;
    const struct transport *transport;
};

#define TEAM_OF_ONE ((struct team){.rank = 0, .size = 1, .ranks_on_node = 1})

static inline bool team_is_root(const struct team *team)
{
    return team->rank == 0;
}

/* Collective. Whether every rank is free of errors. If not, all get the lowest failing rank's. */
bool team_agree(const struct team *team, struct error *error);

/* Collective. Every rank gets the results, in place. */
void team_combine(const struct team *team, uint64_t *values, size_t count,
                  enum team_operation operation);
uint64_t team_sum(const struct team *team, uint64_t value);

/* Collective. Replaces the buffer with rank 0's. */
void team_broadcast(const struct team *team, struct buffer *buffer);

/* Collective. Replaces an allocated text, which may be NULL on the other ranks, with rank 0's. */
void team_broadcast_text(const struct team *team, char **text);

/* Collective. Replaces the buffer with all ranks' buffers joined in rank order. */
void team_gather_all(const struct team *team, struct buffer *buffer);

/* Between two different ranks. Receiving replaces the buffer's content. */
void team_send(const struct team *team, uint32_t to, const void *bytes, size_t size);
void team_receive(const struct team *team, uint32_t from, struct buffer *buffer);

/* Collective. Merges every rank's state into rank 0's along a tree. A state only takes in those of
 * the ranks that follow it, in their order. */
void team_fold(const struct team *team, void *state, void (*pack)(void *state, struct buffer *),
               void (*merge)(void *state, struct unpacker *));

/* The rank that owns a key. */
uint32_t team_owner(const struct team *team, uint64_t first, uint64_t second);

/* Collective. Starts MPI only if there are other ranks: alone, its start-up outlasts many whole
 * jobs. */
struct team mpi_team_join(void);
void mpi_team_leave(void);
