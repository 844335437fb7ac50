/* Tells apart the JVMs that write to one file. The decorators hostname and pid settle it. Two more
 * things may: the first word of a prefix, such as a launcher's label, and a lone number among the
 * decorations. But they could be a time and a thread's id, so they count only as long as each
 * value has been seen on a banner. */
#pragma once

#include "base/pair_map.h"
#include "features/jvm/log/line_finder.h"

/* The most telling comes first. */
enum author_mark { MARK_LABEL, MARK_NUMBER, MARK_HOST_AND_PID, MARK_COUNT };

struct author_marks {
    const char *label; /* not terminated */
    size_t label_length;
    uint64_t hashes[MARK_COUNT]; /* 0 for one that is absent */
};

/* Zeroed at the start. The caller numbers the JVMs, and frees `numbers`. */
struct gc_authors {
    struct pair_map numbers; /* by a mark's hash and that of host and pid: a number + 1 */
    bool is_useless[MARK_COUNT];

    /* The decorations that marked the latest line. */
    size_t first_field;
    size_t length;
    char text[128];
};

/* For a line with the usual decorations and no prefix. */
static inline bool gc_author_is_unchanged(const struct gc_authors *authors,
                                          const struct decorations *decorations)
{
    if (authors->length == 0)
        return true;
    if (authors->length > sizeof authors->text || authors->first_field >= decorations->count)
        return false;
    const char *field = decorations->fields[authors->first_field];
    return authors->length <= (size_t)(decorations->message - field) &&
           memcmp(field, authors->text, authors->length) == 0;
}

/* Of the line that has just been searched. */
struct author_marks gc_authors_read_marks(struct gc_authors *authors,
                                          const struct line_finder *finder, const char *line);

/* The latest JVM that is known by this mark, or NO_VALUE. */
uint64_t gc_authors_find(const struct gc_authors *authors, const struct author_marks *marks,
                         enum author_mark mark);

/* Makes the JVM the one that is known by `first` and by the less telling marks. */
void gc_authors_add(struct gc_authors *authors, const struct author_marks *marks,
                    enum author_mark first, uint64_t jvm);
