/* A native instruction, reduced to what its translation depends on. */
#pragma once

#include "runtime/shape.h"

/* A register is its number. 31 is the stack pointer or zero, as the instruction has it. */
enum {
    CALL_NUMBER = 8,
    IP0 = 16,
    IP1 = 17,
    FRAME_POINTER = 29,
    LINK_REGISTER = 30,
    SP = 31,
    ZERO = 31,
    NO_REGISTER
};

enum { INSTRUCTION_SIZE = 4, PUSHED_SIZE = 16 };

static inline uint32_t register_bit(unsigned number)
{
    return number < SP ? UINT32_C(1) << number : 0;
}

/* Bits `high` to `low` of an instruction, as the architecture's manual counts them. */
static inline unsigned field(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & ((2U << (high - low)) - 1);
}

static inline bool has_bit(uint32_t word, unsigned bit)
{
    return word >> bit & 1;
}

static inline int64_t signed_field(uint32_t word, unsigned high, unsigned low)
{
    int64_t sign = INT64_C(1) << (high - low);
    return (field(word, high, low) ^ sign) - sign;
}

enum role {
    ROLE_PLAIN,          /* it is copied */
    ROLE_ADDRESS,        /* adr and adrp */
    ROLE_LITERAL,        /* a load that is relative to the pc; `word` is one from [x0] instead */
    ROLE_EXCLUSIVE_LOAD, /* these two are copied too */
    ROLE_EXCLUSIVE_STORE,
    ROLE_JUMP,
    ROLE_CONDITIONAL,
    ROLE_CALL,
    ROLE_INDIRECT_JUMP,
    ROLE_INDIRECT_CALL,
    ROLE_RETURN,
    ROLE_SYSTEM_CALL,
};

/* The field `option` of an index register, for one that counts whole. */
enum { WHOLE_INDEX = 3 };

struct access {
    struct shaped_site site; /* without its slots. Its size is 0 if there is no access */
    uint8_t base;            /* NO_REGISTER if the displacement is the whole address */
    uint8_t index;           /* NO_REGISTER for none */
    uint8_t extension;
    uint8_t shift;
    bool is_aligned;   /* down, to its size */
    uint8_t predicate; /* unless the form is plain */
    uint8_t indexes;   /* the vector register of a gather */
};

struct native_instruction {
    uint64_t address;
    uint32_t word;
    enum role role;
    uint32_t used;   /* the registers that it may read or write; a few more do no harm */
    uint64_t target; /* of a direct branch, or the address that it takes */
    struct access access;
};

/* The bytes of an SVE vector; 0 without SVE. */
unsigned vector_length(void);
