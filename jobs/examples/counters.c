/* Four threads count in neighbouring words of one cache line. See doc/tutorial.md. */
#include <pthread.h>
#include <stdio.h>

enum { THREADS = 4, EVENTS = 20000 };

struct counter {
    volatile long events;
};

static _Alignas(64) struct counter counters[THREADS];

static pthread_barrier_t start;

static void *count_events(void *argument)
{
    struct counter *counter = argument;
    pthread_barrier_wait(&start);
    for (int i = 0; i < EVENTS; i++)
        counter->events++;
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, count_events, &counters[i]);
    long total = 0;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        total += counters[i].events;
    }
    printf("%ld\n", total);
    return 0;
}
