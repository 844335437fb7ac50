#include "record/signal_relay.h"

#include "base/memory.h"
#include "system/child.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Those that people, launchers and batch systems send, and that would end the recorder. */
static const int relayed[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

struct relay_order {
    pid_t program;
    int signal;
};

/* Global because a signal handler takes no argument. */
static _Atomic pid_t target;
static atomic_uint held_signals; /* as bits: those that came while there was no target */
static atomic_bool has_news;
static int to_witness = -1;
static pid_t witness;

static _Noreturn void stand_by(int orders)
{
    /* Slurm sends to the processes of a step one by one. */
    static const struct timespec patience = {.tv_nsec = 50000000};
    /* With the recorder's name, `killall hpcmem` would look like a signal to the group. */
    prctl(PR_SET_NAME, "signal-witness");
    for (struct relay_order order; read(orders, &order, sizeof order) == sizeof order;) {
        sigset_t awaited;
        sigemptyset(&awaited);
        sigaddset(&awaited, order.signal);
        /* Some programs, such as `timeout`, leave the group. */
        if (sigtimedwait(&awaited, NULL, &patience) < 0 || getpgid(order.program) != getpgrp())
            kill(order.program, order.signal);
    }
    _exit(0);
}

bool signal_relay_prepare(struct error *error)
{
    int ends[2];
    if (!pipe_open(ends, error))
        return false;
    sigset_t blocked;
    sigset_t before;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(relayed); i++)
        sigaddset(&blocked, relayed[i]);
    sigprocmask(SIG_BLOCK, &blocked, &before);
    witness = fork();
    if (witness == 0) {
        close(ends[1]);
        stand_by(ends[0]);
    }
    int cause = errno;
    sigprocmask(SIG_SETMASK, &before, NULL);
    /* The other end stays open too, so that no order can raise SIGPIPE. */
    to_witness = ends[1];
    return witness > 0 ||
           FAIL(error, "cannot start a process: %s; raise ulimit -u", strerror(cause));
}

void signal_relay_end(void)
{
    target = 0;
    if (witness <= 0)
        return;
    kill(witness, SIGKILL);
    child_wait(witness);
}

static void relay(int number)
{
    int saved = errno;
    struct relay_order order = {target, number};
    if (!order.program)
        held_signals |= 1U << number;
    has_news = !order.program || write(to_witness, &order, sizeof order) == sizeof order;
    errno = saved;
}

static void catch_signal(int number)
{
    sigaction(number, &(struct sigaction){.sa_handler = relay, .sa_flags = SA_RESTART}, NULL);
}

void signal_relay_hold(void)
{
    for (size_t i = 0; i < COUNT_OF(relayed); i++) {
        /* The program must inherit that a signal is ignored, as under nohup. */
        struct sigaction action;
        if (sigaction(relayed[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            catch_signal(relayed[i]);
    }
}

void signal_relay_aim(pid_t program)
{
    target = program;
    unsigned held = atomic_exchange(&held_signals, 0);
    for (size_t i = 0; i < COUNT_OF(relayed); i++) {
        catch_signal(relayed[i]);
        if (held & 1U << relayed[i])
            relay(relayed[i]);
    }
}

bool signal_relay_take_news(void)
{
    return atomic_exchange(&has_news, false);
}
