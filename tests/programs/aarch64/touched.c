/* Runs each generated sequence once. With an argument, it finds by trial which bytes of the arena
 * each one touches, and prints their offsets: those that it changes, and those that change its
 * result. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { ARENA = 3072, END = 7168, PIECE = 32 };

extern uint8_t state[END];
extern void (*const sequences[])(void);

static uint8_t start[END];
static uint8_t usual[END];

static void run(size_t number, size_t first_changed, size_t changed, uint8_t change)
{
    memcpy(state, start, END);
    for (size_t at = first_changed; at < first_changed + changed; at++)
        state[at] ^= change;
    sequences[number]();
}

/* Untouched bytes keep the change, and all else is as usual. */
static bool touches(size_t number, size_t first, size_t count)
{
    static const uint8_t changes[] = {0x55, 0xaa};
    bool differs = memcmp(usual + first, start + first, count) != 0;
    for (size_t i = 0; !differs && i < sizeof changes; i++) {
        run(number, first, count, changes[i]);
        for (size_t at = first; at < first + count; at++)
            state[at] ^= changes[i];
        differs = memcmp(state, usual, END) != 0;
    }
    return differs;
}

static void print_touched(size_t number)
{
    run(number, 0, 0, 0);
    memcpy(usual, state, END);
    for (size_t piece = ARENA; piece < END; piece += PIECE) {
        if (!touches(number, piece, PIECE))
            continue;
        for (size_t at = piece; at < piece + PIECE; at++)
            if (touches(number, at, 1))
                printf("%zu ", at);
    }
    putchar('\n');
}

int main(int count, char **arguments)
{
    (void)arguments;
    uint64_t random = 1;
    for (size_t at = 0; at < END; at++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        start[at] = (uint8_t)(random >> 56);
    }
    for (size_t number = 0; sequences[number]; number++) {
        if (count > 1) {
            print_touched(number);
        } else {
            memcpy(state, start, ARENA);
            sequences[number]();
        }
    }
    return 0;
}
