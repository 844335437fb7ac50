#include "util.h"
#include <stdlib.h>

long tri(int n)
{
    long s = 0;
    for (int i = 0; i < n; i++)
        s += i;
    return s;
}

long grid(int n)
{
    long s = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++) {
            if (j & 1)
                s += j;
            else
                s--;
        }
    return clamp((int)s, 1000);
}

int kind(int v)
{
    switch (v % 5) {
    case 0:
        return 10;
    case 1:
    case 2:
        v++; /* falls through */
    case 3:
        return v;
    default:
        break;
    }
    if (v > 20 && (v & 2 || v < 0))
        return -1;
    return 0;
}

int never_called(int v)
{
    while (v > 3)
        v /= 2;
    return v;
}

void leave(int code)
{
    if (code)
        exit(0);
}
