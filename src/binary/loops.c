#include "binary/loops.h"

#include "base/number.h"

#include <string.h>

/* Each level takes one pass over the graph; the limit keeps tangled code linear. */
enum { DEEPEST_LOOP = 32 };

struct visit {
    uint32_t number; /* 0 until visited */
    uint32_t lowest;
    uint32_t next_edge;
    bool is_open; /* not yet assigned to a component */
};

/* Tarjan's algorithm without recursion, over all loops of one depth at once. */
struct search {
    const struct flow_graph *graph;
    struct loop_nest *nest;
    uint32_t *outer; /* each node's loop before this pass */
    struct visit *visits;
    uint32_t visited;
    struct u32_array path;
    struct u32_array open;
};

static bool edge_counts(const struct search *search, uint32_t from, uint32_t to)
{
    uint32_t loop = search->outer[from];
    return search->outer[to] == loop && to != search->nest->loops.items[loop].header;
}

static bool has_self_edge(const struct search *search, uint32_t node)
{
    const struct flow_graph *graph = search->graph;
    for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++)
        if (graph->targets[edge] == node)
            return edge_counts(search, node, node);
    return false;
}

static void close_component(struct search *search, uint32_t root)
{
    struct loop_nest *nest = search->nest;
    bool is_loop = *ARRAY_LAST(&search->open) != root || has_self_edge(search, root);
    if (is_loop) {
        uint32_t parent = search->outer[root];
        struct loop loop = {parent, nest->loops.items[parent].depth + 1, NO_INDEX};
        ARRAY_PUSH(&nest->loops, loop);
    }
    for (uint32_t member = NO_INDEX; member != root;) {
        member = search->open.items[--search->open.count];
        search->visits[member].is_open = false;
        if (is_loop)
            nest->loop_of[member] = (uint32_t)(nest->loops.count - 1);
    }
}

static void enter(struct search *search, uint32_t node)
{
    search->visited++;
    search->visits[node] =
        (struct visit){search->visited, search->visited, search->graph->first_edge[node], true};
    ARRAY_PUSH(&search->path, node);
    ARRAY_PUSH(&search->open, node);
}

static void search_from(struct search *search, uint32_t start)
{
    const struct flow_graph *graph = search->graph;
    enter(search, start);
    while (search->path.count > 0) {
        uint32_t node = *ARRAY_LAST(&search->path);
        struct visit *visit = &search->visits[node];
        if (visit->next_edge == graph->first_edge[node + 1]) {
            search->path.count--;
            if (visit->lowest == visit->number)
                close_component(search, node);
            continue;
        }
        /* After a descent the same edge is looked at again, to take the child's result. */
        uint32_t target = graph->targets[visit->next_edge];
        const struct visit *reached = &search->visits[target];
        bool counts = edge_counts(search, node, target);
        if (counts && reached->number == 0) {
            enter(search, target);
            continue;
        }
        if (counts && reached->is_open && reached->lowest < visit->lowest)
            visit->lowest = reached->lowest;
        visit->next_edge++;
    }
}

static void offer_header(struct loop_nest *nest, uint32_t node, size_t first_new_loop)
{
    struct loop *loop = &nest->loops.items[nest->loop_of[node]];
    if (nest->loop_of[node] >= first_new_loop && node < loop->header)
        loop->header = node;
}

/* The header is the entry with the lowest address; a loop that nothing enters takes any block. */
static void choose_headers(struct loop_nest *nest, const struct flow_graph *graph,
                           size_t first_new_loop)
{
    offer_header(nest, graph->entry, first_new_loop);
    for (uint32_t node = 0; node < graph->nodes; node++)
        for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++)
            if (graph->reachable[node] &&
                nest->loop_of[graph->targets[edge]] != nest->loop_of[node])
                offer_header(nest, graph->targets[edge], first_new_loop);
    for (uint32_t node = 0; node < graph->nodes; node++)
        if (nest->loops.items[nest->loop_of[node]].header == NO_INDEX)
            offer_header(nest, node, first_new_loop);
}

struct loop_nest loop_nest_find(const struct flow_graph *graph)
{
    struct loop_nest nest = {.loop_of = allocate(graph->nodes, sizeof(uint32_t))};
    ARRAY_PUSH(&nest.loops, (struct loop){.header = NO_INDEX});
    struct search search = {
        .graph = graph,
        .nest = &nest,
        .outer = allocate(graph->nodes, sizeof(uint32_t)),
        .visits = allocate(graph->nodes, sizeof(struct visit)),
    };
    size_t first_of_depth = 0;
    for (uint32_t depth = 0; depth < DEEPEST_LOOP && first_of_depth < nest.loops.count; depth++) {
        size_t first_new_loop = nest.loops.count;
        memcpy(search.outer, nest.loop_of, graph->nodes * sizeof(uint32_t));
        memset(search.visits, 0, graph->nodes * sizeof(struct visit));
        for (uint32_t node = 0; node < graph->nodes; node++)
            if (search.outer[node] >= first_of_depth && search.visits[node].number == 0)
                search_from(&search, node);
        choose_headers(&nest, graph, first_new_loop);
        first_of_depth = first_new_loop;
    }
    free(search.outer);
    free(search.visits);
    free(search.path.items);
    free(search.open.items);
    return nest;
}

void loop_nest_free(struct loop_nest *nest)
{
    free(nest->loops.items);
    free(nest->loop_of);
}

bool loop_nest_is_control(const struct loop_nest *nest, const struct flow_graph *graph,
                          uint32_t node)
{
    uint32_t own = nest->loop_of[node];
    const struct loop *loops = nest->loops.items;
    for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++) {
        uint32_t holder = nest->loop_of[graph->targets[edge]];
        while (loops[holder].depth > loops[own].depth)
            holder = loops[holder].parent;
        if (holder != own || graph->targets[edge] == loops[own].header)
            return true;
    }
    return false;
}
