/* The shared library of loops.c. */
#include "loops.h"

void library_loop(volatile int *target, const volatile int *bound)
{
    for (int i = 0; i < *bound; i++) /* @library_loop */
        *target = i;                 /* @library_store */
}
