/* The programs and libraries that the recorded processes have loaded. Each is opened once. */
#pragma once

#include "base/string_pool.h"
#include "record/own/frame_rules.h"
#include "trace/category.h"

struct module_file {
    char *path;
    struct elf_file *elf; /* NULL if it cannot be read */
    enum category category;
    bool is_tracer;
    struct frame_rules rules;
};

struct module_files {
    struct classifier classifier;
    struct string_pool identities;
    ARRAY(struct module_file *) files; /* by identity */
};

struct module_files module_files_create(void);

/* The file that has this path now. */
struct module_file *module_files_find(struct module_files *files, const char *path);

void module_files_free(struct module_files *files);
