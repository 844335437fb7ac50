/* For samplers: time in recursion, below inlined calls, in MPI and in the kernel. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH = 1 << 16, ROUNDS = 60, FRESH_BYTES = 1 << 20 };

static double values[LENGTH];
static volatile double sink;

__attribute__((noinline)) static double sum_squares(void)
{
    double sum = 0;
    for (int i = 0; i < LENGTH; i++)
        sum += values[i] * values[i] + 1 / (values[i] + sum + 1);
    return sum;
}

// NOLINTNEXTLINE(misc-no-recursion): the samples are to see recursion.
__attribute__((noinline)) static void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    sink = sum_squares();
}

static inline void step(int depth)
{
    descend(depth); /* @call */
    values[depth] = sink;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int round = 0; round < ROUNDS; round++) { /* @loop */
        char *volatile fresh = malloc((size_t)FRESH_BYTES << 6);
        memset(fresh, 1, FRESH_BYTES);
        free(fresh);
        step(argc + 2);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
