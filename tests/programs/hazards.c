/* What could go wrong under a translator. The first argument chooses. The output is always the
 * same. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#ifndef THREADS
#define THREADS 2000
#endif

/* RETURNING is the machine code of a function that returns one byte. */
#ifdef __aarch64__
#define PROGRAM_COUNTER pc
#define RETURNING(byte) \
    { \
        0x52800000U | (uint32_t)(byte) << 5, 0xd65f03c0 \
    }
#else
#define PROGRAM_COUNTER gregs[REG_RIP]
#define RETURNING(byte) \
    { \
        0xb8U | (uint32_t)(byte) << 8, 0xc300 \
    }
#endif

enum { PAGE = 4096, CELLS = 4096, MILLION = 1000000 };

static char **arguments;

static void require(int condition, const char *what)
{
    if (!condition) {
        printf("FAILED: %s\n", what);
        exit(1);
    }
}

/* About a millisecond for each million. */
__attribute__((noinline)) static uint64_t work(uint64_t state, long steps)
{
    uint64_t cells[CELLS] = {0};
    for (long i = 0; i < steps / 2; i++) {
        state = state * 6364136223846793005U + 1;
        cells[state >> 52] += state;
    }
    return state + cells[state % CELLS];
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    sigaction(number, &action, NULL);
}

static void set_timer(long microseconds)
{
    setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

static sigjmp_buf way_out;
static char *guarded;

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (number != SIGSEGV || info->si_addr != guarded)
        siglongjmp(way_out, 1);
    mprotect(guarded, PAGE, PROT_READ | PROT_WRITE);
}

/* One handler leaves by a jump, and one mends the page, on a small stack of the program's. */
static uint64_t faults(void)
{
    static char stack[1 << 16];
    static volatile uint64_t state;
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    handle(SIGSEGV, on_fault, SA_ONSTACK);
    guarded = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    static volatile int round;
    for (; round < 1000; round++) {
        mprotect(guarded, PAGE, PROT_NONE);
        if (sigsetjmp(way_out, 1) == 0)
            require(((volatile char *)guarded)[8] && 0, "the load faults");
        state = work(state + (uint64_t)++ * (volatile char *)guarded, 50000);
    }
    return state;
}

static volatile sig_atomic_t saw_foreign_code;
static volatile sig_atomic_t alarms;

static void on_alarm(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)info;
    void *pc;
    memcpy(&pc, &((ucontext_t *)context)->uc_mcontext.PROGRAM_COUNTER, sizeof pc);
    saw_foreign_code |= dladdr(pc, &(Dl_info){0}) == 0;
    alarms++;
}

static uint64_t timers(void)
{
    on_alarm(0, NULL, &(ucontext_t){0});
    saw_foreign_code = alarms = 0;
    handle(SIGALRM, on_alarm, SA_RESTART);
    set_timer(170); /* out of step with the kernel's own tick */
    uint64_t state = 0;
    for (int round = 0; round < 500; round++)
        state = work(state, 100000);
    set_timer(0);
    require(alarms > 0 && !saw_foreign_code, "handlers see the program's own code");
    return state;
}

static ucontext_t scheduler;
static ucontext_t coroutines[2];
static uint64_t shared_state;

static void coroutine(int own)
{
    for (;;) {
        shared_state = work(shared_state + (uint64_t)own, 10000);
        swapcontext(&coroutines[own], &scheduler);
    }
}

static void make_coroutine(int number)
{
    enum { STACK = 1 << 16 };
    getcontext(&coroutines[number]);
    coroutines[number].uc_stack = (stack_t){.ss_sp = malloc(STACK), .ss_size = STACK};
    makecontext(&coroutines[number], (void (*)(void))coroutine, 1, number);
}

static uint64_t switches(void)
{
    make_coroutine(0);
    make_coroutine(1);
    for (int round = 0; round < 5000; round++)
        swapcontext(&scheduler, &coroutines[round % 2]);
    return shared_state;
}

/* The further arguments are two libraries, which take each other's place in memory. */
static uint64_t plugins(void)
{
    uint64_t state = 0;
    for (int round = 0; round < 300; round++) {
        void *library = dlopen(arguments[round % 2], RTLD_NOW);
        require(library != NULL, "dlopen");
        void *symbol = dlsym(library, "plugin");
        uint64_t (*plugin)(uint64_t);
        memcpy(&plugin, &symbol, sizeof plugin);
        state = plugin(state);
        dlclose(library);
    }
    return state;
}

static uint64_t children(void)
{
    static char program[] = "/bin/true";
    uint64_t state = 0;
    for (int round = 0; round < 10; round++) {
        state = work(state, 3 * MILLION);
        pid_t child = fork();
        if (child == 0)
            _exit((int)(work(state, 5 * MILLION) % 100));
        int status;
        waitpid(child, &status, 0);
        state += (uint64_t)status;
        posix_spawn(&child, program, NULL, NULL, (char *[]){program, NULL}, environ);
        waitpid(child, &status, 0);
        state += (uint64_t)status;
    }
    return state;
}

static _Atomic uint64_t total;
static pthread_barrier_t all_started;

static void *run_thread(void *seed)
{
    total += work(*(uint64_t *)seed, 20000);
    pthread_barrier_wait(&all_started);
    return NULL;
}

static uint64_t threads(void)
{
    enum { COUNT = THREADS };
    static pthread_t started[COUNT];
    static uint64_t seeds[COUNT];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    pthread_barrier_init(&all_started, NULL, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        seeds[i] = i;
        require(pthread_create(&started[i], &attributes, run_thread, &seeds[i]) == 0, "a thread");
    }
    for (size_t i = 0; i < COUNT; i++)
        pthread_join(started[i], NULL);
    return total;
}

