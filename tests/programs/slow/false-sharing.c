/* Two threads count in neighbouring words. */
#include "arguments.h"

#ifdef FIXED
enum { SPACING = 16 };
#else
enum { SPACING = 1 };
#endif

static _Alignas(64) volatile size_t hits[2 * SPACING];

int main(int count, char **arguments)
{
    (void)count;
    size_t draws = argument(arguments, 1) * argument(arguments, 2);
#pragma omp parallel for num_threads(2)
    for (size_t thread = 0; thread < 2; thread++) {
        uint64_t state = thread;
        for (size_t i = 0; i < draws; i++) /* @loop */
            hits[thread * SPACING] += next_random(&state) & 1;
    }
    printf("%zu\n", hits[0]);
}
