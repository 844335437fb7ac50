/* The closer look at the hot loops: their objects, accesses and machine code. */
#pragma once

#include "features/advice/evidence.h"

void evidence_study_hot_loops(struct evidence *evidence);
