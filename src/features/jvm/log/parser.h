/* Turns the lines of one JVM's unified GC log into events. Lines that it does not know are skipped.
 * Any decoration can be missing, so lines are told apart by their messages. */
#pragma once

#include "base/buffer.h"
#include "base/pair_map.h"
#include "base/text.h"
#include "features/jvm/log/decorations.h"

struct gc_sink {
    void *context;
    uint64_t (*name)(void *context, const char *text);
    void (*add)(void *context, const struct gc_event *event);
};

/* What the rows of G1's region table need from the lines above them. */
struct region_layout {
    bool is_after_cleanup;
    uint64_t heap_start;
    uint64_t region_size; /* 0 outside a table */
    size_t live_column;   /* among the numbers after the address range */
};

/* Zeroed but for its sink at the start. */
struct gc_parser {
    struct gc_sink sink;
    uint64_t events;
    const char *collector; /* NULL until it is known */
    bool has_banner;
    bool has_exited;
    bool is_generational;

    bool has_started; /* the clock is chosen */
    struct log_clock clock;
    uint64_t first_time;
    uint64_t time;
    uint64_t next_cycle; /* the highest id so far, plus 1 */
    bool may_have_gap;   /* until the next id shows whether lines are missing */
    bool has_gap;
    uint64_t unbroken_since;
    struct pair_map latest_cycles; /* by the name of a collection: its latest id + 1 */
    bool is_mixed;                 /* an id or a collector has come that cannot be this JVM's */

    /* The line that is being read. */
    const struct decorations *decorations;
    uint64_t cycle;
    enum gc_generation generation;

    bool is_in_table;
    struct buffer table;       /* the rows of ZGC's statistics table, as strings */
    struct buffer whole_table; /* those of the latest one that was finished */
    uint64_t marking_cycle;
    uint64_t marking_task;
    struct region_layout regions;
};

/* The collector that a message such as "Using G1" names, or NULL. */
const char *gc_banner_collector(const char *message);

/* Skips "GC(n) ". Returns NO_VALUE if the message has none. */
uint64_t gc_take_cycle(char **message);

/* Reads the line that the decorations describe, and may rewrite it. */
void gc_parser_read(struct gc_parser *parser, const struct decorations *decorations, char *end,
                    bool is_cut);

/* Adds the closing events, and frees what the parser holds. */
void gc_parser_finish(struct gc_parser *parser);

/* The rest is for the parser's own files. Each reader returns whether it knew the message. */

struct gc_event gc_event_begin(struct gc_parser *parser, enum gc_event_kind kind, const char *name);
bool gc_event_add(struct gc_parser *parser, const struct gc_event *event);

bool gc_read_timed(struct gc_parser *parser, char *message, char *end);
bool gc_read_zgc_figures(struct gc_parser *parser, char *message);
bool gc_read_zgc_table(struct gc_parser *parser, char *message);
void gc_add_zgc_table(struct gc_parser *parser);
bool gc_read_g1_regions(struct gc_parser *parser, char *message);
bool gc_read_g1_marking(struct gc_parser *parser, char *message);
