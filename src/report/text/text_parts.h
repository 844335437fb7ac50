/* The pieces that experiment.txt and the screen summary share. */
#pragma once

#include "driver/result.h"
#include "report/grid.h"

/* The title, how much ran, and the first rows of the tables that lead. */
void print_heading(const struct result *result, uint64_t rows, FILE *stream);

/* Each paragraph is wrapped. Prints nothing for an empty list. */
void print_paragraphs(const char *heading, const struct text_list *paragraphs, FILE *stream);

/* Prints at most `most` diagnoses, the first ones in full, and then the other findings. */
void print_findings(const struct result *result, size_t most_in_full, size_t most, FILE *stream);

/* A column for the values, and one for their percentages if the metric has them. */
void grid_add_metric_columns(struct grid *grid, const struct metric *metric);
void grid_add_metric_cells(struct grid *grid, const struct result *result,
                           const struct metric *metric, uint64_t cell);

/* A table's title and first `limit` rows, or of each group if its first column is a label.
 * Returns how many were left out. */
uint64_t print_table(const struct result *result, const struct profile_table *table, uint64_t limit,
                     FILE *stream);

void print_flagged_tables(const struct result *result, enum table_flag flag, uint64_t limit,
                          FILE *stream);

/* Shows those of the metrics that are additive. A line's cost is that of all its instances. */
void print_annotated_sources(const struct result *result, const struct u32_array *metrics,
                             FILE *stream);
