/* Who can read a file, so that no copy of it reaches more people than the original. */
#ifndef HPCMEM_SYSTEM_READERS_H
#define HPCMEM_SYSTEM_READERS_H

#include "system/output.h"

/* Shuts out those who cannot read `original`, whose content the output holds. Its folders count,
 * except those that the output lies in too. */
void output_limit_readers(struct output *output, const char *original);

#endif
