/* Cuts a sequence of tasks into one contiguous stretch per rank, balanced by work.
 * A task is made of pieces of about equal work, and can be cut between any two. */
#pragma once

#include <stdint.h>

struct share {
    uint64_t work_before; /* of all earlier tasks */
    uint64_t work;
    uint64_t pieces;
    uint64_t total_work;
    uint32_t ranks;
};

uint32_t share_owner(const struct share *share, uint64_t piece);

/* A rank has the pieces from its first up to the next rank's first. */
uint64_t share_first_piece(const struct share *share, uint32_t rank);
