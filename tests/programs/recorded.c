/* What a program under `hpcmem record` may do. The argument chooses. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef HPCMEM_RECORDABLE
#include <hpcmem.h>
#endif

enum { WORKERS = 4, INCREMENTS = 200000, CELLS = 1 << 16, SHORT_THREADS = 1500 };

static _Atomic long counter;
static volatile long cells[CELLS];

__attribute__((noinline)) static void store(long count)
{
    for (long i = 0; i < count; i++)
        cells[i % CELLS] = i; /* @store */
}

__attribute__((noinline)) static void scatter(long count)
{
    uint64_t state = 1;
    for (long i = 0; i < count; i++) {
        state = state * 6364136223846793005U + 1;
        cells[state >> 48] = i;
    }
}

static void *increment(void *times)
{
    for (long i = *(long *)times; i > 0; i--)
        atomic_fetch_add(&counter, 1); /* @atomic */
    return NULL;
}

static void run_threads(int rounds, int at_once, long increments)
{
    pthread_t threads[WORKERS];
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < at_once; i++)
            pthread_create(&threads[i], NULL, increment, &increments);
        for (int i = 0; i < at_once; i++)
            pthread_join(threads[i], NULL);
    }
    printf("%ld\n", (long)counter);
}

static void fork_child(void)
{
    if (fork() == 0) {
        store(1000000);
        _exit(0);
    }
    wait(NULL);
    store(1000);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "atomics") == 0)
        run_threads(1, WORKERS, INCREMENTS);
    else if (strcmp(mode, "many-threads") == 0)
        run_threads(SHORT_THREADS, 1, 1);
    else if (strcmp(mode, "fork") == 0)
        fork_child();
    else if (strcmp(mode, "scatter") == 0)
        scatter(20000000);
    else
        store(1000000);
    if (strcmp(mode, "crash") == 0)
        raise(SIGKILL);
#ifdef BRACKETED
    hpcmem_start();
    store(500);
    hpcmem_stop();
    store(7000);
#endif
    return 0;
}
