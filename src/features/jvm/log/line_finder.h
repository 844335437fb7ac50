/* Finds what a JVM logged within a line of text. Before it can stand the prefix of a launcher or a
 * log collector, output of the application that lacks its newline, or a line that was cut short. */
#pragma once

#include "features/jvm/log/decorations.h"

enum line_origin {
    FROM_ELSEWHERE,
    FROM_A_JVM, /* as far as its decorations tell */
    FROM_THE_COLLECTOR,
};

/* Zeroed at the start. */
struct line_finder {
    struct decorations decorations; /* of the latest line */
    size_t prefix_length;           /* likewise, once it has been searched */
    bool has_seen_collector;
    size_t usual_count; /* of the decorations on the collector's lines */
};

/* Splits the line, and tells whether that was enough. */
static inline bool line_finder_split(struct line_finder *finder, char *line, size_t length)
{
    const struct decorations *decorations = &finder->decorations;
    if (!decorations_split_alike(line, length, &finder->decorations))
        decorations_split(line, &finder->decorations);
    const char *message = decorations->message;
    return decorations->count == finder->usual_count &&
           (decorations->count > 0 || strncmp(message, "GC(", strlen("GC(")) == 0) &&
           !memchr(message, '[', (size_t)(line + length - message));
}

/* For any line. It may hold NUL bytes, and must end with one. */
enum line_origin line_finder_search(struct line_finder *finder, char *line, size_t length);
