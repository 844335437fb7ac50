/* What the options ask of the scan, and whether the inputs can give it. */
#pragma once

#include "commands/request.h"
#include "scan/scan.h"

/* Both refuse options that the inputs give nothing to act on. A profile cannot be scanned again, so
 * it takes only the scan options that it was made with. */
bool options_fit_catalog(const struct request *request, const struct catalog *catalog,
                         struct error *error);
bool options_fit_profile(const struct request *request, const struct profile *profile,
                         struct error *error);

/* Fills in the settings that depend on the run. Returns whether it has a machine then. */
bool request_adapt(struct request *request, const struct catalog *catalog);

/* The caller frees its `setting_rows`. */
struct scan_plan request_scan(struct request *request, const struct catalog *catalog,
                              const struct team *team);
