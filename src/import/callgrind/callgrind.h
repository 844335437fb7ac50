/* How callgrind spreads one process over several files. */
#ifndef HPCMEM_IMPORT_CALLGRIND_CALLGRIND_H
#define HPCMEM_IMPORT_CALLGRIND_CALLGRIND_H

#include "base/text.h"

/* With --separate-threads=yes, the output file stays empty, and each thread has a file beside it.
 * Returns those of such an empty file. */
struct text_list callgrind_thread_files(const char *path);

#endif
