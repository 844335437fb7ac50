/* `hpcmem cc`: a compiler's command line, extended so that the program can be recorded. */
#pragma once

#include "base/text.h"

/* `command` starts with the compiler. Replaces this process by it, or returns with an error. */
bool compiler_run(const struct text_list *command, struct error *error);
