/* The steps of driver_finish that have a file of their own. */
#pragma once

#include "driver/result.h"

void result_fit_places(struct result *result);
bool result_spread(struct result *result, uint64_t modes, struct error *error);
void result_build_view(struct result *result, bool is_in_source_order);
void result_unfold_contexts(struct result *result);
void result_find_thread_roles(struct result *result);
void result_note_attribution(struct result *result);
void result_find_sources(struct result *result);
