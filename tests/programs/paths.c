/* paths COUNT: reaches the last function by COUNT different chains of calls. */
#include <stdlib.h>

static volatile long counts[4];

__attribute__((noinline)) static void level0(long path)
{
    counts[0] = path;
}

/* The work after each call keeps the two apart. */
#define LEVEL(name, next) \
    __attribute__((noinline)) static void name(long path) \
    { \
        counts[0]++; \
        counts[1]++; \
        if (path & 1) { \
            next(path >> 1); \
            counts[2]++; \
        } else { \
            counts[3]++; \
            next(path >> 1); \
            counts[3]++; \
        } \
    }

#define FOUR_LEVELS(name, next) \
    LEVEL(name##a, next) LEVEL(name##b, name##a) LEVEL(name##c, name##b) LEVEL(name, name##c)

FOUR_LEVELS(level4, level0)
FOUR_LEVELS(level8, level4)
FOUR_LEVELS(level12, level8)
FOUR_LEVELS(level16, level12)
FOUR_LEVELS(level20, level16)

int main(int count, char **arguments)
{
    (void)count;
    for (long path = strtol(arguments[1], NULL, 10); path-- > 0;)
        level20(path);
}
