/* Translates one block. It borrows two registers that the block does not need for a while: one for
 * the log's cursor, and one for sums. This is `mov rax, [rdi + 8]; jmp next`:
 *
 *     full:   give back rcx and rdx
 *             leave for the dispatcher
 *             (the key)
 *     entry:  borrow rdx and rcx
 *             mov rdx, cursor
 *     again:  jump to `full` if rdx has reached the limit
 *             mov [rdx], the block's number
 *             mov [rdx + 8], rdi
 *             mov rax, [rdi + 8]
 *             lea rdx, [rdx + 16]
 *             mov cursor, rdx
 *             give back rcx and rdx
 *             jmp to the translation of `next`, or at first to the stub
 *     stub:   leave for the dispatcher
 */
#include "runtime/x86_64/branches.h"
#include "runtime/x86_64/decode.h"
#include "runtime/x86_64/logger.h"
#include "runtime/x86_64/routines.h"

#include <stdatomic.h>
#include <string.h>

struct translator {
    struct emitter emitter;
    struct logger logger;
    struct native_block native;
    const uint8_t *again; /* NULL once other registers are borrowed than there */
};

/* The candidate that is needed last, from an instruction on. Earlier ones win a tie. */
static enum gpr choose_register(const struct native_block *native, size_t from, unsigned candidates)
{
    for (size_t i = from; i < native->count && candidates & ~native->instructions[i].used; i++)
        candidates &= ~native->instructions[i].used;
    /* The check of the limit needs rcx anyway. */
    return candidates & gpr_bit(RCX) ? RCX : (enum gpr)log2_exact(candidates);
}

static void choose_registers(struct translator *translator, size_t from)
{
    /* The scratch register stands in for rip, so it must need no prefix. */
    unsigned all = UINT16_MAX & ~gpr_bit(RSP);
    unsigned low = all & UINT8_MAX;
    struct logger *logger = &translator->logger;
    logger->scratch = choose_register(&translator->native, from, low);
    logger->cursor =
        choose_register(&translator->native, from, all & ~gpr_bit(logger->scratch) & ~gpr_bit(RCX));
}

static unsigned borrowed_pair(const struct translator *translator)
{
    return gpr_bit(translator->logger.cursor) | gpr_bit(translator->logger.scratch);
}

static void emit_borrow_pair(struct translator *translator)
{
    emit_borrow(&translator->emitter, translator->logger.cursor);
    emit_borrow(&translator->emitter, translator->logger.scratch);
    emit_load(&translator->emitter, translator->logger.cursor, STATE(cursor));
}

static void emit_give_back_all(struct emitter *emitter)
{
    while (emitter->state.borrowed)
        emit_give_back(emitter, (enum gpr)log2_exact(emitter->state.borrowed));
}

/* No comparison leaves the flags alone. But cursor - limit is negative until the limit is reached,
 * and then its upper half is 0, which jecxz can test. */
static void emit_limit_check(struct translator *translator, const uint8_t *full)
{
    struct emitter *emitter = &translator->emitter;
    bool has_rcx = translator->logger.scratch == RCX;
    if (!has_rcx)
        emit_borrow(emitter, RCX);
    emit_load(emitter, RCX, STATE(limit));
    emit_address(emitter, RCX, (struct memory){RCX, translator->logger.cursor, 1, 0, false});
    EMIT(emitter, 0x48, 0x0f, 0xc9); /* bswap rcx */
    EMIT(emitter, 0x67, 0xe3, 0);    /* jecxz */
    aim_short_jump(emitter->at, full);
    if (!has_rcx)
        emit_give_back(emitter, RCX);
}

static void emit_entry(struct translator *translator, uint32_t number)
{
    struct emitter *emitter = &translator->emitter;
    struct translation *block = emitter->block;
    choose_registers(translator, 0);
    const uint8_t *full = emitter->at;
    emitter->state.borrowed = borrowed_pair(translator) | gpr_bit(RCX);
    emit_give_back_all(emitter);
    block->exits[EXIT_AT_ENTRY] = (struct block_exit){block->address, emitter->at};
    emit_exit_stub(emitter, number, EXIT_AT_ENTRY);

    emit_padding(emitter);
    emit_word(emitter, 0 - block->address);
    block->entry = emitter->at;
    emit_borrow_pair(translator);
    translator->again = emitter->at;
    emit_limit_check(translator, full);
}

