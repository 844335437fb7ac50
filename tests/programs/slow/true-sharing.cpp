// Two threads add to one counter.
#include "arguments.h"

#include <atomic>

static std::atomic<size_t> total;

int main(int, char **arguments)
{
    size_t draws = argument(arguments, 1) * argument(arguments, 2);
#pragma omp parallel num_threads(2)
    {
        uint64_t state = 1;
        size_t own = 0;
#pragma omp barrier
        for (size_t i = 0; i < draws; i++) { // @loop
#ifdef FIXED
            own += next_random(&state) & 1;
#else
            total += next_random(&state) & 1;
#endif
        }
        total += own;
    }
    printf("%zu\n", total.load());
}
