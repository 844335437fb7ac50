/* Runs the instruction sequences that a test has generated, and prints the state that each leaves.
 * With arguments, it runs each so many times, and a timer interrupts them after up to so many
 * microseconds. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

/* A sequence takes its registers and flags from this, and leaves them there. It has its stack and
 * its data there too. */
extern uint64_t state[];
extern const uint64_t state_words;
extern void (*const sequences[])(void);

static volatile sig_atomic_t is_armed;

static void on_alarm(int number)
{
    (void)number;
    is_armed = 0;
}

/* A timer that repeats itself could come faster than a slow machine handles it. */
static void arm_timer(long longest_delay)
{
    static long count;
    if (is_armed || longest_delay == 0)
        return;
    is_armed = 1;
    setitimer(ITIMER_REAL,
              &(struct itimerval){.it_value.tv_usec = 1 + ++count * 37 % longest_delay}, NULL);
}

int main(int argc, char **argv)
{
    static char stack[1 << 16];
    long rounds = argc > 2 ? strtol(argv[1], NULL, 10) : 1;
    long longest_delay = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGALRM,
              &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_ONSTACK | SA_RESTART},
              NULL);
    for (size_t number = 0; sequences[number]; number++) {
        uint64_t digest = number;
        for (size_t i = 0; i < state_words; i++)
            state[i] = digest = digest * 6364136223846793005U + 1442695040888963407U;
        for (long round = 0; round < rounds; round++) {
            arm_timer(longest_delay);
            sequences[number]();
        }
        for (size_t i = 0; i < state_words; i++)
            digest = (digest ^ state[i] ^ digest >> 29) * 0x9e3779b97f4a7c15U;
        printf("%zu %jx\n", number, (uintmax_t)digest);
    }
    return 0;
}
