/* Tells the application's own cost from that of the libraries and threads around it. */
#pragma once

#include "driver/result.h"

/* Sets the category of each scope, and adds the tables "categories" and "thread_roles". */
void result_add_focus(struct result *result, const struct metric_request *request);

/* Whether findings may speak of the scope. Where the application has no cost, all are in focus. */
static inline bool is_in_focus(const struct result *result, uint32_t scope)
{
    return result->focus.covers_all ||
           (scope != NO_INDEX && result->focus.categories[scope] == CATEGORY_APPLICATION);
}

/* An additive metric's total in those scopes. */
uint64_t total_in_focus(const struct result *result, const struct metric *metric);

/* rank_scopes, for those in focus. */
struct u32_array rank_in_focus(const struct result *result, enum scope_kind kind,
                               const uint64_t *cells);
