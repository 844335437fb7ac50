/* The frames that hpcrun puts where no code is: a path's start, or a state of OpenMP or a GPU. */
#pragma once

#include "import/trace_builder.h"

/* The one at the top of every tree, which stands for nothing. */
#define PLACEHOLDER_PRIMARY UINT64_C(0x5e5072696d617279) /* "^Primary" */

/* The row of places that names a placeholder's code. */
uint64_t placeholder_place(struct trace_builder *builder, uint64_t code);
