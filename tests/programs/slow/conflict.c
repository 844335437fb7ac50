/* Compares a matrix with its transpose. Its rows are a power of two long. */
#include "arguments.h"

#ifdef FIXED
enum { PADDING = 8 };
#else
enum { PADDING = 0 };
#endif

KERNEL static void find_asymmetry(const double *matrix, double *difference, size_t size)
{
    size_t row = 512 + PADDING;
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < size; j++) /* @loop */
            difference[j] += matrix[i * row + j] - matrix[j * row + i];
}

int main(int count, char **arguments)
{
    (void)count;
    size_t size = argument(arguments, 1);
    double *matrix = calloc(size * (512 + PADDING), sizeof *matrix);
    double *difference = calloc(size, sizeof *difference);
    for (size_t i = 0; i < size * (512 + PADDING); i++)
        matrix[i] = (double)i;
    for (size_t step = argument(arguments, 2); step > 0; step--) {
        find_asymmetry(matrix, difference, size);
        use(difference);
    }
    free(difference);
    free(matrix);
}
