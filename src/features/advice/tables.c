#include "features/advice/tables.h"

#define LEVEL_COLUMNS(level) " stride" #level ":hex steps" #level " breaks" #level

const struct table_spec advice_tables[] = {
    [ADVICE_WALKS] = {"walks", "",
                      "module:module address:hex process:id first_thread:id last_thread:id low:hex "
                      "high:hex accesses size:bytes" LEVEL_COLUMNS(0) LEVEL_COLUMNS(1)
                          LEVEL_COLUMNS(2) LEVEL_COLUMNS(3),
                      TABLE_INTERNAL},
    [ADVICE_ROWS] = {"advice", "",
                     "order:id kind:text file:text line:id end_line:id function:text object:text "
                     "share_percent:fixed=1 basis:label=time|model gain_percent:fixed=1 "
                     "evidence:text remedy:text",
                     0},
    [ADVICE_TRAFFIC] = {"loop_traffic",
                        "Bytes per iteration that the hot loops move from each level",
                        "file:text line:id end_line:id function:text share_percent:fixed=1 "
                        "iterations from_l2:fixed=1 from_last_level:fixed=1 from_memory:fixed=1 "
                        "to_memory:fixed=1",
                        0},
    [ADVICE_ACCESSES] =
        {"accesses", "",
         "loop:id scope:id variable:text object:text loads stores d1_misses l2_misses "
         "ll_misses line_use:real size:bytes stride:bytes trip outer_stride:bytes "
         "outer_trip",
         TABLE_ON_PAGE},
    {0},
};
