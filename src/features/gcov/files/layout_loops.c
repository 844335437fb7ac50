/* A function's loops, and the arcs that count their entries and iterations. */
#include "binary/loops.h"
#include "features/gcov/files/layout.h"
#include "tables/table.h"

/* What a block's lines say about it. */
struct block_lines {
    const struct gcov_line *last; /* NULL if it has none */
    bool has_several;
};

struct loop_maker {
    const struct gcov_function *function;
    struct flow_graph graph;
    struct loop_nest nest;
    struct block_lines *lines;
};

static struct flow_graph graph_of(const struct gcov_function *function)
{
    struct flow_graph graph = {
        .nodes = function->blocks,
        .entry = GCOV_ENTRY_BLOCK,
        .first_edge = allocate((size_t)function->blocks + 1, sizeof(uint32_t)),
        .targets = allocate(function->arcs.count, sizeof(uint32_t)),
        .reachable = allocate(function->blocks, sizeof(bool)),
    };
    uint32_t edges = 0;
    for (uint32_t block = 0; block < function->blocks; block++) {
        for (uint32_t arc = function->first_arc[block]; arc < function->first_arc[block + 1]; arc++)
            if (!(function->arcs.items[arc].flags & ARC_FAKE))
                graph.targets[edges++] = function->arcs.items[arc].target;
        graph.first_edge[block + 1] = edges;
        graph.reachable[block] = true;
    }
    return graph;
}

static struct block_lines *describe_blocks(const struct gcov_function *function)
{
    struct block_lines *blocks = allocate(function->blocks, sizeof *blocks);
    FOR_EACH (const struct gcov_line, line, &function->lines) {
        struct block_lines *block = &blocks[line->block];
        block->has_several |= block->last && block->last->number != line->number;
        block->last = line;
    }
    return blocks;
}

static bool holds(const struct loop_nest *nest, uint32_t loop, uint32_t block)
{
    uint32_t inner = nest->loop_of[block];
    while (inner > loop)
        inner = nest->loops.items[inner].parent;
    return inner == loop;
}

/* Whether the block goes back to the header with nothing but empty blocks between. */
static bool repeats_at_once(const struct loop_maker *maker, uint32_t block, uint32_t header)
{
    const struct flow_graph *graph = &maker->graph;
    for (uint32_t edge = graph->first_edge[block]; edge < graph->first_edge[block + 1]; edge++) {
        uint32_t next = graph->targets[edge];
        bool forwards =
            !maker->lines[next].last && graph->first_edge[next + 1] - graph->first_edge[next] == 1;
        if (next == header || (forwards && graph->targets[graph->first_edge[next]] == header))
            return true;
    }
    return false;
}

/* Leaving from the test at the top of a `for` or a `while` ends no iteration. */
static bool is_top_test(const struct loop_maker *maker, uint32_t block, uint32_t header)
{
    struct block_lines own = maker->lines[block];
    struct block_lines top = maker->lines[header];
    bool is_on_header_line =
        !own.has_several && !top.has_several &&
        (own.last && top.last ? own.last->number == top.last->number : block == header);
    return is_on_header_line && !repeats_at_once(maker, block, header);
}

enum { TERM_LOOP, TERM_IS_ITERATION, TERM_ARC, TERM_WIDTH };

/* An iteration ends by going back to the header, or by leaving after the top test. */
static struct table classify_arcs(const struct loop_maker *maker)
{
    const struct loop_nest *nest = &maker->nest;
    struct table terms = table_create("", "", "loop is_iteration arc");
    for (uint32_t number = 0; number < maker->function->arcs.count; number++) {
        const struct gcov_arc *arc = &maker->function->arcs.items[number];
        for (uint32_t loop = nest->loop_of[arc->target];
             loop > 0 && !holds(nest, loop, arc->source); loop = nest->loops.items[loop].parent)
            table_add(&terms, (uint64_t[]){loop, false, number});
        for (uint32_t loop = nest->loop_of[arc->source]; loop > 0;
             loop = nest->loops.items[loop].parent) {
            uint32_t header = nest->loops.items[loop].header;
            if (arc->target == header ||
                (!holds(nest, loop, arc->target) && !is_top_test(maker, arc->source, header)))
                table_add(&terms, (uint64_t[]){loop, true, number});
        }
    }
    table_sort(&terms, order_by_keys(TERM_WIDTH));
    return terms;
}

/* As in a binary, a loop's line is the first that repeats or leaves it. */
static void find_lines(const struct loop_maker *maker, struct function_layout *layout)
{
    for (uint32_t block = 0; block < maker->function->blocks; block++) {
        const struct gcov_line *line = maker->lines[block].last;
        uint32_t number = maker->nest.loop_of[block];
        if (number == 0 || !line || !loop_nest_is_control(&maker->nest, &maker->graph, block))
            continue;
        struct loop_layout *loop = &layout->loops.items[number - 1];
        bool is_better_file = line->file != loop->file && line->file == maker->function->file;
        if (loop->line == 0 || is_better_file ||
            (line->file == loop->file && line->number < loop->line)) {
            loop->file = line->file;
            loop->line = line->number;
        }
    }
}

uint32_t *layout_add_loops(struct function_layout *layout, const struct gcov_function *function)
{
    struct loop_maker maker = {function, graph_of(function), .lines = describe_blocks(function)};
    maker.nest = loop_nest_find(&maker.graph);
    /* The nest's loop 0 is the function, which so becomes NO_INDEX. */
    for (size_t i = 1; i < maker.nest.loops.count; i++)
        ARRAY_PUSH(&layout->loops,
                   ((struct loop_layout){.parent = maker.nest.loops.items[i].parent - 1,
                                         .file = function->file}));
    uint32_t *loop_of = allocate(function->blocks, sizeof *loop_of);
    for (uint32_t block = 0; block < function->blocks; block++)
        loop_of[block] = maker.nest.loop_of[block] - 1;

    if (layout->loops.count > 0) {
        find_lines(&maker, layout);
        struct table terms = classify_arcs(&maker);
        FOR_ROWS (const uint64_t, term, &terms) {
            struct loop_layout *loop = &layout->loops.items[term[TERM_LOOP] - 1];
            struct term_range *range = term[TERM_IS_ITERATION] ? &loop->iterations : &loop->entries;
            if (range->count++ == 0)
                range->first = (uint32_t)layout->terms.count;
            ARRAY_PUSH(&layout->terms, (uint32_t)term[TERM_ARC]);
        }
        table_free(&terms);
    }
    free(maker.lines);
    loop_nest_free(&maker.nest);
    flow_graph_free(&maker.graph);
    return loop_of;
}
