/* A triangle of work, of which the second thread gets the wide half. */
#include "arguments.h"

int main(int count, char **arguments)
{
    (void)count;
    size_t size = argument(arguments, 1);
    size_t depth = argument(arguments, 2);
    size_t sum = 0;
#ifdef FIXED
#pragma omp parallel for num_threads(2) reduction(+ : sum) schedule(static, 1)
#else
#pragma omp parallel for num_threads(2) reduction(+ : sum) schedule(static)
#endif
    for (size_t i = 0; i < size; i++) { /* @loop */
        uint64_t state = i;
        for (size_t j = 0; j < i * depth; j++)
            sum += next_random(&state);
    }
    printf("%zu\n", sum);
}
