/* The lines that start or end something: "NAME [(CAUSE)] [24M->11M(256M)] [7.965ms]".
 * Parentheses nest, so the figures are taken from the end. */
#include "features/jvm/log/parser.h"
#include "features/jvm/log/scanning.h"

struct timed_line {
    char *name;
    char *end; /* of the name, once the figures are cut off */
    uint64_t values[GC_VALUES];
    const char *cause;
    bool is_once_per_cycle; /* of a pause */
};

static char *last_word(const struct timed_line *line)
{
    char *word = line->end;
    while (word > line->name && word[-1] != ' ')
        word--;
    return word;
}

static void cut_at(struct timed_line *line, char *end)
{
    while (end > line->name && (end[-1] == ' ' || end[-1] == ':'))
        end--;
    *end = '\0';
    line->end = end;
}

static bool take_duration(struct timed_line *line)
{
    if (line->end - line->name < 3 || line->end[-1] != 's')
        return false;
    bool is_milliseconds = line->end[-2] == 'm';
    char *word = last_word(line);
    char *at = word;
    uint64_t duration;
    if (!scan_decimal(&at, is_milliseconds ? MILLISECOND : SECOND, &duration) ||
        at != line->end - 1 - is_milliseconds)
        return false;
    line->values[TIMED_DURATION] = duration;
    cut_at(line, word);
    return true;
}

/* "24M->11M(256M)" or "222M(87%)->58M(23%)". */
static bool take_sizes(struct timed_line *line)
{
    char *word = last_word(line);
    char *at = word;
    uint64_t before;
    if (!scan_size(&at, &before) || !(at = strchr(at, '>')))
        return false;
    at++;
    if (!scan_size(&at, &line->values[TIMED_AFTER]) || *at++ != '(' || line->end[-1] != ')')
        return false;
    scan_size(&at, &line->values[TIMED_CAPACITY]);
    line->values[TIMED_BEFORE] = before;
    cut_at(line, word);
    return true;
}

/* The opening of the parentheses that end the name, or NULL. */
static char *last_group(const struct timed_line *line)
{
    size_t depth = 0;
    for (char *at = line->end; at > line->name && (depth > 0 || at[-1] == ')'); at--) {
        depth += at[-1] == ')';
        if (at[-1] == '(' && --depth == 0)
            return at - 1;
    }
    return NULL;
}

static const char *take_group(struct timed_line *line)
{
    char *group = last_group(line);
    if (!group || group == line->name || group[-1] != ' ')
        return NULL;
    line->end[-1] = '\0';
    cut_at(line, group);
    return group + 1;
}

/* Collections of different names can overlap, but those of one name follow each other. */
static void check_order(struct gc_parser *parser, uint64_t name)
{
    uint64_t *latest = pair_map_slot(&parser->latest_cycles, name, 0);
    parser->is_mixed |= parser->cycle < *latest;
    *latest = parser->cycle + 1;
}

static bool add(struct gc_parser *parser, enum gc_event_kind kind, const struct timed_line *line)
{
    struct gc_event event = gc_event_begin(parser, kind, line->name);
    memcpy(event.values, line->values, sizeof event.values);
    if (line->cause)
        event.values[TIMED_CAUSE] = parser->sink.name(parser->sink.context, line->cause);
    if (kind == GC_CYCLE || (kind == GC_PAUSE && line->is_once_per_cycle))
        check_order(parser, event.name);
    return gc_event_add(parser, &event);
}

static void recognise_collector(struct gc_parser *parser, const char *collector)
{
    if (!parser->collector)
        parser->collector = collector;
    else if (parser->has_banner && parser->cycle != NO_VALUE)
        parser->is_mixed |= !text_equal(parser->collector, collector);
}

/* ZGC's subphases end with the name of their thread. */
static bool take_zgc_thread(struct timed_line *line)
{
    const char *group = last_group(line);
    bool is_thread = group && (group[1] == 'Z' || group[1] == 'X' || strchr(group, '#') ||
                               BEGINS(group, "(VM Thread"));
    return is_thread && take_group(line);
}

static bool read_pause(struct gc_parser *parser, struct timed_line *line)
{
    if (!take_duration(line))
        return true;
    const char *kind = line->name + strlen("Pause ");
    bool is_collection = take_sizes(line) &&
                         (BEGINS(kind, "Young") || BEGINS(kind, "Full") || BEGINS(kind, "Mixed") ||
                          BEGINS(kind, "Initial Mark") || BEGINS(kind, "Degenerated"));
    if (is_collection && (line->cause = take_group(line)) &&
        BEGINS(line->cause, "Evacuation Failure"))
        line->cause = take_group(line);
    if (!is_collection && take_zgc_thread(line))
        return add(parser, GC_SUBPHASE, line);

    line->is_once_per_cycle = is_collection || BEGINS(kind, "Init Mark");
    if (BEGINS(kind, "Init Mark"))
        recognise_collector(parser, SHENANDOAH_NAME);
    if (line->cause && BEGINS(line->cause, "G1 "))
        recognise_collector(parser, "G1");
    if (BEGINS(kind, "Mark Start"))
        recognise_collector(parser, ZGC_NAME);
    return add(parser, GC_PAUSE, line);
}

