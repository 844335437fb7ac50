/* Chains of loads run through general registers, so this follows only those. */
#include "base/number.h"
#include "binary/data_flow.h"

#include <string.h>

enum { RD = 0, RN = 5, RA = 10, RM = 16 };

static uint64_t register_at(uint32_t word, unsigned lowest_bit)
{
    enum { STACK_OR_ZERO = 31 };
    unsigned number = word >> lowest_bit & 31;
    return number == STACK_OR_ZERO ? 0 : UINT64_C(1) << number;
}

static bool matches(uint32_t word, uint32_t mask, uint32_t bits)
{
    return (word & mask) == bits;
}

static void describe_access(struct effect *effect, uint32_t word)
{
    bool is_single = matches(word, 0x3a000000, 0x38000000);
    bool is_pair = matches(word, 0x3a000000, 0x28000000);
    bool has_index = is_single && matches(word, 0x01200c00, 0x00200800);
    bool is_general = !(word >> 26 & 1);
    uint64_t data = is_general ? register_at(word, RD) | (is_pair ? register_at(word, RA) : 0) : 0;
    effect->loads = word >> 22 & (is_single && is_general ? 3 : 1);
    effect->stores = !effect->loads;
    effect->address_reads = register_at(word, RN) | (has_index ? register_at(word, RM) : 0);
    effect->writes = effect->loads ? data : 0;
    effect->reads = effect->stores ? data : 0;
    if (is_single && !has_index)
        effect->cell = hash_pair(word >> RN & 0x1ffff, word >> 30);
}

static uint8_t lane_size_of(uint32_t word)
{
    bool is_neon = matches(word, 0x9f200400, 0x0e200400); /* with three vectors of one kind */
    unsigned operation = word >> 11 & 31;
    if (is_neon && operation >= 0x18)
        return word >> 22 & 1 ? 8 : 4;
    bool is_sve = word >> 24 == 0x65 || matches(word, 0xff20e000, 0x04200000) ||
                  matches(word, 0xff20e000, 0x04000000);
    bool has_size_field = is_sve || (is_neon && operation >= 0x10);
    return (uint8_t)(has_size_field ? 1U << (word >> 22 & 3) : 0);
}

bool effect_of_aarch64(struct effect *effect, const uint8_t *bytes, size_t size)
{
    uint32_t word;
    if (size < sizeof word)
        return false;
    memcpy(&word, bytes, sizeof word);
    effect->lane_size = lane_size_of(word);
    if (matches(word, 0x0a000000, 0x08000000)) {
        describe_access(effect, word);
    } else if (matches(word, 0x1c000000, 0x10000000)) { /* arithmetic with a constant */
        bool has_source = !matches(word, 0x03000000, 0) && !matches(word, 0x03800000, 0x02800000);
        effect->writes = register_at(word, RD);
        effect->reads = has_source ? register_at(word, RN) : 0;
    } else if (matches(word, 0x0e000000, 0x0a000000) && !matches(word, 0x1fe00000, 0x1a400000)) {
        /* Arithmetic on registers, but for ccmp. */
        bool has_third = matches(word, 0x1f000000, 0x1b000000);
        effect->writes = register_at(word, RD);
        effect->reads =
            register_at(word, RN) | register_at(word, RM) | (has_third ? register_at(word, RA) : 0);
    } else if (matches(word, 0xfc000000, 0x94000000) || matches(word, 0xfeff0000, 0xd63f0000)) {
        effect->writes = 1; /* a call's result is in x0 */
    }
    return true;
}