static void keep_out_of_the_way(struct translator *translator, size_t next)
{
    if (!(translator->native.instructions[next].used & borrowed_pair(translator)))
        return;
    emit_give_back_all(&translator->emitter);
    choose_registers(translator, next);
    emit_borrow_pair(translator);
    translator->again = NULL;
}

/* A copy lies too far away for [rip + distance], so it gets [scratch + 0], which is as long. */
static void emit_native(struct translator *translator, const struct native_instruction *native)
{
    enum { REGISTER_FIELD = 0x38, LONG_DISPLACEMENT = 0x80 };
    struct emitter *emitter = &translator->emitter;
    enum gpr scratch = translator->logger.scratch;
    if (native->modrm_offset)
        emit_constant(emitter, scratch, native->target);
    uint8_t *modrm = emitter->at + native->modrm_offset;
    emit_instruction(emitter, pointer_to(native->address), native->length);
    if (native->modrm_offset) {
        *modrm = (uint8_t)((*modrm & REGISTER_FIELD) | LONG_DISPLACEMENT | scratch);
        memset(modrm + 1, 0, sizeof(int32_t));
    }
    emitter_set_pc(emitter, native->address + native->length);
}

static bool is_copied(const struct native_instruction *native)
{
    return native->role == ROLE_PLAIN || native->role == ROLE_STRING;
}

static void emit_end(struct translator *translator, const struct native_instruction *last)
{
    struct emitter *emitter = &translator->emitter;
    const struct translation_request *request = translator->logger.request;
    logger_commit(&translator->logger);
    emitter->state.is_ahead = !request->is_silent;
    /* A loop of one block keeps its registers. */
    bool loops = last->role == ROLE_CONDITIONAL && last->target == emitter->block->address &&
                 translator->again;
    if (loops) {
        emit_conditional_jump(emitter, last->condition, translator->again);
        emitter_set_pc(emitter, last->address + last->length);
    }
    if (loops || is_copied(last)) {
        emitter->state.done = 0;
        emitter->state.is_ahead = false;
        emit_give_back_all(emitter);
        emit_onward_exit(emitter, last->address + last->length);
    } else {
        emit_give_back_all(emitter);
        emit_branch(emitter, last, request->number);
    }
    emit_end_stubs(emitter, request->number);
}

bool machine_translate(struct translation *block, struct translation_request *request)
{
    static struct translator translator;
    struct native_block *native = &translator.native;
    decode_block(native, block->address, request);
    if (native->count == 0)
        return false;
    translator.emitter = emitter_open(block);
    translator.logger.emitter = &translator.emitter;
    translator.logger.request = request;

    emit_entry(&translator, request->number);
    logger_begin(&translator.logger, block->address);
    for (size_t i = 0; i < native->count; i++) {
        const struct native_instruction *instruction = &native->instructions[i];
        keep_out_of_the_way(&translator, i);
        logger_before(&translator.logger, instruction);
        if (!is_copied(instruction))
            break;
        emit_native(&translator, instruction);
        logger_after(&translator.logger, instruction);
    }
    const struct native_instruction *last = &native->instructions[native->count - 1];
    emit_end(&translator, last);

    emitter_close(&translator.emitter);
    block->length = (uint16_t)(last->address + last->length - block->address);
    block->slots = request->shape.slots;
    return true;
}

/* The first instruction is longer than a word, so no thread stands inside the bytes that change. */
static void redirect_entry(const struct translation *block, const uint8_t *to)
{
    enum { JUMP = 0xe9, JUMP_LENGTH = 5 };
    uint32_t distance = (uint32_t)(to - (block->entry + JUMP_LENGTH));
    atomic_store((_Atomic uint64_t *)(void *)block->entry, (uint64_t)distance << 8 | JUMP);
}

void machine_retire(const struct translation *block)
{
    redirect_entry(block, block->exits[EXIT_AT_ENTRY].link);
}

void machine_link(const struct translation *block, enum exit_kind kind, const uint8_t *entry)
{
    if (kind != EXIT_AT_ENTRY)
        aim_jump(block->exits[kind].link, entry);
    else if (entry != block->entry)
        redirect_entry(block, entry);
}
