/* Lets heat spread through a plate, and walks the plate the wrong way. See doc/tutorial.md. */
#include <stdio.h>
#include <stdlib.h>

static void relax(size_t edge, const double *heat, double *next)
{
    for (size_t column = 1; column < edge - 1; column++)
        for (size_t row = 1; row < edge - 1; row++) {
            size_t at = row * edge + column;
            next[at] = (heat[at - 1] + heat[at + 1] + heat[at - edge] + heat[at + edge]) / 4;
        }
}

int main(int count, char **arguments)
{
    size_t edge = count > 1 ? strtoul(arguments[1], NULL, 10) : 3000;
    size_t steps = count > 2 ? strtoul(arguments[2], NULL, 10) : 20;
    double *plate = malloc(edge * edge * sizeof *plate);
    double *scratch = malloc(edge * edge * sizeof *scratch);
    for (size_t at = 0; at < edge * edge; at++)
        plate[at] = scratch[at] = at < edge ? 100 : 20;
    for (size_t step = 0; step < steps; step++) {
        relax(edge, plate, scratch);
        relax(edge, scratch, plate);
    }
    printf("%g\n", edge > 2 ? plate[edge + edge / 2] : 0);
    free(scratch);
    free(plate);
    return 0;
}
