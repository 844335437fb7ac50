/* G1's table of regions (gc+liveness=trace), and its marking statistics (gc+stats=debug). */
#include "features/jvm/log/parser.h"
#include "features/jvm/log/scanning.h"

static bool read_heap(struct gc_parser *parser, char *message)
{
    struct region_layout *layout = &parser->regions;
    const char *start = strstr(message, "0x");
    const char *size = strstr(message, "region-size:");
    if (!start || !size)
        return false;
    layout->heap_start = strtoull(start, NULL, 16);
    layout->region_size = strtoull(size + strlen("region-size:"), NULL, 10);
    struct gc_event event =
        gc_event_begin(parser, GC_REGION_TABLE, layout->is_after_cleanup ? "cleanup" : "marking");
    event.values[0] = layout->region_size;
    return layout->region_size > 0 && gc_event_add(parser, &event);
}

/* With two columns of live bytes, the fresh one is "next-live" until the cleanup swaps them. */
static bool read_titles(struct region_layout *layout, const char *message)
{
    enum { LEADING_TITLES = 2 };
    struct text_list titles = text_split(message, " ");
    size_t column = text_list_find(&titles, "live");
    if (column == titles.count)
        column = text_list_find(&titles, layout->is_after_cleanup ? "prev-live" : "next-live");
    layout->live_column = column - LEADING_TITLES;
    text_list_free(&titles);
    return true;
}

/* "OLD  0xSTART-0xEND  USED ..." */
static bool read_region(struct gc_parser *parser, char *message)
{
    const struct region_layout *layout = &parser->regions;
    char *type_end = strchrnul(message, ' ');
    char *at = skip_spaces(type_end);
    if (layout->region_size == 0 || !BEGINS(at, "0x"))
        return false;
    uint64_t start = strtoull(at, &at, 16);
    at = strchrnul(at, ' ');

    *type_end = '\0';
    struct gc_event event = gc_event_begin(parser, GC_REGION, message);
    event.values[REGION_INDEX] = (start - layout->heap_start) / layout->region_size;
    for (size_t column = 0; column <= layout->live_column; column++) {
        at = skip_spaces(at);
        if (!scan_integer(&at, &event.values[column == 0 ? REGION_USED : REGION_LIVE]))
            return false;
    }
    return layout->live_column > 0 && gc_event_add(parser, &event);
}

bool gc_read_g1_regions(struct gc_parser *parser, char *message)
{
    if (!BEGINS(message, "###"))
        return false;
    message = skip_spaces(message + strlen("###"));
    if (BEGINS(message, "PHASE ") || BEGINS(message, "SUMMARY ")) {
        parser->regions =
            (struct region_layout){.is_after_cleanup = !strstr(message, "Post-Marking")};
        return true;
    }
    if (BEGINS(message, "HEAP "))
        return read_heap(parser, message);
    return BEGINS(message, "type ") ? read_titles(&parser->regions, message)
                                    : read_region(parser, message);
}

bool gc_read_g1_marking(struct gc_parser *parser, char *message)
{
    static const char TASK[] = "Marking Stats, task = ";
    static const char CACHE[] = "Mark Stats Cache: hits ";
    if (BEGINS(message, TASK)) {
        message += strlen(TASK);
        return scan_integer(&message, &parser->marking_task);
    }
    if (!BEGINS(message, CACHE))
        return false;

    struct gc_event event = gc_event_begin(parser, GC_MARK_CACHE, NULL);
    event.cycle = parser->marking_cycle;
    event.values[MARK_CACHE_TASK] = parser->marking_task;
    message += strlen(CACHE);
    if (!scan_integer(&message, &event.values[MARK_CACHE_HITS]) || !BEGINS(message, " misses "))
        return false;
    message += strlen(" misses ");
    return scan_integer(&message, &event.values[MARK_CACHE_MISSES]) && gc_event_add(parser, &event);
}
