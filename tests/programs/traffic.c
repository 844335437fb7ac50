/* Loops whose traffic to memory is in the textbooks, and loops that use their lines badly. */
#include <emmintrin.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline)) static void

enum { WIDTH = 400, HEIGHT = 100, DEPTH = 100, PLANE = WIDTH * HEIGHT, CELLS = PLANE * DEPTH };

static double *a;
static double *b;
static double *c;

KERNEL triad(void)
{
    for (int i = 0; i < CELLS; i++)
        a[i] = b[i] + 3 * c[i];
}

KERNEL streaming_copy(void)
{
    for (int i = 0; i < CELLS; i += 2)
        _mm_stream_pd(c + i, _mm_load_pd(b + i));
}

KERNEL stencil(void)
{
    for (int z = 1; z < DEPTH - 1; z++)
        for (int y = 1; y < HEIGHT - 1; y++)
            for (int i = z * PLANE + y * WIDTH + 1; i < z * PLANE + (y + 1) * WIDTH - 1; i++)
                a[i] = b[i] + b[i - 1] + b[i + 1] + b[i - WIDTH] + b[i + WIDTH] + b[i - PLANE] +
                       b[i + PLANE];
}

KERNEL one_field(volatile const double *records)
{
    for (int i = 0; i < CELLS; i += 8)
        (void)records[i];
}

/* 64 lines fit in any D1, but not in one of its sets. */
KERNEL columns(volatile const double *matrix)
{
    for (int round = 0; round < 50000; round++)
        for (int row = 0; row < 64; row++)
            (void)matrix[row * 512];
}

int main(void)
{
    a = calloc(CELLS, sizeof *a);
    b = calloc(CELLS, sizeof *b);
    c = calloc(CELLS, sizeof *c);
    double *records = calloc(CELLS, sizeof *records); /* @records */
    one_field(records);
    triad();
    streaming_copy();
    stencil();
    columns(c);
    free(records);
    return a[PLANE + WIDTH + 1] > 0;
}
