/* All that depends on the processor. The folders x86_64 and aarch64 implement it.
 *
 * Translated code keeps three promises:
 *  - Between two blocks, the registers and the stack are those of the native program. In
 *    particular a call leaves the native return address, so unwinders and longjmp need no help.
 *  - Within a block, a recovery point tells for each instruction how to get the native state.
 *  - It changes no flag, and no byte of the stack that the program may rely on. */
#pragma once

#include "runtime/records.h"
#include "runtime/shape.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <ucontext.h>

enum {
    MACHINE_REGISTERS = 32,
    MACHINE_SYSTEM_CALL_ARGUMENTS = 6,
    JUMP_TABLE_BUCKETS = 1 << 16,
    JUMP_TABLE_WAYS = 2,
    MOST_BLOCK_CODE = 32 << 10, /* bytes of one translation */
    MOST_BLOCK_POINTS = 2048,
};

/* The thread-local words that translated code reads and writes. */
struct machine_state {
    uint64_t *cursor;                  /* where the next run is logged */
    _Atomic uint64_t limit;            /* see machine_limit */
    uint64_t saved[MACHINE_REGISTERS]; /* those that are borrowed; in the dispatcher, all */
    uint64_t target;                   /* a native address to go on at */
    uint64_t jump;                     /* where the dispatcher lets the thread go on */
    uint32_t exit;                     /* see exit_number; 0 if `target` tells */
    uint64_t signal_mask;   /* the program's, while the dispatcher has all signals blocked */
    char *dispatcher_stack; /* its top. Vector registers are kept right below that */
};

enum exit_kind {
    EXIT_AT_ENTRY, /* the cursor is at its limit, or the block is retired */
    EXIT_TAKEN,    /* by its last instruction, which can be a system call */
    EXIT_ONWARD,
    EXIT_KIND_COUNT
};

static inline uint32_t exit_number(uint32_t block, enum exit_kind kind)
{
    return block * EXIT_KIND_COUNT + kind;
}

/* An exit leads to the dispatcher until it is linked to the translation of its target. */
struct block_exit {
    uint64_t target;
    uint8_t *link; /* NULL if the block has no such exit, or it cannot be linked */
};

enum pc_source { PC_FIXED, PC_IN_TARGET, PC_OF_EXIT };

/* The state before the instruction at `offset`, and all up to the next point. */
struct recovery_point {
    int32_t distance;  /* of the native instruction from the block's address, for PC_FIXED */
    uint32_t borrowed; /* a bit for each register whose native value is in `saved` */
    uint16_t offset;
    uint8_t pushed; /* a register whose native value we have pushed, plus 1; or 0 */
    uint8_t source; /* enum pc_source */
    uint8_t done;   /* instructions that have run, but which the cursor has not passed */
    bool is_ahead;  /* the cursor has passed the run, but its last instruction has not run */
};

struct translation {
    uint64_t address;
    uint8_t *code;
    uint8_t *entry;
    struct recovery_point *points;
    struct block_exit exits[EXIT_KIND_COUNT];
    uint8_t *system_call;   /* both NULL unless it ends with one. They perform it */
    uint8_t *spawning_call; /* after which the child goes on natively */
    uint16_t code_size;
    uint16_t point_count;
    uint16_t length; /* of the native code */
    uint16_t slots;
};

/* What machine_translate gets, and where it describes the block. */
struct translation_request {
    uint32_t number;
    uint64_t end;   /* of the readable code */
    bool is_silent; /* it logs nothing */

    struct shape shape;
    struct shaped_site sites[MAX_BLOCK_REFERENCES];
    struct shaped_instruction instructions[MOST_SHAPE_INSTRUCTIONS];
};

/* An entry is the offset of a translation's key from the routines, or 0. */
struct jump_table {
    _Atomic uint32_t buckets[JUMP_TABLE_BUCKETS][JUMP_TABLE_WAYS];
};

/* The key that an empty entry leads to. It is that of no valid address. */
#define UNMATCHED_KEY UINT64_C(0x5555555555555555)

/* Translating. Calls must not overlap. */

bool machine_is_supported(void);

/* Writes the code that all blocks share, for a `routines` whose `code` and `points` are set. Its
 * `entry` blocks all signals, saves the whole state, and calls `dispatch` on the thread's
 * dispatcher stack. Afterwards it undoes all that, and goes to `jump`. */
void machine_write_routines(struct translation *routines, const struct machine_state *state,
                            struct jump_table *table, void (*dispatch)(void));

/* For a block whose `address`, `code` and `points` are set. False if its first instruction cannot
 * be translated. */
bool machine_translate(struct translation *block, struct translation_request *request);

/* These two are safe while other threads run the block. A retired one only leads to its exit. */
void machine_link(const struct translation *block, enum exit_kind kind, const uint8_t *entry);
void machine_retire(const struct translation *block);

/* Where indirect jumps look for an address, and what they must find there to reach a block. */
uint32_t machine_jump_bucket(uint64_t address);
uint32_t machine_jump_entry(const struct translation *block);

/* The value of `limit` that sends a thread to the dispatcher once its cursor is there or beyond. */
static inline uint64_t machine_limit(const uint64_t *cursor)
{
    return 0 - (uint64_t)(uintptr_t)cursor;
}

/* The native state, in the dispatcher. */

struct frame machine_frame(const struct machine_state *state);
uint64_t machine_argument(const struct machine_state *state, unsigned index);

/* Leaves the function at whose entry the thread stands. Sets `target`. */
void machine_return(struct machine_state *state);

struct system_call {
    long number;
    uint64_t arguments[MACHINE_SYSTEM_CALL_ARGUMENTS];
};

struct system_call machine_pending_call(const struct machine_state *state);
void machine_complete_call(struct machine_state *state, long result);

/* Whether the call starts a thread or process, and whether it changes what all translations
 * assume, such as where `state` lies. */
bool machine_call_spawns(struct system_call call);
bool machine_call_ends_translation(struct system_call call);

/* The state in a signal handler's context. */

struct frame machine_interrupted_frame(const ucontext_t *context);
void machine_set_pc(ucontext_t *context, uint64_t pc);
void machine_restore(ucontext_t *context, const struct machine_state *state,
                     struct recovery_point point);

/* Whether a thread may go on in translated code from there. */
bool machine_can_resume(const ucontext_t *context);

/* Whether the context is just behind a system call that has failed with EINTR. */
bool machine_is_after_interruption(const ucontext_t *context);

/* Makes that call again, if it can. `number` is negative if only the code can tell it. */
void machine_restart_call(ucontext_t *context, long number);

/* Natively. */

/* Returns the negated error on failure. It leaves errno alone, and no library can intercept it. */
long machine_system_call(struct system_call call);

#define SYSTEM_CALL(number, ...) machine_system_call((struct system_call){number, {__VA_ARGS__}})

static inline bool call_has_failed(long result)
{
    return result < 0 && result > -4096;
}

/* Addresses are numbers in most of this library. */
static inline uint64_t address_of(const volatile void *pointer)
{
    return (uint64_t)(uintptr_t)pointer;
}

static inline void *pointer_to(uint64_t address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* Whether the word at an address can be read. */
static inline bool machine_can_read(uint64_t address)
{
    /* The kernel reads the new mask before it finds fault with what to do with it. */
    return address != 0 &&
           SYSTEM_CALL(SYS_rt_sigprocmask, UINT32_MAX, address, 0, sizeof(uint64_t)) != -EFAULT;
}

/* The frame of its caller, at the return address. */
struct frame machine_calling_frame(void);
