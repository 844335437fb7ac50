/* The general registers, by their numbers in instructions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* clang-format off */
enum gpr {
    RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15,
    GPR_COUNT, NO_GPR
};
/* clang-format on */

/* For sets of them. NO_GPR is in none. */
static inline uint16_t gpr_bit(enum gpr gpr)
{
    return (uint16_t)(1U << gpr);
}

/* [base + index * scale + displacement]. Either register can be NO_GPR. */
struct memory {
    enum gpr base;
    enum gpr index;
    unsigned scale;
    int64_t displacement;
    bool is_thread_local; /* it has the prefix fs: */
};

static inline struct memory at_register(enum gpr base, int64_t displacement)
{
    return (struct memory){base, NO_GPR, 1, displacement, false};
}

struct vector_register {
    uint8_t number;
    uint8_t bytes; /* 0 for the mask registers of AVX-512 */
};
