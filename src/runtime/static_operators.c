/* C++'s `new` and `delete`. This file is linked statically, so that only C++ programs get it. */
#include "runtime/exports.h"

/* The overloads differ in up to two more arguments, which all travel in registers. */
#define DEFINE_NEW(symbol) \
    void *real##symbol(size_t size, uintptr_t second, uintptr_t third) __asm__("__real_" #symbol); \
    void *wrap##symbol(size_t size, uintptr_t second, uintptr_t third) __asm__("__wrap_" #symbol); \
    void *wrap##symbol(size_t size, uintptr_t second, uintptr_t third) \
    { \
        return hpcmem_runtime_allocated(real##symbol(size, second, third), size, CALLER_PC); \
    }

#define DEFINE_DELETE(symbol) \
    void real##symbol(void *block, uintptr_t second, uintptr_t third) __asm__("__real_" #symbol); \
    void wrap##symbol(void *block, uintptr_t second, uintptr_t third) __asm__("__wrap_" #symbol); \
    void wrap##symbol(void *block, uintptr_t second, uintptr_t third) \
    { \
        hpcmem_runtime_freeing(block, CALLER_PC); \
        real##symbol(block, second, third); \
    }

#include "runtime/operator_names.h"

FOR_EACH_NEW(DEFINE_NEW)
FOR_EACH_DELETE(DEFINE_DELETE)
