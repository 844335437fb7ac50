/* Mostly calls malloc and free, for blocks of up to 32 KiB. Usage: allocate MILLIONS */
#include "random.h"

#include <stdio.h>
#include <stdlib.h>

enum { LIVE_BLOCKS = 4096 };

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    static char *blocks[LIVE_BLOCKS];
    uint64_t random = 1;
    uint64_t sum = 0;
    for (size_t left = 1000000 * strtoul(argv[1], NULL, 10); left > 0; left--) {
        char **block = &blocks[next_random(&random) % LIVE_BLOCKS];
        sum += *block ? (uint64_t) * *block : 0;
        free(*block);
        *block = malloc(left % 64 ? 16 + next_random(&random) % 500 : 32 << 10);
        **block = 1;
    }
    printf("%ju\n", (uintmax_t)sum);
    return 0;
}
