/* One thread's .hpcrun file, version 4.0, taken apart and checked. */
#pragma once

#include "base/number.h"
#include "base/text.h"
#include "import/decompressor.h"

#define HPCRUN_MAGIC "HPCRUN-profile____"

enum { HPCRUN_PLACEHOLDERS = 0 }; /* the module whose addresses are codes of eight letters */

struct hpcrun_metric {
    char *name;
    uint64_t period; /* which each value is multiplied by */
    bool is_real;
    bool is_shown; /* and not just a formula, or an input to one */
};

struct hpcrun_node {
    uint64_t address;
    uint32_t parent; /* an earlier node, or NO_INDEX */
    uint32_t first_value;
    uint32_t values;
    uint16_t module;
    bool is_unwound;
};

struct hpcrun_value {
    uint64_t bits; /* of an integer or a double */
    uint16_t metric;
};

/* A zeroed one is empty. Parsing another file into it reuses its memory. */
struct hpcrun_file {
    char *host;
    uint64_t pid;
    uint64_t thread;
    uint64_t rank;                 /* NO_VALUE without MPI */
    struct text_list module_paths; /* by id; NULL where the load map has none */
    ARRAY(struct hpcrun_metric) metrics;
    ARRAY(struct hpcrun_node) nodes;
    ARRAY(struct hpcrun_value) values;

    struct u32_array node_ids;
    struct u32_array node_slots; /* a hash table by id: a node, plus 1 */
};

/* The error says what is wrong and where, but names neither the file nor a remedy. */
bool hpcrun_file_parse(struct hpcrun_file *file, struct span bytes, struct error *error);
void hpcrun_file_free(struct hpcrun_file *file);
