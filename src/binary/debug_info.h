/* DWARF: the source line of an address, and the inlined calls within a function. */
#pragma once

#include "binary/elf_file.h"

/* Strings live as long as the debug_info, and equal file names are equal pointers. */
struct source_position {
    const char *file; /* NULL if unknown */
    uint32_t line;
};

/* A function, or one inlined call of a function. */
struct source_frame {
    uint32_t parent;
    uint32_t depth;
    const char *name;         /* NULL if unknown */
    const char *linkage_name; /* NULL if none */
    struct source_position declaration;
    struct source_position call;
};

struct frame_span {
    struct address_range range;
    uint32_t frame;
};

struct function_source {
    bool is_fortran;
    ARRAY(struct source_frame) frames; /* the first is the function itself */
    ARRAY(struct frame_span) spans;    /* a caller's precede its callees' */
};

struct debug_info;

/* `file` is the binary at `binary_path`, or its debug file.
 * NULL if it has no DWARF. The other functions accept that, and then know nothing. */
struct debug_info *debug_info_open(struct elf_file *file, const char *binary_path,
                                   struct path_rules *rules);
void debug_info_close(struct debug_info *info);

struct source_position debug_info_line(struct debug_info *info, uint64_t address);

/* Describes the function that holds `address`. There is always a first frame. */
struct function_source debug_info_function(struct debug_info *info, uint64_t address);
void function_source_free(struct function_source *source);

/* Whether some function asked for so far has its inlined calls in a file that was not found. */
bool debug_info_lacks_split_unit(const struct debug_info *info);
