/* The bracketed fields before a unified log line's message, and the clock among them. */
#pragma once

#include "trace/gc_event.h"

#include <string.h>

enum { MOST_DECORATIONS = 13 };

struct decorations {
    char *fields[MOST_DECORATIONS]; /* each ends with "]" */
    size_t ends[MOST_DECORATIONS];  /* the offsets after those */
    size_t count;
    char *message;
};

void decorations_split(char *line, struct decorations *decorations);

/* Does the same faster if the fields are as wide as those of the line before, and else fails. */
static inline bool decorations_split_alike(char *line, size_t length,
                                           struct decorations *decorations)
{
    size_t count = decorations->count;
    if (count == 0 || decorations->ends[count - 1] >= length || line[0] != '[')
        return false;
    decorations->fields[0] = line + 1;
    for (size_t i = 1; i < count; i++) {
        char *opening = line + decorations->ends[i - 1];
        if (memcmp(opening - 1, "][", 2) != 0)
            return false;
        decorations->fields[i] = opening + 1;
    }
    decorations->message = line + decorations->ends[count - 1] + 1;
    return memcmp(decorations->message - 2, "] ", 2) == 0;
}

bool decorations_have_tags(const struct decorations *decorations, const char *tags);
bool decorations_have_gc_tag(const struct decorations *decorations);

/* Whether the level is debug or trace. */
bool decorations_are_verbose(const struct decorations *decorations);

/* NO_VALUE if the line has none. */
uint64_t decorations_pid(const struct decorations *decorations);
uint64_t decorations_wall_time(const struct decorations *decorations);

bool decoration_is_clock_or_level(char *field);

/* The index of the hostname, and of the first bare number; `count` if the line has none. */
size_t decorations_find_host(const struct decorations *decorations);
size_t decorations_find_number(const struct decorations *decorations);

/* Empty if the line has none. The caller frees. */
char *decorations_host(const struct decorations *decorations);

enum clock_kind {
    CLOCK_NONE,
    CLOCK_DATE,
    CLOCK_WALL_MILLIS,
    CLOCK_MILLIS,
    CLOCK_SECONDS,
    CLOCK_NANOS
};

struct log_clock {
    enum clock_kind kind;
    size_t field;
    uint64_t origin; /* the reading at which the JVM started, or else the log */
};

/* Takes the finest clock that the line has. */
struct log_clock log_clock_choose(const struct decorations *decorations);

/* In nanoseconds; NO_VALUE if the line lacks the clock. */
uint64_t log_clock_read(const struct log_clock *clock, const struct decorations *decorations);
