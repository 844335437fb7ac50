/* What an MPI launcher or Slurm tells a process, without starting MPI. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct launch {
    bool launched;
    bool offers_pmi; /* an interface through which MPI finds the other ranks */
    bool has_others; /* false also where this rank cannot tell */
    uint64_t rank;
    uint64_t size; /* 0 if the launcher does not say */
    char job[256]; /* the same on all ranks of one launch, and on no other; may be empty */
};

struct launch launch_from_environment(void);
