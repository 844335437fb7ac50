/* Translates one block. It borrows three registers that the block does not use: one points at the
 * thread's state, one is the log's cursor, and one is for sums. This is `ldr x0, [x1, #8]; b next`:
 *
 *     full:   give back the three
 *             leave for the dispatcher
 *             (the key)
 *             give back the registers of the lookup, which lands here
 *     entry:  nop, which becomes a jump when the block is retired
 *             borrow x28, x27 and x26; x28 gets the state's address
 *             ldr x27, cursor
 *     again:  jump to `full` if x27 has reached the limit
 *             str the block's number, [x27]
 *             str x1, [x27, #8]
 *             ldr x0, [x1, #8]
 *             add x27, x27, #16
 *             str x27, cursor
 *             give back the three
 *             b to the translation of `next`, or at first to the stub
 *     stub:   leave for the dispatcher
 */
#include "runtime/aarch64/branches.h"
#include "runtime/aarch64/decode.h"
#include "runtime/aarch64/routines.h"

struct translator {
    struct emitter emitter;
    struct logger logger;
    struct native_block native;
    const uint8_t *again;
    uint8_t *pair_exit; /* the copy of that branch */
};

static unsigned take_register(uint32_t *unused)
{
    unsigned number = bit_width(*unused) - 1;
    *unused &= ~register_bit(number);
    return number;
}

static void choose_registers(struct logger *logger, uint32_t used)
{
    uint32_t unused = ~used & (UINT32_MAX >> 1);
    logger->pointer = take_register(&unused);
    logger->cursor = take_register(&unused);
    logger->scratch = take_register(&unused);
}

static void emit_landing(struct emitter *emitter)
{
    emit_word(emitter, emitter->block->address);
    emitter->state.borrowed = register_bit(IP0) | register_bit(IP1) | register_bit(LOOKUP_REGISTER);
    emit_give_back_all(emitter, IP0);
}

static void emit_entry(struct translator *translator, uint32_t number)
{
    struct emitter *emitter = &translator->emitter;
    const struct logger *logger = &translator->logger;
    struct translation *block = emitter->block;
    const uint8_t *full = emitter->at;
    emitter->state.borrowed = register_bit(logger->pointer) | register_bit(logger->cursor) |
                              register_bit(logger->scratch);
    emit_give_back_all(emitter, logger->pointer);
    block->exits[EXIT_AT_ENTRY] = (struct block_exit){block->address, emitter->at};
    emit_exit_stub(emitter, number, EXIT_AT_ENTRY);

    emit_landing(emitter);
    block->entry = emitter->at;
    emit(emitter, 0xd503201f); /* nop */
    emit_borrow_first(emitter, logger->pointer, logger->cursor);
    emit_borrow(emitter, logger->pointer, logger->scratch);
    emit_load(emitter, logger->cursor, logger->pointer, STATE(cursor));

    /* No comparison leaves the flags alone. But cursor - limit is negative until it is reached. */
    translator->again = emitter->at;
    emit_load(emitter, logger->scratch, logger->pointer, STATE(limit));
    emit_add_index(emitter, logger->scratch, logger->scratch, logger->cursor, WHOLE_INDEX, 0);
    emit_conditional(emitter, 0xb6f80000 | logger->scratch, full); /* tbz scratch, #63 */
}

static void emit_native(struct translator *translator, const struct native_instruction *native)
{
    struct emitter *emitter = &translator->emitter;
    unsigned scratch = translator->logger.scratch;
    if (native->role == ROLE_ADDRESS || native->role == ROLE_LITERAL)
        emit_constant(emitter, scratch, native->target);
    if (native->role == ROLE_ADDRESS)
        emit_copy(emitter, field(native->word, 4, 0), scratch);
    else if (native->role == ROLE_CONDITIONAL)
        translator->pair_exit = emit_conditional(emitter, native->word, emitter->at);
    else
        emit(emitter, native->word | (native->role == ROLE_LITERAL ? scratch << 5 : 0));
    emitter_set_pc(emitter, native->address + INSTRUCTION_SIZE);
    logger_after(&translator->logger);
}

/* For a run that is logged whole, and has come to its target. */
static void emit_leave(struct translator *translator, enum exit_kind kind, uint64_t target)
{
    emitter_arrive_at(&translator->emitter, target);
    emit_give_back_all(&translator->emitter, translator->logger.pointer);
    emit_exit(&translator->emitter, kind, target);
}

static void emit_end(struct translator *translator, const struct native_instruction *last)
{
    struct emitter *emitter = &translator->emitter;
    logger_commit(&translator->logger);
    /* A loop of one block keeps its registers. */
    bool loops = last->role == ROLE_CONDITIONAL && last->target == emitter->block->address;
    if (loops)
        emit_conditional(emitter, last->word, translator->again);
    if (loops || last->role < ROLE_JUMP)
        emit_leave(translator, EXIT_ONWARD, last->address + INSTRUCTION_SIZE);
    else
        emit_branch(&translator->logger, last);
}

/* `state` is that after the branch which gives up an exclusive pair. */
static void emit_pair_exit(struct translator *translator, struct recovery_point state)
{
    struct emitter *emitter = &translator->emitter;
    uint64_t target = translator->native.instructions[translator->native.pair_exit].target;
    aim(translator->pair_exit, emitter->at);
    emitter->state = state;
    emitter_set_pc(emitter, target);
    logger_cut(&translator->logger);
    logger_commit(&translator->logger);
    emit_leave(translator, EXIT_TAKEN, target);
}

bool machine_translate(struct translation *block, struct translation_request *request)
{
    static struct translator translator;
    struct native_block *native = &translator.native;
    decode_block(native, block->address, request->end);
    if (native->count == 0)
        return false;
    translator.emitter = emitter_open(block);
    translator.logger = (struct logger){.emitter = &translator.emitter, .request = request};
    choose_registers(&translator.logger, native->used);

    emit_entry(&translator, request->number);
    logger_begin(&translator.logger, block->address);
    struct recovery_point after_pair_exit = {0};
    for (size_t i = 0; i < native->count; i++) {
        const struct native_instruction *instruction = &native->instructions[i];
        if (i > native->pair_start)
            logger_within_pair(&translator.logger, instruction);
        else
            logger_before(&translator.logger, instruction);
        if (instruction->role < ROLE_JUMP || i == native->pair_exit)
            emit_native(&translator, instruction);
        if (i == native->pair_exit)
            after_pair_exit = translator.emitter.state;
    }
    emit_end(&translator, &native->instructions[native->count - 1]);
    if (native->pair_exit < native->count)
        emit_pair_exit(&translator, after_pair_exit);
    emit_end_stubs(&translator.emitter, request->number);

    emitter_close(&translator.emitter);
    block->length = (uint16_t)(native->count * INSTRUCTION_SIZE);
    block->slots = request->shape.slots;
    return true;
}

void machine_retire(const struct translation *block)
{
    patch_jump(block->entry, block->exits[EXIT_AT_ENTRY].link);
}

void machine_link(const struct translation *block, enum exit_kind kind, const uint8_t *entry)
{
    if (kind != EXIT_AT_ENTRY)
        patch_jump(block->exits[kind].link, entry);
    else if (entry != block->entry)
        patch_jump(block->entry, entry);
}
