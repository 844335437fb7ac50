/* The files that go into a recorded program, which lie beside hpcmem. */
#pragma once

#include "base/error.h"

/* Its absolute path, which the caller frees. NULL if it is not there. */
char *runtime_file(const char *name, struct error *error);
