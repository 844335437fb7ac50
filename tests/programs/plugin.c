/* A library that is built twice, with different values of STEP. */
#include <stdint.h>

#ifndef STEP
#define STEP 1
#endif

static volatile uint64_t cell;

#ifdef LEAVES_BURST
/* The tracer does not translate this, so the thread unloads the library natively. */
__attribute__((destructor)) static void leave_burst(void)
{
    __asm__ volatile("prefetcht0 %gs:0");
}
#endif

uint64_t plugin(uint64_t state);

uint64_t plugin(uint64_t state)
{
    for (int i = 0; i < 20000; i++)
        cell = state = state * 31 + STEP;
    return state;
}
