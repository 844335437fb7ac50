/* Linked statically, so that only a program which calls hpcmem_start begins with recording off. */
#include "runtime/exports.h"
#include "runtime/hpcmem.h"

__attribute__((constructor(101))) static void wait_for_start(void)
{
    hpcmem_runtime_switch(false);
}

void hpcmem_start(void)
{
    hpcmem_runtime_switch(true);
}

void start_from_fortran(void) __asm__("hpcmem_start_");
void start_from_fortran(void)
{
    hpcmem_start();
}
