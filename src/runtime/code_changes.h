/* Changes to the program's code, which must not leave a stale translation behind. */
#pragma once

#include <stddef.h>

/* After memory has been unmapped or replaced. */
void code_changes_note(const void *start, size_t size);
