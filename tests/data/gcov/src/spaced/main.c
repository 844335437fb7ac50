#include <setjmp.h>
int printf(const char *, ...);
int atoi(const char *);
void *memcpy(void *, const void *, __SIZE_TYPE__);
#include "util.h"

static jmp_buf env;
static int twice(int v)
{
    return 2 * v;
}
static int half(int v)
{
    return v / 2;
}
static int fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}
static void bail(int rank)
{
    if (rank == 1)
        longjmp(env, 1);
}
int (*volatile ops[3])(int) = {twice, half, kind};
char from[256], to[256];

static int guarded(int rank)
{
    if (setjmp(env))
        return 1;
    bail(rank);
    return 0;
}

int main(int argc, char **argv)
{
    int rank = argc > 1 ? atoi(argv[1]) : 0;
    unsigned d = 4u + (unsigned)rank;
    long s = rank ? fib(8 + rank) : 0;
    for (unsigned i = 0; i < 60u * (rank + 1); i++) {
        s += ops[i % 4 ? rank % 3 : 2]((int)i);
        s += i % d;
        s += i / (1 + i % 45);
        memcpy(to + rank, from, 8 + i % 3);
    }
    s += tri(100 * rank) + grid(10 + rank) + clamp(rank, 1);
    s += guarded(rank);
    printf("%ld\n", s);
    leave(rank == 2);
    return 0;
}
