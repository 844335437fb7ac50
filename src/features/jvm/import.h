/* What recognising a GC log needs beside its importer. */
#ifndef HPCMEM_FEATURES_JVM_IMPORT_H
#define HPCMEM_FEATURES_JVM_IMPORT_H

#include "import/byte_stream.h"

/* Consumes the NUL bytes that start a file which was truncated while its writer held it open, as
 * logrotate's copytruncate does. Returns whether there were any. */
bool gc_log_skip_hole(struct byte_stream *stream, struct error *error);

#endif
