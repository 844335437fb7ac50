/* What threads do to each other's caches. The argument chooses. */
#include <omp.h>
#include <pthread.h>
#include <string.h>

enum { WORKERS = 4, CELLS = 3 << 20 };

static _Alignas(64) volatile int counts[16];
static volatile double cells[CELLS];
static long total;

/* Zeroing and summing touch the workers' bytes, but seldom. */
static void count_in_steps(void)
{
    for (int i = 0; i < 16; i++)
        counts[i] = 0;
    for (int step = 0; step < 20; step++) {
#pragma omp parallel num_threads(WORKERS)
        for (int i = 0, own = omp_get_thread_num(); i < 10000; i++)
            counts[own]++;
        for (int i = 0; i < WORKERS; i++)
            total += counts[i];
    }
}

static void *count_alone(void *own)
{
    for (int i = 0; i < 100000; i++)
        counts[*(int *)own]++;
    return NULL;
}

static void take_turns(void)
{
    for (int own = 0; own < 2; own++) {
        pthread_t thread;
        pthread_create(&thread, NULL, count_alone, &own);
        pthread_join(thread, NULL);
    }
}

/* The main thread touches all of it first. */
static void sweep(void)
{
    for (int i = 0; i < CELLS; i += 512)
        cells[i] = 0;
    for (int round = 0; round < 4; round++) {
#pragma omp parallel for schedule(static)
        for (int i = 0; i < CELLS; i++)
            cells[i] += 1;
    }
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "steps") == 0)
        count_in_steps();
    else if (strcmp(mode, "turns") == 0)
        take_turns();
    else
        sweep();
    return total < 0;
}
