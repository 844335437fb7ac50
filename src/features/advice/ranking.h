/* Turns the diagnoses of single loops into a short list. */
#pragma once

#include "features/advice/diagnosis.h"

/* Joins those that say the same about one nest, drops the trifles, and sorts the rest. */
void diagnoses_rank(const struct evidence *evidence, struct diagnoses *diagnoses);
