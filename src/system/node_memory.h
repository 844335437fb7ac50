/* How much memory the job has on this node, by Slurm, its control group or the machine. */
#ifndef HPCMEM_SYSTEM_NODE_MEMORY_H
#define HPCMEM_SYSTEM_NODE_MEMORY_H

#include "system/budget.h"

/* One rank's equal share. */
struct budget node_memory_share(uint32_t ranks);

#endif
