/* Sparse matrix times vector, 4 to 19 scattered columns per row. Usage: spmv ROWS REPEATS */
#include "random.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_PER_ROW = 20 };

struct matrix {
    uint32_t rows;
    uint32_t *row_start;
    uint32_t *column;
    double *value;
};

__attribute__((noinline)) static void multiply(struct matrix matrix, const double *x, double *y)
{
    for (uint32_t row = 0; row < matrix.rows; row++) {
        double sum = 0;
        for (uint32_t at = matrix.row_start[row]; at < matrix.row_start[row + 1]; at++)
            sum += matrix.value[at] * x[matrix.column[at]];
        y[row] = sum;
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    uint32_t rows = (uint32_t)strtoul(argv[1], NULL, 10);
    size_t repeats = strtoul(argv[2], NULL, 10);
    struct matrix matrix = {
        .rows = rows,
        .row_start = calloc(rows + 1, sizeof(uint32_t)),
        .column = calloc(rows, MOST_PER_ROW * sizeof(uint32_t)),
        .value = calloc(rows, MOST_PER_ROW * sizeof(double)),
    };
    double *vectors[2] = {calloc(rows, sizeof(double)), calloc(rows, sizeof(double))};
    uint64_t random = 1;
    uint32_t used = 0;
    for (uint32_t row = 0; row < rows; row++) {
        vectors[0][row] = 1;
        for (uint32_t left = 4 + next_random(&random) % 16; left > 0; left--) {
            matrix.column[used] = next_random(&random) % rows;
            matrix.value[used++] = 0.125;
        }
        matrix.row_start[row + 1] = used;
    }
    for (size_t step = 0; step < repeats; step++)
        multiply(matrix, vectors[step % 2], vectors[(step + 1) % 2]);
    printf("%g\n", vectors[repeats % 2][rows / 2]);
    free(vectors[0]);
    free(vectors[1]);
    free(matrix.value);
    free(matrix.column);
    free(matrix.row_start);
    return 0;
}
