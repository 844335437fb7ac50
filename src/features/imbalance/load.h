/* How evenly threads or ranks share some work. */
#pragma once

#include <stdint.h>

struct load {
    uint64_t total;
    uint64_t members; /* threads or ranks */
    uint64_t latest_member;
    uint64_t latest;
    uint64_t busiest_member;
    uint64_t busiest;
};

/* All work of a member must come together. */
void load_add(struct load *load, uint64_t member, uint64_t work);

/* How far the busiest is above the mean; 0 unless that is worth a finding. */
double load_excess(const struct load *load, double whole);
