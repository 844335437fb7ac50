/* HPCToolkit's database, version 4: what its writers share. All files are little-endian. */
#pragma once

#include "driver/own_costs.h"
#include "report/formats.h"

enum v4_kind { V4_FUNCTION, V4_INLINE, V4_LOOP, V4_LINE, V4_TOP };

/* A call hangs from the line that makes it, and so does inlined code. */
struct v4_context {
    uint32_t parent;
    enum v4_kind kind;
    uint32_t scope; /* of a function or inlined function */
    const char *file;
    uint32_t line;
};

/* Each metric has a value for each, and an id of V4_SCOPE_COUNT times its number plus this. */
enum v4_scope { V4_EXECUTION, V4_LOCAL, V4_LEXICAL, V4_SCOPE_COUNT };
extern const char *const v4_scope_names[V4_SCOPE_COUNT];

enum { V4_PROGRAM, V4_ENTRY };

struct v4_database {
    const struct result *result;
    const char *folder;
    struct u32_array metrics;
    ARRAY(struct v4_context) contexts; /* parents first */
    uint32_t *context_of;              /* by node of the view */
};

/* A file grows at its end, and is patched where offsets become known. */
void v4_begin(struct buffer *file, const char *tag, size_t sections);
/* Adds zeros, from a multiple of eight on. Returns their offset. */
uint64_t v4_reserve(struct buffer *file, size_t size);
void v4_put(struct buffer *file, uint64_t offset, uint64_t value, size_t size);
/* The section runs from `start` to the file's present end. */
void v4_end_section(struct buffer *file, size_t section, uint64_t start);
/* Frees the buffer. */
bool v4_save(struct buffer *file, const char *footer, const char *folder, const char *name,
             struct error *error);

/* Hatchet reads only ASCII, so other bytes become %XX. The caller frees. */
char *v4_text(const char *text);

bool v4_write_meta(const struct v4_database *database, struct error *error);
bool v4_write_values(const struct v4_database *database, struct error *error);
bool v4_write_yaml(const struct v4_database *database, struct error *error);
