/* The tables that follow from calling contexts. */
#pragma once

#include "driver/result.h"

extern const struct table_spec call_tables[];

void result_add_call_tables(struct result *result, const void *settings);
