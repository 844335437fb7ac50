/* Linked only into a program that calls hpcmem_start, which then begins with recording off. */
#include "runtime/cc/control.h"
#include "runtime/cc/hpcmem.h"

#pragma weak hpcmem_tracer_wish

__attribute__((constructor(102))) static void ask_for_late_start(void)
{
    if (hpcmem_tracer_wish)
        hpcmem_tracer_wish(WISH_LATE_START);
}

void hpcmem_start(void)
{
    if (hpcmem_tracer_wish)
        hpcmem_tracer_wish(WISH_START);
}

/* Fortran's name for it. */
__attribute__((alias("hpcmem_start"))) void hpcmem_start_(void);
