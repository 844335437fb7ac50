/* The tables that follow from calling contexts. */
#ifndef HPCMEM_FEATURES_CONTEXTS_CALL_TABLES_H
#define HPCMEM_FEATURES_CONTEXTS_CALL_TABLES_H

#include "driver/result.h"

extern const struct table_spec call_tables[];

void result_add_call_tables(struct result *result, const void *settings);

#endif
