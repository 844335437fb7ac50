#include "tables/core_tables.h"

enum { OF_CHARGES = TABLE_INTERNAL | TABLE_HAS_METRICS };

const struct table_spec core_tables[CORE_TABLE_COUNT] = {
    [CORE_SETTINGS] = {"settings", "", "option:text value:text", TABLE_ON_PAGE},
    [CORE_PROCESSES] = {"processes", "Processes",
                        "process:id rank:id host:text pid:id input:text threads",
                        TABLE_REQUIRED | TABLE_ON_PAGE},
    [CORE_THREADS] = {"threads", "Threads", "process:id thread:id",
                      TABLE_REQUIRED | TABLE_HAS_METRICS | TABLE_ON_PAGE},
    [CORE_MODULES] = {"modules", "", "path:text build_id:text", TABLE_REQUIRED},
    [CORE_TOTALS] = {"totals", "", "metric:text value:total", TABLE_REQUIRED},
    [CORE_NOTES] = {"notes", "", "note:text", TABLE_REQUIRED | TABLE_INTERNAL},
    [CORE_METHODS] = {"methods", "", "note:text", TABLE_INTERNAL},
    [CORE_LIMITS] = {"limits", "", "limit:text ends_early note:text", TABLE_ON_PAGE},
    [CORE_MACHINE] = {"machine", "",
                      "line_size:bytes d1_size:bytes d1_ways l2_size:bytes ll_size:bytes "
                      "page_size:bytes memory_domains",
                      TABLE_INTERNAL},
    [CORE_MEASURES] = {"measures", "",
                       "name:text group:text holder:label=all|functions|loops|phases",
                       TABLE_INTERNAL},
    [CORE_FORMULAS] = {"formulas", "", "name:text formula:text", TABLE_REQUIRED | TABLE_INTERNAL},
    [CORE_CHARGES] = {"sites", "", "module:module address:code", OF_CHARGES | TABLE_REQUIRED},
    [CORE_THREAD_CHARGES] = {"thread_sites", "", "thread:id module:module address:hex", OF_CHARGES},
    [CORE_MODULE_CHARGES] = {"module_sites", "", "thread:id module:module", OF_CHARGES},
    [CORE_CONTEXT_CHARGES] = {"context_sites", "", "thread:id context:id module:module address:hex",
                              OF_CHARGES},
    [CORE_CONTEXT_CALLS] =
        {"context_calls", "",
         "context:id parent:id site_module:module site:code callee_module:module callee:code",
         TABLE_INTERNAL},
    [CORE_CALL_COUNTS] = {"call_counts", "",
                          "site_module:module site:code callee_module:module callee:code calls",
                          TABLE_INTERNAL},
    [CORE_PLACES] = {"places", "",
                     "module:module key:code parent:hex kind:label=function|loop|line|phase|inline "
                     "module_name:text name:text file:file line:id end_line:id ordinal:id",
                     TABLE_INTERNAL},
    [CORE_CATEGORIES] = {"categories", "Cost by kind of code", "category:text", TABLE_ON_PAGE},
    [CORE_THREAD_ROLES] = {"thread_roles", "Threads by role, with their cost by kind of code",
                           "process:id thread:id role:label=application|waiting|helper|idle",
                           TABLE_ON_PAGE},
};
