/* Loop nests of a control-flow graph.
 *
 * A loop is a strongly connected component. Its inner loops are the components that remain once
 * the edges to its header are cut. That needs no dominators, so irreducible loops are found too. */
#pragma once

#include "binary/flow_graph.h"

struct loop {
    uint32_t parent;
    uint32_t depth;
    uint32_t header; /* node */
};

struct loop_nest {
    ARRAY(struct loop) loops; /* the first stands for the function; parents precede children */
    uint32_t *loop_of;        /* by node: the innermost */
};

struct loop_nest loop_nest_find(const struct flow_graph *graph);
void loop_nest_free(struct loop_nest *nest);

/* Whether the node repeats or leaves its innermost loop. */
bool loop_nest_is_control(const struct loop_nest *nest, const struct flow_graph *graph,
                          uint32_t node);
