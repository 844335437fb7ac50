#include "runtime/x86_64/logger.h"

static const enum branch_kind branch_kinds[] = {
    [ROLE_JUMP] = BRANCH_JUMP,
    [ROLE_CONDITIONAL] = BRANCH_CONDITIONAL,
    [ROLE_COUNTING] = BRANCH_CONDITIONAL,
    [ROLE_CALL] = BRANCH_CALL,
    [ROLE_INDIRECT_JUMP] = BRANCH_INDIRECT_JUMP,
    [ROLE_INDIRECT_CALL] = BRANCH_INDIRECT_CALL,
    [ROLE_RETURN] = BRANCH_RETURN,
    [ROLE_SYSTEM_CALL] = BRANCH_SYSTEM_CALL,
};

static struct memory slot_memory(const struct logger *logger, unsigned slot)
{
    return at_register(logger->cursor, slot * (int64_t)sizeof(uint64_t));
}

static uint16_t take_slots(struct logger *logger, size_t count)
{
    uint16_t first = logger->request->shape.slots;
    logger->request->shape.slots = (uint16_t)(first + count);
    return first;
}

void logger_begin(struct logger *logger, uint64_t address)
{
    struct translation_request *request = logger->request;
    request->shape = (struct shape){.address = address, .block = request->number};
    logger->sum_count = 0;
    if (!request->is_silent)
        emit_store_constant(logger->emitter, slot_memory(logger, take_slots(logger, 1)),
                            request->number);
}

static uint16_t log_register(struct logger *logger, enum gpr gpr)
{
    uint16_t slot = take_slots(logger, 1);
    emit_store(logger->emitter, slot_memory(logger, slot), gpr);
    return slot;
}

static uint16_t log_vector(struct logger *logger, struct vector_register vector, unsigned elements)
{
    uint16_t slot = take_slots(logger, max_u64(words_for(vector.bytes), 1));
    emit_store_vector(logger->emitter, slot_memory(logger, slot), vector, elements);
    return slot;
}

/* Returns the register that holds the address, less its displacement. */
static enum gpr add_registers(struct logger *logger, struct memory memory)
{
    struct emitter *emitter = logger->emitter;
    enum gpr sum = memory.base;
    if (memory.is_thread_local) {
        sum = logger->scratch;
        emit_load(emitter, sum, THREAD_POINTER);
        if (memory.base != NO_GPR)
            emit_address(emitter, sum, (struct memory){memory.base, sum, 1, 0, false});
    }
    if (memory.index == NO_GPR)
        return sum;
    emit_address(emitter, logger->scratch,
                 (struct memory){sum, memory.index, memory.scale, 0, false});
    return logger->scratch;
}

/* Accesses that differ only in their displacements share a slot. */
static uint16_t log_address(struct logger *logger, struct memory memory)
{
    if (memory.base == NO_GPR && memory.index == NO_GPR && !memory.is_thread_local)
        return 0;
    for (size_t i = 0; i < logger->sum_count; i++) {
        struct memory known = logger->sums[i].memory;
        if (known.base == memory.base && known.index == memory.index &&
            known.scale == memory.scale && known.is_thread_local == memory.is_thread_local)
            return logger->sums[i].slot;
    }
    uint16_t slot = log_register(logger, add_registers(logger, memory));
    logger->sums[logger->sum_count++] = (struct logged_sum){memory, slot};
    return slot;
}

static struct shaped_site log_access(struct logger *logger, const struct access *access)
{
    struct shaped_site site = {
        .displacement = (uint64_t)access->memory.displacement,
        .slot = log_address(logger, access->memory),
        .size = access->size,
        .kind = (uint8_t)access->kind,
        .form = (uint8_t)access->form,
        .elements = access->elements,
        .index_size = access->index_size,
        .index_step = access->index_size,
        .index_scale = access->index_scale,
    };
    if (access->form != SITE_PLAIN && access->form != SITE_STRING) {
        site.mask_slot = log_vector(logger, access->mask, access->elements);
        site.mask_bits = (uint8_t)(access->mask.bytes == 0 ? 1 : 8 * access->size);
        site.deciding_bit = site.mask_bits - 1;
    }
    if (access->form == SITE_GATHERED)
        site.index_slot = log_vector(logger, access->indexes, access->elements);
    return site;
}

void logger_before(struct logger *logger, const struct native_instruction *native)
{
    struct translation_request *request = logger->request;
    if (request->is_silent)
        return;
    request->instructions[request->shape.instruction_count++] = (struct shaped_instruction){
        native->length, (uint8_t)branch_kinds[native->role], (uint8_t)native->access_count};
    for (size_t i = 0; i < native->access_count; i++)
        request->sites[request->shape.site_count++] = log_access(logger, &native->accesses[i]);
    if (native->role == ROLE_CALL || native->role == ROLE_INDIRECT_CALL ||
        native->role == ROLE_RETURN) {
        const struct shaped_site *of_stack = &request->sites[request->shape.site_count - 1];
        request->shape.stack_slot = of_stack->slot;
        request->shape.stack_shift = (int16_t)of_stack->displacement;
    }
}

static void forget_sums(struct logger *logger, unsigned changed)
{
    size_t kept = 0;
    for (size_t i = 0; i < logger->sum_count; i++) {
        struct memory memory = logger->sums[i].memory;
        if (!(changed & (gpr_bit(memory.base) | gpr_bit(memory.index))))
            logger->sums[kept++] = logger->sums[i];
    }
    logger->sum_count = kept;
}

void logger_after(struct logger *logger, const struct native_instruction *native)
{
    struct translation_request *request = logger->request;
    if (request->is_silent)
        return;
    forget_sums(logger, native->written);
    /* Only now is it known how far a string went, and in which direction. */
    if (native->role == ROLE_STRING)
        request->sites[0].end_slot = log_address(logger, native->accesses[0].memory);
    logger->emitter->state.done++;
}

void logger_commit(struct logger *logger)
{
    if (logger->request->is_silent)
        return;
    emit_address(logger->emitter, logger->cursor,
                 slot_memory(logger, logger->request->shape.slots));
    emit_store(logger->emitter, STATE(cursor), logger->cursor);
}
