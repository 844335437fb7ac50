#include "runtime/aarch64/logger.h"

#include <string.h>

static const enum branch_kind branch_kinds[] = {
    [ROLE_JUMP] = BRANCH_JUMP,
    [ROLE_CONDITIONAL] = BRANCH_CONDITIONAL,
    [ROLE_CALL] = BRANCH_CALL,
    [ROLE_INDIRECT_JUMP] = BRANCH_INDIRECT_JUMP,
    [ROLE_INDIRECT_CALL] = BRANCH_INDIRECT_CALL,
    [ROLE_RETURN] = BRANCH_RETURN,
    [ROLE_SYSTEM_CALL] = BRANCH_SYSTEM_CALL,
};

static uint16_t take_slots(const struct logger *logger, size_t count)
{
    uint16_t first = logger->request->shape.slots;
    logger->request->shape.slots = (uint16_t)(first + count);
    return first;
}

static uint16_t log_register(const struct logger *logger, unsigned number)
{
    if (number == SP) {
        emit_add(logger->emitter, logger->scratch, SP, 0);
        number = logger->scratch;
    }
    uint16_t slot = take_slots(logger, 1);
    emit_store(logger->emitter, logger->cursor, slot * sizeof(uint64_t), number);
    return slot;
}

void logger_begin(const struct logger *logger, uint64_t address)
{
    struct translation_request *request = logger->request;
    request->shape = (struct shape){.address = address, .block = request->number};
    if (request->is_silent)
        return;
    emit_constant(logger->emitter, logger->scratch, request->number);
    log_register(logger, logger->scratch);
}

static uint16_t log_address(const struct logger *logger, const struct access *access)
{
    struct emitter *emitter = logger->emitter;
    if (access->base == NO_REGISTER)
        return 0;
    if (access->is_aligned) {
        emit_shift_right(emitter, logger->scratch, access->base, log2_exact(access->site.size));
        emit_shift_left(emitter, logger->scratch, logger->scratch, log2_exact(access->site.size));
    } else if (access->index != NO_REGISTER) {
        emit_add_index(emitter, logger->scratch, access->base, access->index, access->extension,
                       access->shift);
    } else {
        return log_register(logger, access->base);
    }
    return log_register(logger, logger->scratch);
}

/* Leaves their address in the scratch register. */
static uint16_t point_at_slots(const struct logger *logger, size_t bytes)
{
    uint16_t slot = take_slots(logger, words_for(bytes));
    emit_add(logger->emitter, logger->scratch, logger->cursor, slot * sizeof(uint64_t));
    return slot;
}

static struct shaped_site log_access(const struct logger *logger, const struct access *access)
{
    struct shaped_site site = access->site;
    site.slot = log_address(logger, access);
    if (site.form != SITE_PLAIN) {
        site.mask_slot = point_at_slots(logger, vector_length() / 8);
        emit_store_predicate(logger->emitter, logger->scratch, 0, access->predicate);
    }
    if (site.form == SITE_GATHERED) {
        site.index_slot = point_at_slots(logger, vector_length());
        emit_store_vector(logger->emitter, logger->scratch, 0, access->indexes);
    }
    return site;
}

static void add_to_shape(struct translation_request *request, enum branch_kind branch,
                         struct shaped_site site)
{
    request->instructions[request->shape.instruction_count++] =
        (struct shaped_instruction){INSTRUCTION_SIZE, (uint8_t)branch, site.size > 0};
    if (site.size > 0)
        request->sites[request->shape.site_count++] = site;
}

void logger_before(const struct logger *logger, const struct native_instruction *native)
{
    struct translation_request *request = logger->request;
    const struct access *access = &native->access;
    enum branch_kind branch = branch_kinds[native->role];
    if (request->is_silent)
        return;
    add_to_shape(request, branch,
                 access->site.size > 0 ? log_access(logger, access) : access->site);
    if (branch >= BRANCH_CALL && branch <= BRANCH_RETURN) {
        request->shape.stack_slot = log_register(logger, SP);
        request->shape.stack_shift = -(int16_t)sizeof(uint64_t);
    }
}

/* The store has the address of the load. A block's only branch is its last instruction, so the one
 * that leaves the pair counts as none. */
void logger_within_pair(const struct logger *logger, const struct native_instruction *native)
{
    struct translation_request *request = logger->request;
    if (request->is_silent)
        return;
    struct shaped_site site = native->access.site;
    site.slot = request->sites[request->shape.site_count - 1].slot;
    add_to_shape(request, BRANCH_NONE, site);
}

void logger_after(const struct logger *logger)
{
    logger->emitter->state.done += !logger->request->is_silent;
}

void logger_cut(const struct logger *logger)
{
    if (logger->request->is_silent)
        return;
    struct record_head head = {logger->request->number, logger->emitter->state.done,
                               RECORD_CUT_RUN};
    uint64_t word;
    memcpy(&word, &head, sizeof word);
    emit_constant(logger->emitter, logger->scratch, word);
    emit_store(logger->emitter, logger->cursor, 0, logger->scratch);
}

void logger_commit(const struct logger *logger)
{
    if (logger->request->is_silent)
        return;
    emit_add(logger->emitter, logger->cursor, logger->cursor,
             logger->request->shape.slots * sizeof(uint64_t));
    emit_store(logger->emitter, logger->pointer, STATE(cursor), logger->cursor);
    logger->emitter->state.is_ahead = true;
}
