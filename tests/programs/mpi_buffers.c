/* Allocates one large buffer once, and many small ones again and again. */
#include <mpi.h>
#include <stdlib.h>

enum { LARGE = 64 << 20, ROUNDS = 50000 };

__attribute__((noinline)) static int fill(void)
{
    volatile char *once = malloc(LARGE);
    for (int round = 0; round < ROUNDS; round++) {
        volatile char *often = malloc(4000);
        once[round] = often[0] = 1;
        free((void *)often);
    }
    free((void *)once);
    return 0;
}

int main(int count, char **arguments)
{
    int status = MPI_Init(&count, &arguments); /* @init */
    status |= fill();
    return status | MPI_Finalize();
}
