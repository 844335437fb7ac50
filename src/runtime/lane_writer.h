/* The writing end of a lane. */
#pragma once

#include "base/number.h"
#include "runtime/channel.h"
#include "runtime/records.h"

/* For a deadline: as long as the recorder lives, and not at all. */
#define WAIT_FOREVER UINT64_MAX
#define NO_WAIT UINT64_C(0)

/* A recorder that is stuck, as in a slow write, must not hold up the program outside bursts. */
static inline uint64_t shortly_after_burst(const struct channel *channel)
{
    return saturating_add(channel->burst.deadline, 50 * MILLISECOND);
}

struct lane_writer {
    struct channel *channel;
    struct lane *lane; /* NULL unless it is open */
    uint64_t *words;
    uint32_t position; /* the recorder sees what lies before it once that is published */
};

/* Maps a part of the channel's file. It keeps no descriptor, which the program could trip over. */
void *channel_map(const char *path, uint64_t offset, size_t size);

bool channel_is_abandoned(const struct channel *channel);

/* `owner` has the lane's process, pid and tid. False if no lane can be had. */
bool lane_open(struct lane_writer *writer, struct channel *channel, const char *path,
               const struct lane *owner);
void lane_close(struct lane_writer *writer);

/* For a forked child, which must leave its parent's lane as it is. */
void lane_forget(struct lane_writer *writer);

static inline uint64_t *lane_cursor(const struct lane_writer *writer)
{
    return writer->words + writer->position % LANE_WORDS;
}

/* Makes room for so many words in a row at the cursor. False if there is none by the deadline. */
bool lane_reserve(struct lane_writer *writer, size_t words, uint64_t deadline);

/* Adds a record. Returns its content, for the caller to fill, or NULL if there is no room. */
void *lane_add(struct lane_writer *writer, enum record_kind kind, size_t bytes, uint64_t deadline);
/* These wait until shortly after the burst. */
void lane_add_sign(struct lane_writer *writer, enum record_kind kind);
void lane_add_word(struct lane_writer *writer, enum record_kind kind, uint64_t word);

void lane_publish(struct lane_writer *writer);
