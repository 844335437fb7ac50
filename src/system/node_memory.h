/* How much memory the job has on this node, by Slurm, its control group or the machine. */
#pragma once

#include "system/budget.h"

/* One rank's equal share. */
struct budget node_memory_share(uint32_t ranks);
