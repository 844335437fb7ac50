/* How to get from a frame to its caller's, as a file's .eh_frame tells it. */
#pragma once

#include "base/pair_map.h"
#include "binary/elf_file.h"

#include <elfutils/libdw.h>

enum rule_base {
    BASE_NONE, /* the register keeps its value, or nothing is known of it */
    BASE_STACK_POINTER,
    BASE_FRAME_POINTER,
    BASE_FRAME_TOP,
};

struct rule_address {
    enum rule_base base;
    uint64_t offset;
};

struct frame_rule {
    struct rule_address top;            /* the caller's stack pointer */
    struct rule_address return_address; /* where these two are saved */
    struct rule_address frame_pointer;
    bool top_is_saved; /* at that address, as in a function that aligns its stack */
    bool is_signal_frame;
};

/* A zeroed one is ready for use. */
struct frame_rules {
    Dwarf_CFI *source;
    struct pair_map numbers;
    ARRAY(struct frame_rule) known;
};

/* For an address as the file numbers it. Where the file is NULL or silent, the rule follows the
 * frame pointer. */
struct frame_rule frame_rule_at(struct frame_rules *rules, const struct elf_file *file,
                                uint64_t address);

void frame_rules_free(struct frame_rules *rules);
