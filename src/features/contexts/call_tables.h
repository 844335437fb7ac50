/* The tables and the text that follow from calling contexts. */
#pragma once

#include "driver/result.h"

extern const struct table_spec call_tables[];

void result_add_call_tables(struct result *result, const void *settings);

/* Without calling contexts, these two print nothing. */
void print_top_down(const struct result *result, uint64_t limit, FILE *stream);

/* For the `limit` functions with the highest inclusive cost. */
void print_callers(const struct result *result, uint64_t limit, FILE *stream);