static bool read_concurrent(struct gc_parser *parser, struct timed_line *line)
{
    bool has_ended = take_duration(line);
    if (line->end[-1] == 'e' && text_ends_with(line->name, " Cycle")) {
        parser->marking_cycle = parser->cycle;
        return add(parser, has_ended ? GC_CYCLE : GC_CYCLE_START, line);
    }
    if (!has_ended)
        return true;

    take_sizes(line);
    /* Before JDK 17, G1 wrote "Concurrent Mark (0.5s, 0.6s)". */
    const char *group = last_group(line);
    if (group && is_digit(group[1]))
        take_group(line);
    bool is_inner = take_zgc_thread(line) || text_equal(line->name, "Concurrent Mark From Roots") ||
                    text_equal(line->name, "Concurrent Preclean");
    return add(parser, is_inner ? GC_SUBPHASE : GC_CONCURRENT, line);
}

/* A collection of ZGC, or one generation's part of it. Without figures, the line is its start. */
static bool read_collection(struct gc_parser *parser, struct timed_line *line, bool is_generation)
{
    char *word = last_word(line);
    bool is_aborted = text_equal(word, "Aborted");
    if (is_aborted) {
        line->values[TIMED_IS_ABORTED] = true;
        cut_at(line, word);
    }
    take_duration(line);
    bool has_ended = take_sizes(line) || is_aborted;
    if (is_generation) {
        /* Heading of the generation's table. */
        if (text_equal(last_word(line), "Statistics:") || is_digit(*last_word(line)))
            return true;
        return add(parser, has_ended ? GC_GENERATION : GC_GENERATION_START, line);
    }

    line->cause = take_group(line);
    if (!line->cause || !text_ends_with(line->name, " Collection"))
        return true;
    recognise_collector(parser, ZGC_NAME);
    parser->is_generational |= *line->name == 'M';
    return add(parser, has_ended ? GC_CYCLE : GC_CYCLE_START, line);
}

/* "Allocation Stall (THREAD) 28.123ms" */
static bool read_stall(struct gc_parser *parser, struct timed_line *line)
{
    enum { LONGEST_KIND = 16 };
    if (line->end == line->name || line->end[-1] != 's')
        return false;
    char *stall = *line->name == ' ' ? NULL : strstr(line->name, " Stall (");
    if (!stall || stall - line->name > LONGEST_KIND || !take_duration(line))
        return false;
    recognise_collector(parser, ZGC_NAME);
    cut_at(line, stall + strlen(" Stall"));
    return add(parser, GC_STALL, line);
}

/* "  Other: 0.2ms", "Phase 1: Mark live objects 40.592ms", and Parallel's "Marking Phase 3.1ms". */
static bool read_part_of_pause(struct gc_parser *parser, struct timed_line *line)
{
    if (line->end - line->name < 3 || line->end[-1] != 's' || line->end[-2] != 'm')
        return false;
    char *name = skip_spaces(line->name);
    bool is_part = name == line->name ? BEGINS(name, "Phase ") ||
                                            decorations_have_tags(parser->decorations, "gc,phases")
                                      : name == line->name + 2 && last_word(line)[-2] == ':';
    line->name = name;
    return is_part && !decorations_are_verbose(parser->decorations) && take_duration(line) &&
           add(parser, GC_SUBPHASE, line);
}

bool gc_read_timed(struct gc_parser *parser, char *message, char *end)
{
    struct timed_line line = {
        .values = {NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE}};
    line.name = message;
    line.end = end;
    if (parser->cycle == NO_VALUE)
        return read_stall(parser, &line);

    if (BEGINS(message, "Pause "))
        return read_pause(parser, &line);
    if (BEGINS(message, "Concurrent "))
        return read_concurrent(parser, &line);
    if (BEGINS(message, "Garbage Collection ") ||
        ((BEGINS(message, "Minor Collection ") || BEGINS(message, "Major Collection "))))
        return read_collection(parser, &line, false);
    if (parser->generation != GC_WHOLE_HEAP &&
        (BEGINS(message, "Young Generation") || BEGINS(message, "Old Generation")))
        return read_collection(parser, &line, true);
    return read_part_of_pause(parser, &line);
}
