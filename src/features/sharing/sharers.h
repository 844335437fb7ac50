/* The table "sharing_threads": what each contending thread does in each top shared line.
 * The first that is falsely shared is also a finding. */
#ifndef HPCMEM_FEATURES_SHARING_SHARERS_H
#define HPCMEM_FEATURES_SHARING_SHARERS_H

#include "driver/result.h"

void result_add_sharers(struct result *result);

#endif
