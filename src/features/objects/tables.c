#include "features/objects/tables.h"

const struct table_spec object_tables[] = {
    [OBJECT_CHARGES] = {"object_sites", "", OBJECT_COLUMNS " module:module address:code",
                        TABLE_INTERNAL | TABLE_HAS_METRICS},
    [ALLOCATIONS] = {"heap_sites", "", "module:module caller:code largest:bytes allocations",
                     TABLE_INTERNAL},
    [OBJECT_TOTALS] = {"objects", "Data objects", "name:text " OBJECT_KIND_COLUMN " size:bytes",
                       TABLE_ON_PAGE},
    [OBJECT_LOOPS] = {"object_loops", "The loops that touch each object most",
                      "name:text " OBJECT_KIND_COLUMN " loop:text accesses d1_misses", 0},
    [OBJECT_USES] = {"object_uses", "", OBJECT_COLUMNS " scope accesses misses", TABLE_INTERNAL},
    [OBJECT_SCOPES] = {"object_scopes", "", "object:id scope:id accesses d1_misses", TABLE_ON_PAGE},
    [ALLOCATION_CALLERS] = {"heap_callers", "", "path:hex depth:id module:module call:code",
                            TABLE_INTERNAL},
    {0},
};
