/* The collections that have started and not yet ended. Several can overlap. */
#pragma once

#include "features/jvm/statistics/jvm.h"

enum { MOST_OPEN_CYCLES = 8 };

/* A zeroed set is empty. When it is full, the oldest is forgotten. */
struct open_cycles {
    const struct gc_event *starts[MOST_OPEN_CYCLES];
    size_t next;
};

static inline void open_cycles_add(struct open_cycles *open, const struct gc_event *start)
{
    open->starts[open->next++ % MOST_OPEN_CYCLES] = start;
}

/* The latest start of this kind in the event's collection and, for a generation, of its own. */
static inline const struct gc_event *open_cycles_find(const struct open_cycles *open,
                                                      enum gc_event_kind kind,
                                                      const struct gc_event *event)
{
    for (size_t age = 1; age <= MOST_OPEN_CYCLES && age <= open->next; age++) {
        const struct gc_event *start = open->starts[(open->next - age) % MOST_OPEN_CYCLES];
        if (start->cycle == event->cycle && gc_kind(start) == kind &&
            (kind == GC_CYCLE_START || gc_generation(start) == gc_generation(event)))
            return start;
    }
    return NULL;
}

/* What the line says, unless the clock knows better. NO_VALUE if neither knows. */
static inline uint64_t cycle_duration(const struct jvm *jvm, const struct gc_event *start,
                                      const struct gc_event *end)
{
    uint64_t printed = end->values[TIMED_DURATION];
    bool has_stamps = start && jvm->has_clock && end->time >= start->time;
    return has_stamps && (printed == NO_VALUE || (jvm->is_zgc && jvm->has_fine_clock))
               ? end->time - start->time
               : printed;
}
