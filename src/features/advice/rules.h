/* The rules that explain one loop's use of one object. Each returns whether it applies. */
#pragma once

#include "features/advice/evidence.h"

struct subject {
    struct evidence *evidence;
    const struct loop_evidence *loop;
    const struct use *use;
};

struct verdict {
    enum advice_kind kind;
    struct counts after;                /* the use's, once the remedy is applied */
    const struct loop_evidence *widest; /* the outermost loop that the remedy changes, or NULL */
    const struct loop_evidence *before; /* the loop to join it with, or NULL */
    uint32_t first_line;                /* of that loop's nest */
    char *cause;
    char *remedy;
};

typedef bool advice_rule(struct subject subject, struct verdict *verdict);

/* layout_rules.c */
advice_rule rule_of_columns, rule_of_conflicts, rule_of_pages, rule_of_scatter, rule_of_fields;

/* reuse_rules.c */
advice_rule rule_of_sweeps, rule_of_layers, rule_of_neighbours;

/* thread_rules.c */
advice_rule rule_of_shared_lines, rule_of_first_touch;
