/* What a trace can lack, in words. */
#pragma once

#include "trace/catalog.h"

#define BURSTS_LIMIT "bursts"

/* The limit that comes with the way of recording, and that no user can lift. */
#define NO_WAITING_LIMIT "no waiting"

struct limitation {
    const char *name;
    enum process_flag flag;
    const char *note; /* follows "The trace of process 0" */
};

/* The list ends with one that has no name. */
extern const struct limitation limitations[];

/* How often the threads' traces take up again after something that they lack, at most. */
uint64_t catalog_count_gaps(const struct catalog *catalog);

/* Those with the flag: "process 2", or "each of 3 processes (0, 4-5)". The caller frees. */
char *catalog_name_processes(const struct catalog *catalog, uint64_t flag);
