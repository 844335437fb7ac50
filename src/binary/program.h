/* One binary with everything that is known about it. */
#pragma once

#include "binary/debug_info.h"
#include "binary/functions.h"

struct program {
    struct elf_file *file;
    struct elf_file *debug_file; /* NULL if none */
    struct path_rules *rules;
    struct symbols symbols;
    struct functions functions; /* these two only after program_read_code */
    struct debug_info *debug;
};

/* Takes over the file, and reads its symbols. */
struct program *program_open(struct elf_file *file, struct path_rules *rules);
void program_read_code(struct program *program);
void program_close(struct program *program);
