#include "features/sharing/tables.h"

const struct table_spec sharing_tables[] = {
    [SHARED_LINES] = {"sharing", "Shared lines, most contended first",
                      "process:id address:hex kind:label=false|true threads contention reads "
                      "writes module:module symbol:symbol=",
                      TABLE_ON_PAGE},
    [SHARER_CHARGES] = {"sharing_sites", "",
                        "line:id thread:id " OBJECT_COLUMNS
                        " module:module address:code first_byte:id last_byte:id reads writes",
                        TABLE_INTERNAL},
    [SHARING_THREAD_USES] = {"sharing_threads", "The threads on each top shared line",
                             "process:id address:hex thread:id first_byte:id last_byte:id reads "
                             "writes variable:text source:text scope:id",
                             TABLE_ON_PAGE},
    {0},
};
