/* The frame that rt_sigreturn takes, and the records of vector registers in a signal's context. */
#pragma once

#include "runtime/machine.h"

#include <signal.h>

/* With longer SVE vectors than 512 bits, the records would not fit in the context. */
enum { LONGEST_VECTOR = 64 };

/* The dispatcher's lies at the top of its stack. */
struct signal_frame {
    siginfo_t info;
    ucontext_t context;
};

/* Where its records begin. */
#define NEON_RECORD offsetof(struct signal_frame, context.uc_mcontext.__reserved)
#define SVE_RECORD (NEON_RECORD + sizeof(struct fpsimd_context))

/* Fills in all of the dispatcher's frame but the flags and the vector registers. */
void signal_frame_complete(const struct machine_state *state);

/* Copies p0 from the dispatcher's frame. */
void signal_frame_restore_predicate(ucontext_t *context, const struct machine_state *state);
