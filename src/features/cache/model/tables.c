#include "features/cache/model/tables.h"

const struct table_spec model_tables[] = {
    [MODEL_TIMELINE] = {"timeline", "",
                        "process:id start_ns accesses working_set:bytes memory_bytes_read:bytes "
                        "memory_bytes_written:bytes",
                        TABLE_ON_PAGE},
    [MODEL_PAGES] = {"pages", "",
                     "process:id address:hex size:bytes first_thread:id main_thread:id misses "
                     "misses_of_others",
                     0},
    {0},
};
