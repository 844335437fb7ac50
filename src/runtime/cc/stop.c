#include "runtime/cc/control.h"
#include "runtime/cc/hpcmem.h"

#pragma weak hpcmem_tracer_wish

void hpcmem_stop(void)
{
    if (hpcmem_tracer_wish)
        hpcmem_tracer_wish(WISH_STOP);
}

/* Fortran's name for it. */
__attribute__((alias("hpcmem_stop"))) void hpcmem_stop_(void);
