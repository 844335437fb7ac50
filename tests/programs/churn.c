/* churn THREADS ROUNDS KEPT: threads side by side, which each allocate and free ROUNDS blocks, and
 * allocate KEPT more for good. */
#include <pthread.h>
#include <stdlib.h>

enum { MOST_THREADS = 1000, MEETINGS = 10 };

static long rounds;
static long kept;
static pthread_barrier_t barrier;

static void *work(void *unused)
{
    for (long i = 0; i < kept; i++)
        *(volatile char *)malloc(32) = 1;
    for (int meeting = 0; meeting < MEETINGS; meeting++) {
        pthread_barrier_wait(&barrier);
        for (long i = 0; i < rounds / MEETINGS; i++) {
            volatile char *block = malloc(32);
            *block = 1;
            free((void *)block);
        }
    }
    return unused;
}

int main(int count, char **arguments)
{
    (void)count;
    int threads = (int)strtol(arguments[1], NULL, 10);
    rounds = strtol(arguments[2], NULL, 10);
    kept = strtol(arguments[3], NULL, 10);
    pthread_t others[MOST_THREADS];
    pthread_barrier_init(&barrier, NULL, (unsigned)threads);
    for (int i = 1; i < threads; i++)
        pthread_create(&others[i], NULL, work, NULL);
    work(NULL);
    for (int i = 1; i < threads; i++)
        pthread_join(others[i], NULL);
}
