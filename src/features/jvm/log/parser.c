#include "features/jvm/log/parser.h"

#include "features/jvm/log/scanning.h"

const char *gc_banner_collector(const char *message)
{
    static const char *const banners[][2] = {
        {"Using The Z Garbage Collector", ZGC_NAME},
        {"Using G1", "G1"},
        {"Using Serial", "Serial"},
        {"Using Parallel", "Parallel"},
        {"Using Shenandoah", SHENANDOAH_NAME},
        {"Using Concurrent Mark Sweep", "CMS"},
        {"Using Epsilon", "Epsilon"},
    };
    for (size_t i = 0; BEGINS(message, "Using ") && i < COUNT_OF(banners); i++) {
        size_t length = strlen(banners[i][0]);
        if (strncmp(message, banners[i][0], length) == 0 &&
            !message[length + strspn(message + length, " \t")])
            return banners[i][1];
    }
    return NULL;
}

uint64_t gc_take_cycle(char **message)
{
    char *at = *message;
    uint64_t cycle;
    if (at[0] != 'G' || at[1] != 'C' || at[2] != '(')
        return NO_VALUE;
    at += strlen("GC(");
    if (!scan_integer(&at, &cycle) || *at != ')')
        return NO_VALUE;
    *message = at + 1 + (at[1] == ' ');
    return cycle;
}

static enum gc_generation take_generation(char **message)
{
    static const char letters[] = " yYO";
    const char *at = *message;
    const char *letter = at[0] && at[1] == ':' ? strchr(letters + 1, at[0]) : NULL;
    if (!letter)
        return GC_WHOLE_HEAP;
    *message += 2 + (at[2] == ' ');
    return (enum gc_generation)(letter - letters);
}

static void read_clock(struct gc_parser *parser)
{
    if (!parser->has_started) {
        parser->has_started = true;
        parser->clock = log_clock_choose(parser->decorations);
        parser->first_time = parser->time = log_clock_read(&parser->clock, parser->decorations);
    }
    uint64_t time = log_clock_read(&parser->clock, parser->decorations);
    if (time != NO_VALUE)
        parser->time = time;
}

struct gc_event gc_event_begin(struct gc_parser *parser, enum gc_event_kind kind, const char *name)
{
    read_clock(parser);
    return (struct gc_event){
        .time = parser->time,
        .cycle = parser->cycle,
        .kind = kind | (uint64_t)parser->generation << 8,
        .name = name ? parser->sink.name(parser->sink.context, name) : NO_VALUE,
        .values = {NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE},
    };
}

bool gc_event_add(struct gc_parser *parser, const struct gc_event *event)
{
    parser->sink.add(parser->sink.context, event);
    parser->events++;
    return true;
}

/* At the start of each file, the first id tells whether collections are missing before it. */
static void note_cycle(struct gc_parser *parser)
{
    if (parser->may_have_gap && parser->cycle > parser->next_cycle) {
        read_clock(parser);
        parser->has_gap = true;
        parser->unbroken_since = parser->time;
    }
    parser->may_have_gap = false;
    parser->next_cycle = max_u64(parser->next_cycle, parser->cycle + 1);
}

void gc_parser_read(struct gc_parser *parser, const struct decorations *decorations, char *end,
                    bool is_cut)
{
    parser->decorations = decorations;
    char *message = decorations->message;
    while (end > message && (end[-1] == ' ' || end[-1] == '\t'))
        *--end = '\0';
    parser->cycle = gc_take_cycle(&message);
    parser->generation = parser->cycle == NO_VALUE ? GC_WHOLE_HEAP : take_generation(&message);
    parser->is_generational |= parser->generation != GC_WHOLE_HEAP;
    if (parser->cycle != NO_VALUE)
        note_cycle(parser);
    if (!parser->has_started && decorations_have_gc_tag(parser->decorations))
        read_clock(parser);

    /* A line that is cut short is of use only if it ends like a whole one. */
    if (gc_read_timed(parser, message, end) || (is_cut && !BEGINS(message, "=====")))
        return;
    message = skip_spaces(message);
    if (*message == '#') {
        gc_read_g1_regions(parser, message);
    } else if (parser->cycle != NO_VALUE) {
        gc_read_zgc_figures(parser, message);
    } else if (gc_banner_collector(message)) {
        read_clock(parser);
        parser->collector = gc_banner_collector(message);
        parser->has_banner = true;
    } else if (parser->has_banner && text_equal(message, "Heap")) {
        read_clock(parser);
        parser->has_exited = true;
    } else if (!gc_read_zgc_table(parser, message)) {
        gc_read_g1_marking(parser, message);
    }
}

void gc_parser_finish(struct gc_parser *parser)
{
    static const struct decorations none = {0};
    parser->decorations = &none;
    parser->cycle = NO_VALUE;
    parser->generation = GC_WHOLE_HEAP;
    gc_add_zgc_table(parser);
    pair_map_free(&parser->latest_cycles);
    free(parser->table.items);
    free(parser->whole_table.items);
    /* A JVM that is seen from start to exit may never have collected. */
    if (parser->events == 0 && !parser->has_exited)
        return;

    struct gc_event event =
        gc_event_begin(parser, GC_LOG, parser->collector ? parser->collector : "");
    event.values[LOG_FIRST_TIME] =
        parser->has_banner && parser->clock.kind != CLOCK_NONE ? 0 : parser->first_time;
    if (!parser->has_banner && parser->first_time == 0)
        event.values[LOG_STARTS_LATE] = true;
    event.values[LOG_IS_GENERATIONAL] = parser->is_generational;
    if (parser->clock.kind != CLOCK_NONE)
        event.values[LOG_RESOLUTION] = parser->clock.kind == CLOCK_NANOS ? 1 : MILLISECOND;
    if (parser->has_gap || (!parser->has_banner && parser->next_cycle == 0))
        event.values[LOG_UNBROKEN_SINCE] =
            parser->clock.kind == CLOCK_NONE ? 0
                                             : max_u64(parser->unbroken_since, parser->first_time);
    gc_event_add(parser, &event);
}
