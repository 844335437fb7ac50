#include "features/jvm/log/line_finder.h"

#include "features/jvm/log/parser.h"
#include "features/jvm/log/scanning.h"

static void split_at(struct line_finder *finder, char *line, const char *start)
{
    finder->prefix_length = (size_t)(start - line);
    decorations_split(line + finder->prefix_length, &finder->decorations);
}

static bool is_of_collector(char *message)
{
    return gc_banner_collector(message) || gc_take_cycle(&message) != NO_VALUE ||
           BEGINS(message, "Allocation Stall (") || BEGINS(message, "Relocation Stall (");
}

/* The start of the adjacent fields that end at `end`, which is `end` itself if none do. */
static char *start_of_fields(const char *line, char *end)
{
    char *start = end;
    while (start > line && start[-1] == ']') {
        char *opening = start - 1;
        while (opening > line && opening[-1] != '[' && opening[-1] != ']')
            opening--;
        if (opening == line || opening[-1] != '[')
            break;
        start = opening - 1;
    }
    return start;
}

static enum line_origin judge(const struct line_finder *finder)
{
    const struct decorations *decorations = &finder->decorations;
    /* A lone "[gc]" could be part of any sentence. */
    bool has_tag = decorations_have_gc_tag(decorations) &&
                   (decorations->count > 1 || finder->prefix_length == 0);
    if (has_tag || is_of_collector(decorations->message))
        return FROM_THE_COLLECTOR;
    for (size_t i = 0; i < decorations->count; i++)
        if (decoration_is_clock_or_level(decorations->fields[i]))
            return FROM_A_JVM;
    return FROM_ELSEWHERE;
}

/* The application's last words can be in brackets too, as a progress bar is. */
static void drop_foreign_fields(struct line_finder *finder, char *line)
{
    const struct decorations *decorations = &finder->decorations;
    while (finder->usual_count > 0 && decorations->count > finder->usual_count &&
           !decoration_is_clock_or_level(decorations->fields[0]))
        split_at(finder, line, decorations->fields[1] - 1);
}

/* The last fields that can be a JVM's, unless earlier ones are surely the collector's. */
static enum line_origin find_decorations(struct line_finder *finder, char *line, size_t length)
{
    const char *likely = NULL;
    for (char *at = line + length; (at = memrchr(line, ']', (size_t)(at - line)));) {
        char *start = at[1] == ' ' || at[1] == '\0' ? start_of_fields(line, at + 1) : at;
        if (start >= at)
            continue;
        split_at(finder, line, start);
        enum line_origin origin = judge(finder);
        if (origin == FROM_THE_COLLECTOR)
            return origin;
        if (origin == FROM_A_JVM && !likely)
            likely = start;
        at = start;
    }
    split_at(finder, line, likely ? likely : line);
    return likely ? FROM_A_JVM : FROM_ELSEWHERE;
}

/* Without decorations, only a few messages show where they start. */
static enum line_origin find_bare_message(struct line_finder *finder, char *line, size_t length)
{
    static const char *const openings[] = {"GC(", "Using ", "Allocation Stall (",
                                           "Relocation Stall ("};
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        char *start = memmem(line, length, openings[i], strlen(openings[i]));
        if (start && is_of_collector(start)) {
            split_at(finder, line, start);
            return FROM_THE_COLLECTOR;
        }
    }
    return FROM_ELSEWHERE;
}

enum line_origin line_finder_search(struct line_finder *finder, char *line, size_t length)
{
    enum line_origin origin = find_decorations(finder, line, length);
    if (origin == FROM_ELSEWHERE && finder->usual_count == 0)
        origin = find_bare_message(finder, line, length);
    if (origin != FROM_ELSEWHERE && !gc_banner_collector(finder->decorations.message))
        drop_foreign_fields(finder, line);
    if (origin == FROM_THE_COLLECTOR) {
        finder->has_seen_collector = true;
        finder->usual_count = finder->decorations.count;
    }
    return origin;
}
