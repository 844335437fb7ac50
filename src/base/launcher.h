/* What an MPI launcher or Slurm tells a process through its environment. */
#ifndef HPCMEM_BASE_LAUNCHER_H
#define HPCMEM_BASE_LAUNCHER_H

#include <stdbool.h>
#include <stdint.h>

struct launch {
    bool launched;
    bool offers_pmi; /* an interface through which MPI finds the other ranks */
    uint64_t rank;
    uint64_t size; /* 0 if the launcher does not say */
    char job[256]; /* the same on all ranks of one launch; may be empty */
};

struct launch launch_from_environment(void);

#endif
