/* A native instruction, reduced to what its translation depends on. */
#pragma once

#include "runtime/shape.h"
#include "runtime/x86_64/registers.h"

enum role {
    ROLE_PLAIN,  /* it is copied */
    ROLE_STRING, /* likewise; it has the prefix `rep` */
    ROLE_JUMP,
    ROLE_CONDITIONAL,
    ROLE_COUNTING, /* loop and jrcxz, which reach only 127 bytes */
    ROLE_CALL,
    ROLE_INDIRECT_JUMP,
    ROLE_INDIRECT_CALL,
    ROLE_RETURN,
    ROLE_SYSTEM_CALL,
};

struct access {
    struct memory memory; /* with no register, the displacement is the whole address */
    enum access_kind kind;
    enum site_form form;
    uint16_t size; /* of one element */
    uint8_t elements;
    uint8_t index_size;
    uint8_t index_scale;
    struct vector_register mask;
    struct vector_register indexes;
};

enum { MOST_ACCESSES = 2 };

struct native_instruction {
    uint64_t address;
    uint8_t length;
    enum role role;
    uint16_t used; /* registers, in any way */
    uint16_t written;

    /* If an operand is relative to rip: where its ModRM byte is. Otherwise 0. */
    uint8_t modrm_offset;
    bool takes_address; /* of that operand, without an access */
    uint64_t target;    /* of a direct branch or of that operand. Of a return: the bytes it pops */
    uint8_t condition;
    enum gpr source; /* of an indirect branch; NO_GPR if that is its first access */

    size_t access_count;
    struct access accesses[MOST_ACCESSES]; /* reads first */
};
