#include "runtime/aarch64/signal_frame.h"

#include "runtime/aarch64/instruction.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

unsigned vector_length(void)
{
    if (!(getauxval(AT_HWCAP) & HWCAP_SVE))
        return 0;
    register uint64_t bytes __asm__("x0");
    __asm__ volatile(".inst 0x04bf5020" : "=r"(bytes)); /* rdvl x0, #1 */
    return (unsigned)bytes;
}

static char *frame_of(const struct machine_state *state)
{
    return state->dispatcher_stack - sizeof(struct signal_frame);
}

static void write_record_heads(char *frame)
{
    enum { ALIGNMENT = 16 };
    struct _aarch64_ctx neon = {FPSIMD_MAGIC, sizeof(struct fpsimd_context)};
    memcpy(frame + NEON_RECORD, &neon, sizeof neon);
    size_t size = 0;
    if (vector_length() > 0) {
        size = (SVE_SIG_CONTEXT_SIZE(vector_length() / SVE_VQ_BYTES) + ALIGNMENT - 1) / ALIGNMENT *
               ALIGNMENT;
        struct sve_context sve = {.head = {SVE_MAGIC, (uint32_t)size},
                                  .vl = (uint16_t)vector_length()};
        memcpy(frame + SVE_RECORD, &sve, sizeof sve);
    }
    memset(frame + SVE_RECORD + size, 0, sizeof(struct _aarch64_ctx));
}

void signal_frame_complete(const struct machine_state *state)
{
    ucontext_t *context = &((struct signal_frame *)(void *)frame_of(state))->context;
    memcpy(context->uc_mcontext.regs, state->saved, sizeof context->uc_mcontext.regs);
    context->uc_mcontext.sp = state->saved[SP];
    context->uc_mcontext.pc = state->jump;
    memcpy(&context->uc_sigmask, &state->signal_mask, sizeof state->signal_mask);
    SYSTEM_CALL(SYS_sigaltstack, 0, address_of(&context->uc_stack));
    write_record_heads(frame_of(state));
}

/* Returns its offset in the context's room for records, or SIZE_MAX. */
static size_t find_record(const ucontext_t *context, uint32_t magic, struct _aarch64_ctx *head)
{
    const unsigned char *records = context->uc_mcontext.__reserved;
    for (size_t at = 0; at + sizeof *head <= sizeof context->uc_mcontext.__reserved;
         at += head->size) {
        memcpy(head, records + at, sizeof *head);
        if (head->magic == magic)
            return at;
        if (head->size == 0)
            break;
    }
    return SIZE_MAX;
}

void signal_frame_restore_predicate(ucontext_t *context, const struct machine_state *state)
{
    struct _aarch64_ctx head;
    size_t record = find_record(context, SVE_MAGIC, &head);
    size_t offset = SVE_SIG_PREGS_OFFSET(vector_length() / SVE_VQ_BYTES);
    if (record != SIZE_MAX && head.size > offset)
        memcpy(context->uc_mcontext.__reserved + record + offset,
               frame_of(state) + SVE_RECORD + offset, vector_length() / 8);
}

/* The dispatcher's system calls would end SME's streaming mode, and its frame has no room for the
 * matrix. A context that needs an extra record holds that matrix, or longer vectors than ours. */
bool machine_can_resume(const ucontext_t *context)
{
    enum { MATRIX_MAGIC = 0x54366345, EMPTY_MATRIX_SIZE = 16, FLAGS_OFFSET = 10, IS_STREAMING = 1 };
    struct _aarch64_ctx head;
    if (find_record(context, EXTRA_MAGIC, &head) != SIZE_MAX ||
        (find_record(context, MATRIX_MAGIC, &head) != SIZE_MAX && head.size > EMPTY_MATRIX_SIZE))
        return false;
    size_t sve = find_record(context, SVE_MAGIC, &head);
    return sve == SIZE_MAX || !(context->uc_mcontext.__reserved[sve + FLAGS_OFFSET] & IS_STREAMING);
}
