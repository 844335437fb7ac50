#ifndef HPCMEM_TESTS_LOOPS_H
#define HPCMEM_TESTS_LOOPS_H

void library_loop(volatile int *target, const volatile int *bound);

#endif
