/* 7-point Jacobi sweeps on a cubic grid. Usage: stencil EDGE SWEEPS */
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) static void sweep(size_t edge, const double *from, double *to)
{
    size_t plane = edge * edge;
    for (size_t i = 1; i + 1 < edge; i++)
        for (size_t j = 1; j + 1 < edge; j++)
            for (size_t k = 1; k + 1 < edge; k++) {
                size_t at = i * plane + j * edge + k;
                to[at] = (from[at] + from[at - 1] + from[at + 1] + from[at - edge] +
                          from[at + edge] + from[at - plane] + from[at + plane]) /
                         7;
            }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    size_t edge = strtoul(argv[1], NULL, 10);
    size_t sweeps = strtoul(argv[2], NULL, 10);
    size_t cells = edge * edge * edge;
    double *grids[2] = {calloc(cells, sizeof(double)), calloc(cells, sizeof(double))};
    for (size_t at = 0; at < cells; at++)
        grids[0][at] = (double)(at % 16);
    for (size_t step = 0; step < sweeps; step++)
        sweep(edge, grids[step % 2], grids[(step + 1) % 2]);
    printf("%g\n", grids[sweeps % 2][cells / 2]);
    free(grids[0]);
    free(grids[1]);
    return 0;
}
