/* What a lane holds. Every record begins with a head, and takes a whole number of words. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum record_kind {
    /* In a thread's lane. */
    RECORD_RUN,        /* a block ran. The words of its slots follow; see shape.h */
    RECORD_CUT_RUN,    /* likewise, but a signal came after some of its instructions */
    RECORD_TIME,       /* one word: the time */
    RECORD_STACK,      /* one word: the stack pointer */
    RECORD_WINDOW,     /* a snapshot: runs follow from here on */
    RECORD_PAUSE,      /* no runs follow for now */
    RECORD_SIGNAL,     /* one word: the interrupted address. The handler's runs follow */
    RECORD_SIGNAL_END, /* the handler has returned */
    RECORD_SAMPLE,     /* struct sample, and a snapshot */
    RECORD_ALLOCATION, /* struct allocation, and a snapshot */
    RECORD_RELEASE,    /* one word: the block */
    RECORD_EXEC,       /* the process tries to become another program */

    /* In the lane of a process. */
    RECORD_PROGRAM, /* its path */
    RECORD_MAPPING, /* struct code_mapping, and a path */
    RECORD_SHAPE,   /* struct shape, its sites and its instructions */
    RECORD_SWITCH,  /* the program chooses its part, with hpcmem_start or hpcmem_stop */

    RECORD_WRAP, /* it fills the rest of the ring */
};

/* The head of a plain run is just its block's number. */
struct record_head {
    uint32_t number; /* of a run: its block. Otherwise the words that follow */
    uint16_t done;   /* of a cut run: the instructions that were completed */
    uint16_t kind;
};

/* The registers from which a stack is unwound. */
struct frame {
    uint64_t pc;
    uint64_t stack_pointer;
    uint64_t frame_pointer;
    uint64_t link_register; /* 0 if the processor has none, or its value is unknown */
};

/* A snapshot is a frame, and then the words of the stack from its pointer upward. */
enum { DEEPEST_SNAPSHOT = 32 << 10 };

/* What a thread has used since its last sample. */
struct sample {
    uint64_t running_ns;
    uint64_t kernel_ns; /* a part of that */
    uint64_t asleep_ns;
    uint64_t page_faults;
    uint64_t is_last; /* its snapshot then only names the thread's start routine, if any */
};

struct allocation {
    uint64_t address;
    uint64_t size;
    uint64_t is_anonymous_mapping;
};

/* Executable pages of a file. */
struct code_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
};

static inline size_t words_for(size_t bytes)
{
    return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}
