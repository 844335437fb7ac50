/* ZGC's figures for each collection, and its table of statistics. */
#include "features/jvm/log/parser.h"
#include "features/jvm/log/scanning.h"

static char *closing_of(char *at)
{
    while (*at && *at != ')')
        at++;
    return *at ? at : NULL;
}

/* Cells are "222M (87%)" or "-". Six describe the heap, and four one generation. */
static bool read_heap_row(struct gc_parser *parser, const char *name, char *at)
{
    uint64_t cells[GC_VALUES] = {NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE};
    size_t count = 0;
    for (at = skip_spaces(at); *at && count < GC_VALUES; at = skip_spaces(at + 1), count++)
        if (*at != '-' && !(scan_size(&at, &cells[count]) && (at = closing_of(at))))
            return false;
    if (*at || (count != GC_VALUES && count != AT_HIGH))
        return false;
    struct gc_event event =
        gc_event_begin(parser, count == GC_VALUES ? GC_HEAP_ROW : GC_GENERATION_ROW, name);
    memcpy(event.values, cells, sizeof cells);
    return gc_event_add(parser, &event);
}

/* The numbers in the text, in order, but not those in parentheses. */
static size_t scan_numbers(char *at, uint64_t one, uint64_t *numbers, size_t limit)
{
    size_t count = 0;
    while (*at && count < limit) {
        if (*at == '(')
            at = strchrnul(at, ')');
        else if (scan_decimal(&at, one, &numbers[count]))
            count++;
        else
            at++;
    }
    return count;
}

static bool read_numbers(struct gc_parser *parser, enum gc_event_kind kind, char *at, size_t count)
{
    struct gc_event event = gc_event_begin(parser, kind, NULL);
    return scan_numbers(at, kind == GC_LOAD ? GC_FIXED_ONE : 1, event.values, count) == count &&
           gc_event_add(parser, &event);
}

/* Early versions give the dropped references in place of the discovered ones. */
static bool read_references(struct gc_parser *parser, char *name, char *at)
{
    uint64_t numbers[3];
    bool gives_dropped = strstr(at, "dropped");
    if (scan_numbers(at, 1, numbers, COUNT_OF(numbers)) != COUNT_OF(numbers))
        return false;
    *strchrnul(name, ' ') = '\0';
    struct gc_event event = gc_event_begin(parser, GC_REFERENCES, name);
    event.values[REFERENCES_ENCOUNTERED] = numbers[0];
    event.values[REFERENCES_DISCOVERED] = gives_dropped ? numbers[1] + numbers[2] : numbers[1];
    event.values[REFERENCES_ENQUEUED] = numbers[2];
    event.values[REFERENCES_DROPPED] =
        gives_dropped ? numbers[1] : numbers[1] - min_u64(numbers[1], numbers[2]);
    return gc_event_add(parser, &event);
}

/* One generation:  "Small Pages: 10 / 20M, Empty: 0M, Relocated: 1M, In-Place: 0"
 * Generational:    "Small Pages: CANDIDATES SELECTED IN-PLACE SIZE EMPTY RELOCATED"
 * JDK 11:          "Relocation: Successful, 5M relocated" */
static bool read_relocation(struct gc_parser *parser, char *at)
{
    enum { MEBIBYTE_BITS = 20 };
    uint64_t numbers[GC_VALUES];
    size_t count = scan_numbers(at, 1, numbers, COUNT_OF(numbers));
    struct gc_event event = gc_event_begin(parser, GC_RELOCATION, NULL);
    if (count == 1) {
        event.values[RELOCATION_MOVED] = numbers[0] << MEBIBYTE_BITS;
    } else if (count == GC_VALUES || (count == 5 && !strchr(at, '('))) {
        size_t empty = count == GC_VALUES ? 4 : 2;
        event.values[RELOCATION_EMPTY] = numbers[empty] << MEBIBYTE_BITS;
        event.values[RELOCATION_MOVED] = numbers[empty + 1] << MEBIBYTE_BITS;
        event.values[RELOCATION_IN_PLACE] = numbers[count == GC_VALUES ? 2 : 4];
    } else {
        return false;
    }
    return gc_event_add(parser, &event);
}

enum figure {
    FIGURE_HEAP,
    FIGURE_LOAD,
    FIGURE_MARK,
    FIGURE_NMETHODS,
    FIGURE_REFERENCES,
    FIGURE_RELOCATION
};

#define LABEL(text, figure) \
    { \
        text, sizeof(text) - 1, figure \
    }

