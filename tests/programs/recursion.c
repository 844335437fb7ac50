/* Direct and mutual recursion, and a library that calls back. */
#include <stdio.h>
#include <stdlib.h>

enum { KEYS = 2000 };

static volatile long calls;

/* NOLINTBEGIN(misc-no-recursion) */
static long fibonacci(long n)
{
    calls = calls + 1;
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static long descend_odd(long n);

static long descend_even(long n)
{
    return n == 0 ? fibonacci(12) : descend_odd(n - 1) + fibonacci(3);
}

static long descend_odd(long n)
{
    return descend_even(n - 1) + fibonacci(5);
}
/* NOLINTEND(misc-no-recursion) */

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static long sort_keys(void)
{
    static int keys[KEYS];
    for (int i = 0; i < KEYS; i++)
        keys[i] = i * 7919 % KEYS;
    qsort(keys, KEYS, sizeof *keys, compare);
    return keys[1];
}

int main(int argc, char **argv)
{
    long n = argc > 1 ? strtol(argv[1], NULL, 10) : 20;
    long sum = fibonacci(n) + descend_even(200 * n) + sort_keys();
    printf("%ld after %ld calls\n", sum, calls);
    return 0;
}
