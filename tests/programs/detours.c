/* Ways of leaving a function other than by returning. After each, `work` runs, so that a test
 * can see in which context it was counted. */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATE __attribute__((noinline))

enum { CELLS = 100 };

static volatile long cells[CELLS];
static jmp_buf escape;
static char buffers[2][4096];

SEPARATE static long work(void)
{
    long sum = 0;
    for (int i = 0; i < CELLS; i++)
        sum += cells[i];
    return sum;
}

SEPARATE static long passes_on(void)
{
    cells[0] = 1;
    return work();
}

SEPARATE static long passes_twice(void)
{
    cells[1] = 1;
    return passes_on();
}

SEPARATE static void jumps_out(int depth) /* NOLINT(misc-no-recursion) */
{
    cells[2] = depth;
    if (depth == 0)
        longjmp(escape, 1);
    if (depth > 0)
        jumps_out(depth - 1);
    cells[2] = depth;
}

SEPARATE static void catches_jump(void)
{
    if (setjmp(escape) == 0)
        jumps_out(3);
    cells[3] = work();
}

static void handles_signal(int number)
{
    cells[4] = work() + number; /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
}

SEPARATE static void is_signalled(void)
{
    raise(SIGUSR1);
    cells[5] = work();
}

SEPARATE static void copies(volatile size_t size)
{
    memcpy(buffers[0], buffers[1], size); /* @copy */
    cells[6] = 1;
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handles_signal}, NULL);
    long sum = 0;
    for (long i = 0; i < rounds; i++) {
        sum += passes_twice();
        catches_jump();
        is_signalled();
        copies(sizeof buffers[0] - (size_t)(i % 2));
    }
    printf("%d\n", sum > 0);
    return 0;
}
