/* How much the application allocated between collections, from the heap's sizes. */
#pragma once

#include "features/jvm/statistics/jvm.h"

struct allocation {
    uint64_t start;
    uint64_t end;
    uint64_t bytes;
};

struct allocations {
    ARRAY_FIELDS(struct allocation);
};

/* Also fills in the JVM's row. Empty if the log does not tell. The caller frees `items`. */
struct allocations jvm_find_allocations(struct jvm *jvm);

/* In MiB per second times GC_FIXED_ONE, over the known part of the time; NO_VALUE if none is. */
uint64_t allocation_rate(const struct allocations *allocations, uint64_t from, uint64_t until);
