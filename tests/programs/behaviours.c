/* Does what its argument says: plain, threads, fork or crash. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile size_t sink;

__attribute__((noinline)) static void *work(void *count)
{
    for (size_t i = 0, end = *(size_t *)count; i < end; i++)
        sink = i;
    return NULL;
}

int main(int argc, char **argv)
{
    size_t counts[] = {1000, 2000};
    const char *mode = argc > 1 ? argv[1] : "plain";
    if (strcmp(mode, "threads") == 0) {
        for (size_t i = 0; i < 2; i++) {
            pthread_t thread;
            pthread_create(&thread, NULL, work, &counts[i]);
            pthread_join(thread, NULL);
        }
        return 0;
    }
    if (strcmp(mode, "fork") == 0 && fork() > 0)
        wait(NULL);
    work(counts);
    if (strcmp(mode, "crash") == 0)
        abort();
    return 0;
}
