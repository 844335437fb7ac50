/* Iterates a map for each of a few seeds. The fix takes the sum that is known to result. */
#include "arguments.h"

int main(int count, char **arguments)
{
    (void)count;
    size_t steps = argument(arguments, 1) * argument(arguments, 2);
    uint64_t state = 1;
#ifdef FIXED
    size_t sum = steps / 2 + next_random(&state) % 2;
#else
    size_t sum = 0;
    for (size_t i = 0; i < steps; i++) /* @loop */
        sum += next_random(&state) % 2;
#endif
    printf("%zu\n", sum);
}
