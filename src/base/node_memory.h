/* How much memory the job has on this node, by Slurm or by its control group. */
#ifndef HPCMEM_BASE_NODE_MEMORY_H
#define HPCMEM_BASE_NODE_MEMORY_H

#include "base/budget.h"

/* For all of the node's ranks together. */
struct budget node_memory_limit(void);

#endif
