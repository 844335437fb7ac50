/* Four threads bin a shared array into private tables, and count in one shared line.
 * Usage: threaded ELEMENTS PASSES */
#include "random.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 4, BINS = 1 << 16 };

static size_t elements;
static size_t passes;
static uint32_t *samples;
static uint32_t bins[THREADS][BINS];
static volatile size_t binned[THREADS];

static void *bin_samples(void *argument)
{
    size_t thread = *(const size_t *)argument;
    for (size_t pass = 0; pass < passes; pass++)
        for (size_t i = thread * elements / THREADS; i < (thread + 1) * elements / THREADS; i++) {
            bins[thread][(samples[i] >> pass % 8) % BINS]++;
            binned[thread]++;
        }
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    elements = strtoul(argv[1], NULL, 10);
    passes = strtoul(argv[2], NULL, 10);
    samples = calloc(elements, sizeof *samples);
    uint64_t random = 1;
    for (size_t i = 0; i < elements; i++)
        samples[i] = next_random(&random);

    pthread_t threads[THREADS];
    size_t numbers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        numbers[i] = i;
        pthread_create(&threads[i], NULL, bin_samples, &numbers[i]);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%zu %u\n", binned[0], bins[0][0]);
    free(samples);
    return 0;
}
