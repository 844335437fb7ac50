/* Sums a matrix column by column, which is the wrong way round. See doc/tutorial.md. */
#include <stdio.h>

enum { EDGE = 256, PASSES = 4 };

static double matrix[EDGE][EDGE];

__attribute__((noinline)) static void fill(int pass)
{
    for (int row = 0; row < EDGE; row++)
        matrix[row][row] = pass;
}

__attribute__((noinline)) static double sum_matrix(void)
{
    double sum = 0;
    for (int column = 0; column < EDGE; column++)
        for (int row = 0; row < EDGE; row++)
            sum += matrix[row][column];
    return sum;
}

int main(void)
{
    double total = 0;
    for (int pass = 0; pass < PASSES; pass++) {
        fill(pass);
        total += sum_matrix();
    }
    printf("%g\n", total);
    return 0;
}
