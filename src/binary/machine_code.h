/* Decoded instructions, reduced to what control flow needs. */
#pragma once

#include "binary/elf_file.h"

enum flow {
    FLOW_NEXT,
    FLOW_PADDING,
    FLOW_CALL,
    FLOW_CALL_SLOT, /* through the pointer stored at `target`; 0 if that address is unknown */
    FLOW_BRANCH,    /* to `target` or onward */
    FLOW_JUMP,
    FLOW_JUMP_SLOT, /* a tail call, like FLOW_CALL_SLOT */
    FLOW_DISPATCH,  /* an indirect jump that may stay within the function */
    FLOW_RETURN,
    FLOW_STOP, /* a trap, or a call that does not return */
};

struct machine_instruction {
    uint64_t address;
    uint64_t target;
    uint8_t length;
    uint8_t flow; /* enum flow */
};

/* A switch: its targets are base + (entry << shift). */
struct jump_table {
    uint64_t address;
    uint64_t base;
    uint64_t entries;  /* 0 if no bound was seen */
    uint32_t dispatch; /* the instruction that jumps */
    uint8_t entry_size;
    uint8_t shift;
    bool is_signed;
};

struct machine_code {
    ARRAY(struct machine_instruction) instructions;
    ARRAY(struct jump_table) tables;
    bool ends_at_return; /* if set, decoding may stop after the first */
};

/* Whether control flow can be decoded for this file's architecture. */
bool machine_code_is_supported(const struct elf_file *file);

/* Appends the instructions of a range, without gaps. Bytes that do not decode, and all bytes of
 * an unsupported architecture, become instructions with FLOW_NEXT. */
void machine_code_decode(struct machine_code *code, const struct elf_file *file,
                         struct address_range range);
void machine_code_free(struct machine_code *code);

/* In code sorted by address: the index of the instruction that starts there, or NO_INDEX. */
uint32_t machine_code_find(const struct machine_code *code, uint64_t address);

/* One per architecture; `bytes` holds the whole range. */
void decode_x86_64(struct machine_code *code, const uint8_t *bytes, struct address_range range);
void decode_aarch64(struct machine_code *code, const uint8_t *bytes, struct address_range range);
