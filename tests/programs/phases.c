/* Spends known times in known places, however fast it runs. The argument is the time for each of
 * three phases, in milliseconds. Then it prints how often the signals that it catches have come. */
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CELLS = 1 << 22 };

static atomic_int signals; /* one handler can interrupt another */

static long running_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

__attribute__((noinline)) static void stream(volatile double *cells)
{
    for (int i = 0; i < CELLS / 16; i++) /* @stream */
        cells[i] = i;
}

__attribute__((noinline)) static void scatter(volatile double *cells)
{
    static uint64_t state = 1;
    uint64_t own = state;
    for (int i = 0; i < CELLS / 64; i++) { /* @scatter */
        own = own * 6364136223846793005U + 1;
        cells[own >> 42] = i;
    }
    state = own;
}

static void count_signal(int number)
{
    (void)number;
    signals++;
}

int main(int argc, char **argv)
{
    long phase = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    signal(SIGUSR1, count_signal);
    signal(SIGHUP, count_signal);
    signal(SIGTERM, count_signal);
    double *cells = calloc(CELLS, sizeof *cells); /* @cells */
    puts("started");
    fflush(stdout);
    while (running_ms() < phase)
        stream(cells);
    nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
    while (running_ms() < 2 * phase)
        memset(cells, signals, CELLS); /* @memset */
    while (running_ms() < 3 * phase)
        scatter(cells);
    printf("%d signals\n", (int)signals);
    fflush(stdout);
    free(cells);
    return 0;
}
