/* Known numbers of calls and iterations, which grow with the argument. */
#include <stdio.h>
#include <stdlib.h>

static long halve(long value) /* @halve */
{
    if (value % 4 == 0)
        return value / 2; /* @quarter */
    return value;
}

static long negate(long value)
{
    return -value;
}

static long square(long value)
{
    return value * value;
}

static long (*const operations[])(long) = {negate, square};

int main(int argc, char **argv)
{
    long n = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    long sum = 0;
    for (long i = 0; i < 300 * n; i++) /* @for */
        sum += halve(i);               /* @often */
    for (long i = 0; i < 100 * n; i++)
        sum += halve(i); /* @seldom */
    for (long i = 0; i < 240 * n; i++)
        sum += operations[i % 2](i) % (i % (40 * n) + 1);

    for (int round = 0; round < 5; round++) {
        int left = 10;
        do {
            sum += left;
        } while (--left > 0); /* @do */
    }
    printf("%ld\n", sum);
    return 0;
}
