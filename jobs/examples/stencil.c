/* A Jacobi sweep with MPI and OpenMP, and two faults: the inner loop runs down the columns, and
 * rank 1 has twice the rows. Usage: stencil [ROWS [STEPS]] */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { COLUMNS = 256 };

__attribute__((noinline)) static void sweep(const double *old, double *next, long rows)
{
#pragma omp parallel for schedule(static)
    for (long j = 1; j < COLUMNS - 1; j++) {
        for (long i = 1; i < rows - 1; i++) { /* @inner */
            const double *at = &old[i * COLUMNS + j];
            next[i * COLUMNS + j] = (at[-1] + at[1] + at[-COLUMNS] + at[COLUMNS]) / 4; /* @update */
        }
    }
}

int main(int argc, char **argv)
{
    int rank;
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long rows = (argc > 1 ? strtol(argv[1], NULL, 10) : 500) * (rank == 1 ? 2 : 1);
    long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 4;

    double *grid = calloc((size_t)rows * COLUMNS, sizeof *grid); /* @grid */
    double *spare = calloc((size_t)rows * COLUMNS, sizeof *spare);
    for (long j = 0; j < COLUMNS; j++)
        grid[j] = spare[j] = 1;

    double heat = 0;
    for (long step = 0; step < steps; step++) {
        sweep(grid, spare, rows);
        sweep(spare, grid, rows);
        MPI_Allreduce(&grid[COLUMNS + COLUMNS / 2], &heat, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("heat %.6f\n", heat);
    free(grid);
    free(spare);
    MPI_Finalize();
    return 0;
}
