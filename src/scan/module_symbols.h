/* What the scan needs from the binaries: their variables and their functions. */
#pragma once

#include "calls/context_code.h"
#include "scan/analysis.h"
#include "scan/plan.h"

/* Both are by module, and NULL unless they were asked for. */
struct module_symbols {
    struct variables *variables;
    struct function_ranges *functions;
};

/* Collective. Ranks share out the modules. One whose file is not found has no symbols. */
struct module_symbols module_symbols_read(const struct catalog *catalog,
                                          const struct scan_plan *plan, bool wants_variables,
                                          bool wants_functions);
void module_symbols_free(struct module_symbols *symbols, const struct catalog *catalog);
