/* Linked into every program that is built with `hpcmem cc`. */
#include "runtime/cc/control.h"

#pragma weak hpcmem_tracer_wish

/* The linker is asked for it by name. */
void hpcmem_ask_for_whole(void);

__attribute__((constructor(101), visibility("hidden"))) void hpcmem_ask_for_whole(void)
{
    if (hpcmem_tracer_wish)
        hpcmem_tracer_wish(WISH_WHOLE);
}
