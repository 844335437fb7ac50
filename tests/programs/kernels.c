/* Ordinary code of many kinds, on which two tracers must agree. */
#include <stdio.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline)) static

enum { EDGE = 128, CELLS = EDGE * EDGE };

struct particle {
    float position[3];
    short kind;
    struct particle *next;
};

static double left[EDGE][EDGE];
static double right[EDGE][EDGE];
static long double extended[EDGE];

KERNEL void fill(int seed)
{
    for (int i = 0; i < EDGE; i++)
        for (int j = 0; j < EDGE; j++)
            left[i][j] = (i * seed + j) % 17;
}

KERNEL void transpose(void)
{
    for (int i = 0; i < EDGE; i++)
        for (int j = 0; j < EDGE; j++)
            right[j][i] += left[i][j];
}

KERNEL double sum_locally(int seed)
{
    double local[CELLS];
    for (int i = 0; i < CELLS; i++)
        local[i] = i + seed;
    double sum = 0;
    for (int i = 0; i < CELLS; i++)
        sum += local[(i * 67 * seed) % CELLS];
    return sum;
}

KERNEL void widen(void)
{
    for (int i = 0; i < EDGE; i++)
        extended[i] += right[0][i];
}

KERNEL void link_particles(struct particle *particles)
{
    for (int i = 0; i < CELLS; i++)
        particles[i] = (struct particle){{(float)i, 1, 2}, (short)i, &particles[(i + 997) % CELLS]};
}

KERNEL float chase(const struct particle *particle)
{
    float sum = 0;
    for (int i = 0; i < CELLS; i++, particle = particle->next)
        sum += particle->position[particle->kind % 3];
    return sum;
}

KERNEL long recurse(long depth) /* NOLINT(misc-no-recursion) */
{
    return depth < 2 ? depth : recurse(depth - 1) ^ (recurse(depth - 2) + 1);
}

int main(int argc, char **argv)
{
    (void)argv;
    struct particle *particles = aligned_alloc(64, CELLS * sizeof *particles); /* @particles */
    fill(argc);
    transpose();
    widen();
    link_particles(particles);
    printf("%g %g %Lg %ld\n", sum_locally(argc), (double)chase(particles), extended[argc],
           recurse(15 + argc));
    free(particles);
    return 0;
}
