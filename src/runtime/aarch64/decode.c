/* AArch64 sorts its encodings into classes by bits 28 to 25. Only accesses, branches and the few
 * instructions that read the pc need more than a copy, so the rest is not told apart. */
#include "runtime/aarch64/decode.h"

#include "runtime/aarch64/accesses.h"
#include "runtime/restartable.h"

static uint32_t registers_at(uint32_t word, unsigned lowest_bits)
{
    uint32_t used = 0;
    for (unsigned low = 0; low <= 16; low++)
        used |= lowest_bits >> low & 1 ? register_bit(field(word, low + 4, low)) : 0;
    return used;
}

/* The fields in which registers stand, each as the bit at which it begins. */
enum { RD = 1 << 0, RN = 1 << 5, RA = 1 << 10, RM = 1 << 16 };

static bool decode_immediate(struct native_instruction *native, uint64_t end)
{
    enum { MOVE_WIDE = 5, EXTRACT = 7 };
    uint32_t word = native->word;
    unsigned group = field(word, 25, 23);
    native->used = registers_at(word, RD | (group > 1 && group != MOVE_WIDE ? RN : 0) |
                                          (group == EXTRACT ? RM : 0));
    /* Beside extr lies an authentication that takes the pc. */
    if (group > 1)
        return group != EXTRACT || field(word, 30, 29) == 0;

    uint64_t distance = (uint64_t)(signed_field(word, 23, 5) * 4 + field(word, 30, 29));
    bool is_page = has_bit(word, 31);
    native->role = ROLE_ADDRESS;
    native->target = is_page ? (native->address & ~UINT64_C(0xfff)) + (distance << 12)
                             : native->address + distance;
    uint64_t next = native->address + INSTRUCTION_SIZE;
    uint32_t following = next < end ? *(const uint32_t *)pointer_to(next) : 0;
    bool is_completed = (following & 0xffc003e0) == (0x91000000 | field(word, 4, 0) << 5); /* add */
    return (is_page && !is_completed) ||
           !names_restartable_sequence(native->address,
                                       native->target + (is_page ? field(following, 21, 10) : 0));
}

static unsigned zeroed_block_size(void)
{
    uint64_t description;
    __asm__("mrs %0, dczid_el0" : "=r"(description));
    return 4U << field((uint32_t)description, 3, 0);
}

static bool decode_system(struct native_instruction *native)
{
    uint32_t word = native->word;
    uint32_t without_register = word & ~UINT32_C(31);
    native->used = registers_at(word, RD);
    /* The hints that sign and authenticate pointers name no register. */
    if ((word & 0xfffff01f) == 0xd503201f)
        native->used = register_bit(IP0) | register_bit(IP1) | register_bit(LINK_REGISTER);
    if (without_register == 0xd50b7420) { /* dc zva */
        native->access = access_at_base(word, ACCESS_STORE, zeroed_block_size(), 0);
        native->access.base = (uint8_t)field(word, 4, 0);
        native->access.is_aligned = true;
    }
    bool moves_thread_pointer = without_register == 0xd51bd040;
    bool switches_sme = (word & 0xfffff0ff) == 0xd503407f || without_register == 0xd51b4240;
    bool signs_with_pc = word == 0xd50324ff; /* pacm */
    return !moves_thread_pointer && !switches_sme && !signs_with_pc;
}

static bool decode_indirect(struct native_instruction *native)
{
    static const enum role roles[] = {ROLE_INDIRECT_JUMP, ROLE_INDIRECT_CALL, ROLE_RETURN};
    uint32_t word = native->word;
    unsigned operation = field(word, 23, 21);
    if (operation > 2 || field(word, 15, 12) != 0)
        return false;
    native->role = roles[operation];
    native->used =
        registers_at(word, RN | (has_bit(word, 24) ? RD : 0)) | register_bit(LINK_REGISTER);
    return native->role != ROLE_RETURN || field(word, 4, 0) == (has_bit(word, 11) ? ZERO : 0);
}

static bool decode_branch(struct native_instruction *native)
{
    uint32_t word = native->word;
    int64_t distance = 0;
    if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
        native->role = has_bit(word, 31) ? ROLE_CALL : ROLE_JUMP;
        native->used = register_bit(LINK_REGISTER);
        distance = signed_field(word, 25, 0);
    } else if ((word & 0xff000000) == 0x54000000) { /* b.cond */
        native->role = ROLE_CONDITIONAL;
        distance = signed_field(word, 23, 5);
    } else if ((word & 0x7c000000) == 0x34000000) { /* cbz, tbz and their opposites */
        native->role = ROLE_CONDITIONAL;
        native->used = registers_at(word, RD);
        distance = signed_field(word, has_bit(word, 25) ? 18 : 23, 5);
    } else if ((word & 0xfe1f0000) == 0xd61f0000) {
        return decode_indirect(native);
    } else if ((word & 0xff000000) == 0xd4000000) { /* svc, and the traps */
        native->role = (word & 0xffe0001f) == 0xd4000001 ? ROLE_SYSTEM_CALL : ROLE_PLAIN;
    } else {
        return (word & 0xffc00000) == 0xd5000000 && decode_system(native);
    }
    native->target = native->address + (uint64_t)(distance * INSTRUCTION_SIZE);
    return true;
}

