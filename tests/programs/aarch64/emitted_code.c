/* Checks two things that an emulator forgives. It is linked with the back end, and with
 * --wrap=__clear_cache, and prints each fault that it finds. */
#include "runtime/machine.h"

#include <stdio.h>
#include <string.h>

/* The first is a compare-and-swap. The second has an access between its load and its store. */
__asm__(".text; .globl swap, unfit\n"
        "swap: add x3, x3, #1; 1: ldaxr x2, [x0]; cmp x2, x1; b.ne 2f; stlxr w4, x3, [x0]\n"
        "      cbnz w4, 1b; 2: ret\n"
        "unfit: ldxr x2, [x0]; ldr x3, [x1]; stxr w4, x3, [x0]; ret\n");
extern const uint32_t swap[], unfit[];

enum { WORDS = 1 << 14 };

static uint32_t code[WORDS];
static uint32_t fetched[WORDS]; /* what an instruction cache would hold */
static struct recovery_point points[2][MOST_BLOCK_POINTS];
static struct translation_request request = {.number = 1, .end = UINT64_MAX};

void note_flush(char *start, char *end) __asm__("__wrap___clear_cache");

void note_flush(char *start, char *end)
{
    memcpy((char *)fetched + (start - (char *)code), start, (size_t)(end - start));
}

static void check(bool holds, const char *fault)
{
    if (!holds)
        puts(fault);
}

static void check_flushed(const char *fault)
{
    check(memcmp(code, fetched, sizeof code) == 0, fault);
}

static void check_pair(void)
{
    const uint32_t distance = 0x7ffff << 5;
    const uint32_t *copy = code;
    while (copy < code + WORDS - 4 && *copy != swap[1])
        copy++;
    check(copy[0] == swap[1] && copy[1] == swap[2] &&
              (copy[2] & ~distance) == (swap[3] & ~distance) && copy[3] == swap[4],
          "something lies between the exclusive load and its store");
}

int main(void)
{
    static _Thread_local struct machine_state state;
    static struct jump_table table;
    struct translation routines = {.code = (uint8_t *)code, .points = points[0]};
    machine_write_routines(&routines, &state, &table, NULL);
    check_flushed("the routines are not flushed");

    struct translation block = {address_of(unfit), routines.code + routines.code_size,
                                .points = points[1]};
    check(!machine_translate(&block, &request), "a pair with an access inside is translated");
    block.address = address_of(swap);
    check(machine_translate(&block, &request), "a compare-and-swap is not translated");
    check_flushed("a block is not flushed");
    check_pair();

    static uint32_t before[WORDS];
    memcpy(before, code, sizeof code);
    machine_link(&block, EXIT_ONWARD, block.entry);
    check_flushed("a link is not flushed");
    machine_retire(&block);
    check_flushed("a retirement is not flushed");
    size_t changes = 0;
    for (size_t i = 0; i < WORDS; i++) {
        bool may_change = (before[i] >> 26 == 5 || before[i] == 0xd503201f) && code[i] >> 26 == 5;
        changes += code[i] != before[i];
        check(code[i] == before[i] || may_change,
              "running code changes in more than a jump or a nop");
    }
    check(changes == 2, "a link or a retirement changes nothing");
    puts("checked");
    return 0;
}