static const struct {
    const char *text;
    size_t length;
    enum figure figure;
} labels[] = {
    LABEL("Capacity", FIGURE_HEAP),
    LABEL("Reserve", FIGURE_HEAP),
    LABEL("Free", FIGURE_HEAP),
    LABEL("Used", FIGURE_HEAP),
    LABEL("Live", FIGURE_HEAP),
    LABEL("Allocated", FIGURE_HEAP),
    LABEL("Garbage", FIGURE_HEAP),
    LABEL("Reclaimed", FIGURE_HEAP),
    LABEL("Promoted", FIGURE_HEAP),
    LABEL("Compacted", FIGURE_HEAP),
    LABEL("Load", FIGURE_LOAD),
    LABEL("Mark", FIGURE_MARK),
    LABEL("NMethods", FIGURE_NMETHODS),
    LABEL("Soft", FIGURE_REFERENCES),
    LABEL("Weak", FIGURE_REFERENCES),
    LABEL("Final", FIGURE_REFERENCES),
    LABEL("Phantom", FIGURE_REFERENCES),
    LABEL("Soft References", FIGURE_REFERENCES),
    LABEL("Weak References", FIGURE_REFERENCES),
    LABEL("Final References", FIGURE_REFERENCES),
    LABEL("Phantom References", FIGURE_REFERENCES),
    LABEL("Small Pages", FIGURE_RELOCATION),
    LABEL("Medium Pages", FIGURE_RELOCATION),
    LABEL("Large Pages", FIGURE_RELOCATION),
    LABEL("Relocation", FIGURE_RELOCATION),
};

bool gc_read_zgc_figures(struct gc_parser *parser, char *message)
{
    char *colon =
        !parser->collector || *parser->collector == *ZGC_NAME ? strchr(message, ':') : NULL;
    if (!colon)
        return false;
    size_t length = (size_t)(colon - message);
    size_t known = 0;
    while (known < COUNT_OF(labels) &&
           (labels[known].length != length || *labels[known].text != *message ||
            memcmp(labels[known].text, message, length) != 0))
        known++;
    if (known == COUNT_OF(labels))
        return false;

    *colon++ = '\0';
    switch (labels[known].figure) {
    case FIGURE_HEAP:
        return read_heap_row(parser, message, colon);
    case FIGURE_LOAD:
        return read_numbers(parser, GC_LOAD, colon, 3);
    case FIGURE_MARK:
        return read_numbers(parser, GC_MARKING, colon, 5);
    case FIGURE_NMETHODS:
        return read_numbers(parser, GC_NMETHODS, colon, 2);
    case FIGURE_REFERENCES:
        return read_references(parser, message, colon);
    default:
        return read_relocation(parser, colon);
    }
}

/* A table is printed every ten seconds, and only the last is of use. So rows are kept as text. */
bool gc_read_zgc_table(struct gc_parser *parser, char *message)
{
    enum { LARGEST_TABLE = 1 << 20 };
    if (BEGINS(message, "=== Garbage Collection Statistics")) {
        parser->collector = ZGC_NAME;
        parser->is_in_table = true;
        struct gc_event start = gc_event_begin(parser, GC_TABLE, NULL);
        parser->table.count = 0;
        buffer_append(&parser->table, &start, sizeof start);
    } else if (parser->is_in_table && BEGINS(message, "=====")) {
        struct buffer finished = parser->table;
        parser->table = parser->whole_table;
        parser->whole_table = finished;
        parser->is_in_table = false;
        gc_event_add(parser, (const void *)finished.items);
    } else if (parser->is_in_table && parser->table.count < LARGEST_TABLE) {
        buffer_append(&parser->table, message, strlen(message) + 1);
    }
    return parser->is_in_table;
}

/* "Group: Name   AVG / MAX   AVG / MAX   AVG / MAX   AVG / MAX   UNIT" */
static void add_table_row(struct gc_parser *parser, char *row)
{
    char *numbers = strstr(row, " / ");
    if (!numbers || !strstr(row, ": ") || strstr(row, ": ") > numbers)
        return;
    while (numbers > row && numbers[-1] != ' ')
        numbers--;
    uint64_t values[2 * WINDOW_COUNT];
    if (numbers == row ||
        scan_numbers(numbers, GC_FIXED_ONE, values, COUNT_OF(values)) != COUNT_OF(values))
        return;
    const char *unit = strrchr(numbers, ' ') + 1;
    numbers[-1] = '\0';
    parser->is_generational |= BEGINS(row, "Young ");

    for (size_t side = 0; side < 2; side++) {
        struct gc_event event =
            gc_event_begin(parser, side ? GC_TABLE_MAXIMA : GC_TABLE_AVERAGES, text_trim(row));
        for (size_t window = 0; window < WINDOW_COUNT; window++)
            event.values[window] = values[2 * window + side];
        event.values[TABLE_UNIT] = parser->sink.name(parser->sink.context, unit);
        gc_event_add(parser, &event);
    }
}

void gc_add_zgc_table(struct gc_parser *parser)
{
    const struct buffer *table = &parser->whole_table;
    for (size_t at = sizeof(struct gc_event); at < table->count;) {
        char *row = (char *)table->items + at;
        at += strlen(row) + 1;
        add_table_row(parser, row);
    }
}
