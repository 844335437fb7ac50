#include "targets.h"

#include "features/jvm/import.h"

void fuzz_gc_log(struct fuzz_input input)
{
    import_as(&gc_log_importer, input);
}