/* Only conversions and copies between the two sets of registers name a general one. */
static uint32_t used_by_floating_point(uint32_t word)
{
    bool converts = (word & 0x5f200000) == 0x1e000000 || (word & 0x5f20fc00) == 0x1e200000;
    bool copies = (word & 0x9fe08400) == 0x0e000400;
    return converts || copies ? registers_at(word, RD | RN) : 0;
}

static bool decode_instruction(struct native_instruction *native, uint64_t address, uint64_t end)
{
    if (address % INSTRUCTION_SIZE != 0 || address >= end)
        return false;
    uint32_t word = *(const uint32_t *)pointer_to(address);
    unsigned class = field(word, 28, 25);
    *native = (struct native_instruction){.address = address, .word = word};
    if ((class & 0xe) == 0x8)
        return decode_immediate(native, end);
    if ((class & 0xe) == 0xa)
        return decode_branch(native);
    if ((class & 0x5) == 0x4)
        return decode_load_or_store(native);
    if (class == 0x2 && has_bit(word, 31))
        return decode_sve_access(native);
    if ((class & 0x7) == 0x7) {
        native->used = used_by_floating_point(word);
        return true;
    }
    bool has_three_sources = field(word, 28, 24) == 0x1b;
    bool signs_with_pc = (word & 0xffff8000) == 0xdac18000;
    native->used = registers_at(word, RD | RN | RM | (has_three_sources ? RA : 0));
    return class == 0x2 || ((class & 0x7) == 0x5 && !signs_with_pc) || word >> 16 == 0; /* udf */
}

/* What a block has used of the store's limit on references, of a run's slots, and of the registers.
 */
struct demand {
    size_t references;
    size_t slots;
    uint32_t used;
};

static bool add_instruction(struct native_block *block, struct demand *demand, uint64_t start,
                            uint64_t end)
{
    /* The cursor moves on by one immediate, after a head and the stack pointer. */
    enum { MOST_ACCESS_SLOTS = 500, GENERAL_REGISTERS = 31 };
    struct native_instruction *native = &block->instructions[block->count];
    if (block->count == MOST_SHAPE_INSTRUCTIONS ||
        !decode_instruction(native, start + block->count * INSTRUCTION_SIZE, end))
        return false;
    const struct shaped_site *site = &native->access.site;
    demand->references += 1 + (site->size > 0 ? most_accesses(site->form, site->elements) : 0);
    demand->slots += (site->size > 0 ? 1U : 0) + (site->form != SITE_PLAIN) +
                     (site->form == SITE_GATHERED ? words_for(vector_length()) : 0);
    demand->used |= native->used;
    if (demand->references > MAX_BLOCK_REFERENCES || demand->slots > MOST_ACCESS_SLOTS ||
        count_bits(demand->used) > GENERAL_REGISTERS - BORROWED_REGISTERS)
        return false;
    block->count++;
    block->used = demand->used;
    return true;
}

/* Any access of ours between an exclusive load and its store could make the store fail for ever. So
 * the two must lie in one block, with only arithmetic and one way out between them. */
static bool add_rest_of_pair(struct native_block *block, struct demand *demand, uint64_t start,
                             uint64_t end)
{
    const struct native_instruction *load = &block->instructions[block->count - 1];
    while (add_instruction(block, demand, start, end)) {
        const struct native_instruction *native = &block->instructions[block->count - 1];
        if (native->role == ROLE_EXCLUSIVE_STORE) {
            /* A branch to the store itself stays within the pair. */
            uint64_t way_out =
                block->pair_exit < block->count ? block->instructions[block->pair_exit].target : 0;
            return native->access.base == load->access.base &&
                   (way_out <= load->address || way_out > native->address);
        }
        if (native->role == ROLE_CONDITIONAL && block->pair_exit == SIZE_MAX)
            block->pair_exit = block->count - 1;
        else if (native->role != ROLE_PLAIN || native->access.site.size > 0)
            return false;
    }
    return false;
}

/* Then all of a loop's iterations are runs of one block, whose addresses keep their strides. */
static void end_before_loop(struct native_block *block, uint64_t start)
{
    const struct native_instruction *last = &block->instructions[block->count - 1];
    if (last->role == ROLE_CONDITIONAL && start < last->target && last->target <= last->address)
        block->count = (last->target - start) / INSTRUCTION_SIZE;
}

void decode_block(struct native_block *block, uint64_t address, uint64_t end)
{
    struct demand demand = {0};
    block->count = 0;
    block->pair_start = block->pair_exit = SIZE_MAX;
    while (add_instruction(block, &demand, address, end)) {
        size_t latest = block->count - 1;
        enum role role = block->instructions[latest].role;
        if (role >= ROLE_JUMP) {
            end_before_loop(block, address);
            return;
        }
        if (role != ROLE_EXCLUSIVE_LOAD)
            continue;
        if (add_rest_of_pair(block, &demand, address, end)) {
            block->pair_start = latest;
        } else {
            block->count = latest;
            block->pair_exit = SIZE_MAX;
        }
        return;
    }
}
