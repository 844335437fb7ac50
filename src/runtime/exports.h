/* What the shared library offers to the parts of the run time that are linked statically. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))

/* Gives a function the name that the compiler or the linker expects, which C reserves. */
#define EXPORTED_AS(symbol) __asm__(symbol) EXPORTED

#define CALLER_PC ((uint64_t)(uintptr_t)__builtin_return_address(0))

EXPORTED void hpcmem_runtime_switch(bool is_on);

/* Returns `block`. */
EXPORTED void *hpcmem_runtime_allocated(void *block, size_t size, uint64_t pc);
EXPORTED void hpcmem_runtime_freeing(const void *block, uint64_t pc);
