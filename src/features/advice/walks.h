/* The scan's part of the diagnosis: how each busy instruction moves through memory. */
#pragma once

#include "scan/analysis.h"

extern const struct analysis walks_analysis;
