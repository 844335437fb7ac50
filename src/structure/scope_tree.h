/* The scope tree: program > module > file > function > loops and inlined calls > line.
 * A garbage collector's phases nest directly in the program. */
#pragma once

#include "base/buffer.h"
#include "base/string_pool.h"
#include "base/tree_order.h"

#define UNKNOWN_FILE "<unknown file>"
#define UNKNOWN_FUNCTION "<unknown procedure>"

enum scope_kind {
    SCOPE_PROGRAM,
    SCOPE_MODULE,
    SCOPE_FILE,
    SCOPE_FUNCTION,
    SCOPE_LINE,
    SCOPE_LOOP,
    SCOPE_INLINE,
    SCOPE_PHASE,
    SCOPE_KIND_COUNT
};

extern const char *const scope_kind_names[SCOPE_KIND_COUNT];

/* In a tree, no string is NULL and equal strings are equal pointers. */
struct scope {
    enum scope_kind kind;
    uint32_t parent;
    const char *name;         /* a module's path, or a function's or inlined function's name */
    const char *linkage_name; /* of a function; not part of its identity */
    const char *file;
    const char *call_file; /* where an inlined function was called */
    uint32_t call_line;
    uint32_t line;
    uint32_t end_line; /* not part of its identity */
    uint64_t address;  /* a function's entry, a loop's header */
};

/* Scope 0 is the root, and parents precede their children. */
struct scope_tree {
    ARRAY(struct scope) scopes;
    struct string_pool texts;
    struct pair_map numbers;
};

struct scope_tree scope_tree_create(enum scope_kind root_kind, const char *root_name);
void scope_tree_free(struct scope_tree *tree);

/* Finds the child that is described, or adds it. Strings are copied, and NULL means empty. */
uint32_t scope_tree_child(struct scope_tree *tree, uint32_t parent, struct scope child);

/* The line scope that takes a module's cost when nothing more is known. */
uint32_t scope_tree_unknown_line(struct scope_tree *tree, uint32_t module);

/* Sets each function's, loop's and inlined call's last line from the lines of its own file. A loop
 * that has one keeps it, since the optimizer moves other lines into loops. */
void scope_tree_close_lines(struct scope_tree *tree);

/* The nearest scope of one of the kinds, starting at `scope` itself; NO_INDEX if there is none.
 * `kinds` has a bit for each. */
uint32_t scope_tree_enclosing(const struct scope_tree *tree, uint32_t scope, unsigned kinds);

#define KIND_BIT(kind) (1U << (kind))
#define FUNCTION_KINDS (KIND_BIT(SCOPE_FUNCTION) | KIND_BIT(SCOPE_INLINE))

/* The scopes in pre-order. Siblings go by falling `weights` if there are any, then by kind and
 * source position. The caller frees the result. */
uint32_t *scope_tree_preorder(const struct scope_tree *tree, const double *weights);

/* Enters and leaves every scope, in source order. */
void scope_tree_walk(const struct scope_tree *tree, tree_visitor *visit, void *context);

/* Whether the compiler made a function of this name from an OpenMP construct. */
bool is_parallel_region(const char *name);

/* A line has no file of its own in either XML format, so one from another file needs a wrapper. */
static inline bool scope_is_foreign_line(const struct scope_tree *tree, const struct scope *scope)
{
    return scope->kind == SCOPE_LINE && scope->file != tree->scopes.items[scope->parent].file;
}

void scope_pack(const struct scope *scope, struct buffer *buffer);

/* Its strings point into the buffer. */
struct scope scope_unpack(struct unpacker *unpacker);