static void *wait_for_ever(void *unused)
{
    for (;; total += work(1, 1000) > 0)
        poll(NULL, 0, 1);
    return unused;
}

/* No wait is cut short, a thread can be cancelled in one, and no descriptor is taken. */
static uint64_t waits(void)
{
    pthread_t waiter;
    pthread_create(&waiter, NULL, wait_for_ever, NULL);
    uint64_t state = 0;
    for (int round = 0; round < 50; round++) {
        state = work(state, MILLION);
        require(poll(NULL, 0, 1) == 0, "poll");
        require(nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL) == 0, "nanosleep");
    }
    pthread_cancel(waiter);
    pthread_join(waiter, NULL);
    for (int descriptor = 3; descriptor < 100; descriptor++)
        require(fcntl(descriptor, F_GETFD) < 0, "no further descriptor");
    return state;
}

static volatile uint64_t masks_seen;

/* Adds a hexadecimal digit, with a bit for each blocked signal. */
static void note_mask(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)info;
    (void)context;
    sigset_t now;
    sigprocmask(SIG_BLOCK, NULL, &now);
    masks_seen =
        16 * masks_seen + (uint64_t)(sigismember(&now, SIGUSR1) + 2 * sigismember(&now, SIGUSR2) +
                                     4 * sigismember(&now, SIGHUP));
}

static int wait_with_mask(int kind, const sigset_t *mask)
{
    if (kind == 0)
        return sigsuspend(mask);
    if (kind == 1)
        return pselect(0, NULL, NULL, NULL, NULL, mask);
    if (kind == 2)
        return ppoll(NULL, 0, NULL, mask);
    int poller = epoll_create1(0);
    int result = epoll_pwait(poller, &(struct epoll_event){0}, 1, -1, mask);
    close(poller);
    return result;
}

/* A handler starts from the mask of the wait that it interrupts, and otherwise from the usual one.
 */
static uint64_t masks(void)
{
    sigset_t usual;
    sigset_t of_wait;
    sigemptyset(&usual);
    sigaddset(&usual, SIGUSR1);
    sigaddset(&usual, SIGUSR2);
    sigemptyset(&of_wait);
    sigaddset(&of_wait, SIGHUP);
    sigprocmask(SIG_SETMASK, &usual, NULL);
    handle(SIGUSR1, note_mask, 0);
    handle(SIGALRM, note_mask, 0);
    uint64_t state = 0;
    for (int round = 0; round < 200; round++) {
        masks_seen = 0;
        raise(SIGUSR1);
        require(wait_with_mask(round % 4, &of_wait) < 0 && errno == EINTR, "an interruption");
        raise(SIGALRM);
        require(masks_seen == 0x53, "the masks in the handlers");
        state = work(state, 100000);
    }
    return state;
}

static uint64_t allocations(void)
{
    enum { KEPT = 64 };
    void *blocks[KEPT] = {0};
    uint64_t state = 1;
    for (long i = 0; i < MILLION; i++) {
        state = state * 6364136223846793005U + 1;
        void **block = &blocks[state >> 58];
        free(*block);
        *block = i % 3 ? malloc(state >> 54) : aligned_alloc(64, 64 * (1 + (state >> 60)));
    }
    for (int i = 0; i < KEPT; i++)
        free(blocks[i]);
    return state;
}

static void note_unmapping(int type, void *event, void *count)
{
    (void)type;
    (void)event;
    ++*(long *)count;
}

/* UCX patches munmap in place. A stale translation of it would skip the hook. */
static uint64_t patches(void)
{
    enum { EVENT_VM_UNMAPPED = 1 << 17, ROUNDS = 500 };
    long count = 0;
    uint64_t state = 0;
    for (int round = 0; round < 2 * ROUNDS; round++) {
        if (round == ROUNDS) {
            void *symbol = dlsym(dlopen("libucs.so.0", RTLD_NOW), "ucm_set_event_handler");
            int (*set_handler)(int, int, void (*)(int, void *, void *), void *);
            memcpy(&set_handler, &symbol, sizeof set_handler);
            require(symbol && set_handler(EVENT_VM_UNMAPPED, 0, note_unmapping, &count) == 0,
                    "UCX");
        }
        void *page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        long before = count;
        munmap(page, PAGE);
        require(round < ROUNDS || count > before, "the hook sees each munmap");
        state = work(state, 50000);
    }
    return state;
}

/* Code that the program writes, and changes. */
static uint64_t generates(void)
{
    uint8_t *code =
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint32_t (*function)(void);
    memcpy(&function, &code, sizeof function);
    uint64_t state = 0;
    for (uint8_t round = 0; round < 250; round++) {
        const uint32_t instructions[] = RETURNING(round);
        memcpy(code, instructions, sizeof instructions);
        __builtin___clear_cache((char *)code, (char *)code + sizeof instructions);
        state = work(state + function(), 200000);
    }
    return state;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        uint64_t (*run)(void);
    } modes[] = {{"faults", faults},     {"timers", timers},
                 {"switches", switches}, {"plugins", plugins},
                 {"children", children}, {"threads", threads},
                 {"waits", waits},       {"allocations", allocations},
                 {"patches", patches},   {"generates", generates},
                 {"masks", masks}};
    arguments = argv + 2;
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++)
        if (strcmp(argv[1], modes[i].name) == 0)
            return printf("%jx\n", (uintmax_t)modes[i].run()) < 0;
    return 2;
}
