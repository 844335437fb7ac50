/* Scopes in words, and their ranking. */
#pragma once

#include "driver/result.h"

/* Such as "stencil.c:9-12 in sweep", with long C++ names shortened. Empty for NO_INDEX.
 * The caller frees. */
char *scope_label(const struct scope_tree *tree, uint32_t scope);

/* The same, for a range that begins at `first_line` unless that is 0. */
char *scope_label_from(const struct scope_tree *tree, uint32_t scope, uint32_t first_line);

/* A function's name as its author would say it: without a Fortran module or a clone's suffix. The
 * caller frees. */
char *readable_name(const char *name, const char *file);

/* That of the function around a scope; for an OpenMP region, of the function which holds it. */
char *readable_function_name(const struct scope_tree *tree, uint32_t scope);

/* "solve" of "double mesh::solve<3>(int)"; NULL for a name that the compiler made. The caller
 * frees. */
char *bare_function_name(const char *name);

/* By scope: an additive metric's value without the loops nested in it. The caller frees. */
uint64_t *values_outside_inner_loops(const struct result *result, const struct metric *metric);

/* The scopes of one kind by falling value, ties in the profile's order. `cells` is by scope. */
struct u32_array rank_scopes(const struct result *result, enum scope_kind kind,
                             const uint64_t *cells, enum value_type type);

bool has_scopes(const struct result *result, enum scope_kind kind);

enum { MOST_KEY_METRICS = 3 };

/* For short lists: the cost, and the misses if there are any. Returns how many. */
size_t key_metrics(const struct result *result, const struct metric *metrics[MOST_KEY_METRICS]);

/* An empty table with the spec's columns, and then one for each metric. */
struct table table_of_metrics(const struct table_spec *spec, const struct metric *const *metrics,
                              size_t count);
