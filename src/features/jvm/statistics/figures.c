/* ZGC's figures for each collection: the heap, references, load, marking and relocation. */
#include "features/jvm/statistics/jvm.h"

#include <string.h>

enum {
    FIGURE_CYCLE = 1,
    FIGURE_GENERATION,
    FIGURE_LOAD,
    FIGURE_MARKING = FIGURE_LOAD + 3,
    FIGURE_NMETHODS = FIGURE_MARKING + 5,
    FIGURE_RELOCATION = FIGURE_NMETHODS + 2
};

struct figure_lister {
    struct jvm *jvm;
    size_t rows[GC_GENERATION_COUNT]; /* the latest of each generation, plus 1 */
};

/* One id can hold two young collections, each of which starts its figures with the load. */
static uint64_t *row_for(struct figure_lister *lister, const struct gc_event *event)
{
    const struct table *table = &lister->jvm->out->tables[OF_CYCLE_FIGURES];
    size_t *latest = &lister->rows[gc_generation(event)];
    if (*latest == 0 || gc_kind(event) == GC_LOAD ||
        table_row(table, *latest - 1)[FIGURE_CYCLE] != event->cycle) {
        uint64_t *row = jvm_add_row(lister->jvm, OF_CYCLE_FIGURES);
        row[FIGURE_CYCLE] = event->cycle;
        row[FIGURE_GENERATION] = gc_generation(event);
        *latest = table->rows;
    }
    return table_row(table, *latest - 1);
}

/* Adding, because relocation has a line for each size of page. */
static void add_figures(uint64_t *cells, const struct gc_event *event, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (event->values[i] != NO_VALUE)
            cells[i] = (cells[i] == NO_VALUE ? 0 : cells[i]) + event->values[i];
}

static void add_heap_row(struct jvm *jvm, const struct gc_event *event)
{
    uint64_t name = jvm_name_text(jvm, event->name);
    uint64_t *cell = jvm_add_row(jvm, OF_HEAP) + 1;
    *cell++ = event->cycle;
    *cell++ = gc_generation(event);
    *cell++ = gc_kind(event) == GC_GENERATION_ROW;
    *cell++ = name;
    memcpy(cell, event->values, sizeof event->values);
}

void jvm_list_figures(struct jvm *jvm)
{
    struct figure_lister lister = {.jvm = jvm};
    jvm_expect_rows(jvm, OF_HEAP, EVENT_BIT(GC_HEAP_ROW) | EVENT_BIT(GC_GENERATION_ROW));
    jvm_expect_rows(jvm, OF_REFERENCES, EVENT_BIT(GC_REFERENCES));
    FOR_EVENTS (event, jvm, EVENTS_UP_TO(GC_REFERENCES) & ~EVENTS_UP_TO(GC_GENERATION_START)) {
        const uint64_t *values = event->values;
        switch (gc_kind(event)) {
        case GC_HEAP_ROW:
        case GC_GENERATION_ROW:
            add_heap_row(jvm, event);
            break;
        case GC_REFERENCES:
            table_add(&jvm->out->tables[OF_REFERENCES],
                      (uint64_t[]){jvm->process, event->cycle, jvm_name_text(jvm, event->name),
                                   values[0], values[1], values[2], values[3]});
            break;
        case GC_LOAD:
            add_figures(row_for(&lister, event) + FIGURE_LOAD, event, FIGURE_MARKING - FIGURE_LOAD);
            break;
        case GC_MARKING:
            add_figures(row_for(&lister, event) + FIGURE_MARKING, event,
                        FIGURE_NMETHODS - FIGURE_MARKING);
            break;
        case GC_NMETHODS:
            add_figures(row_for(&lister, event) + FIGURE_NMETHODS, event,
                        FIGURE_RELOCATION - FIGURE_NMETHODS);
            break;
        case GC_RELOCATION:
            add_figures(row_for(&lister, event) + FIGURE_RELOCATION, event,
                        RELOCATION_IN_PLACE + 1);
            break;
        default:
            break;
        }
    }
}
