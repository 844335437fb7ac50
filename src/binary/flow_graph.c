#include "binary/flow_graph.h"

#include "base/number.h"

#include <string.h>

enum { LARGEST_JUMP_TABLE = 1 << 16 };

/* Edges are first collected between instructions, packed as source << 32 | target. */
static void add_edge(struct u64_array *edges, uint32_t from, uint32_t to)
{
    if (to != NO_INDEX)
        ARRAY_PUSH(edges, from * (UINT64_C(1) << 32) + to);
}

static uint64_t table_capacity(const struct machine_code *code, const struct jump_table *table)
{
    uint64_t capacity = min_u64(table->entries ? table->entries : NO_VALUE, LARGEST_JUMP_TABLE);
    for (size_t i = 0; i < code->tables.count; i++)
        if (code->tables.items[i].address > table->address)
            capacity = min_u64(capacity, (code->tables.items[i].address - table->address) /
                                             table->entry_size);
    return capacity;
}

/* Returns whether the table had any target. Without a bound, it ends at the first false one. */
static bool add_table_edges(const struct machine_code *code, const struct elf_file *file,
                            const struct jump_table *table, struct u64_array *edges)
{
    size_t known = edges->count;
    uint64_t capacity = table_capacity(code, table);
    for (uint64_t i = 0; i < capacity; i++) {
        const uint8_t *bytes =
            elf_file_bytes(file, table->address + i * table->entry_size, table->entry_size);
        if (!bytes)
            break;
        uint64_t entry = 0;
        memcpy(&entry, bytes, table->entry_size);
        if (table->is_signed)
            entry = sign_extend(entry, table->entry_size);
        uint32_t target = machine_code_find(code, table->base + (entry << table->shift));
        if (target == NO_INDEX && !table->entries)
            break;
        add_edge(edges, table->dispatch, target);
    }
    return edges->count > known;
}

/* The instruction after the last stands for the unknown targets. */
static struct u64_array list_jumps(const struct machine_code *code, const struct elf_file *file)
{
    struct u64_array edges = {0};
    uint32_t count = (uint32_t)code->instructions.count;
    size_t next_table = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct machine_instruction *instruction = &code->instructions.items[i];
        if (instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP)
            add_edge(&edges, i, machine_code_find(code, instruction->target));
        if (instruction->flow != FLOW_DISPATCH)
            continue;
        bool has_table =
            next_table < code->tables.count && code->tables.items[next_table].dispatch == i;
        if (!has_table || !add_table_edges(code, file, &code->tables.items[next_table], &edges))
            add_edge(&edges, i, count);
        next_table += has_table;
    }
    return edges;
}

static bool runs_into_next(const struct machine_code *code, uint32_t index)
{
    const struct machine_instruction *instruction = &code->instructions.items[index];
    return instruction->flow <= FLOW_BRANCH && index + 1 < code->instructions.count &&
           instruction[1].address == instruction->address + instruction->length;
}

/* Returns each instruction's node. */
static uint32_t *cut_into_blocks(struct flow_graph *graph, const struct machine_code *code,
                                 const struct u64_array *jumps, uint32_t entry)
{
    const struct machine_instruction *instructions = code->instructions.items;
    uint32_t count = (uint32_t)code->instructions.count;
    bool *leads = allocate(count + 1, sizeof *leads);
    leads[0] = leads[entry] = leads[count] = true;
    for (size_t i = 0; i < jumps->count; i++)
        leads[(uint32_t)jumps->items[i]] = true;
    for (uint32_t i = 0; i < count; i++)
        leads[i + 1] |= instructions[i].flow == FLOW_BRANCH || !runs_into_next(code, i);

    uint32_t *node_of = allocate(count + 1, sizeof *node_of);
    graph->first_instruction = allocate(count + 2, sizeof(uint32_t));
    for (uint32_t i = 0; i <= count; i++) {
        if (leads[i])
            graph->first_instruction[graph->nodes++] = i;
        node_of[i] = graph->nodes - 1;
    }
    graph->first_instruction[graph->nodes] = count;
    free(leads);
    return node_of;
}

/* Sorted node by node, since most have only one or two. */
static struct u64_array list_edges(const struct flow_graph *graph, const struct machine_code *code,
                                   const struct u64_array *jumps, const uint32_t *node_of)
{
    struct u64_array edges = {0};
    ARRAY_RESERVE(&edges, jumps->count + graph->nodes);
    size_t jump = 0;
    for (uint32_t node = 0; node + 1 < graph->nodes; node++) {
        size_t first = edges.count;
        uint32_t last = graph->first_instruction[node + 1] - 1;
        bool runs_on = runs_into_next(code, last);
        for (; jump < jumps->count && jumps->items[jump] >> 32 == last; jump++) {
            uint32_t target = node_of[(uint32_t)jumps->items[jump]];
            if (runs_on && target > node) {
                add_edge(&edges, node, node + 1);
                runs_on = false;
            }
            add_edge(&edges, node, target);
        }
        if (runs_on)
            add_edge(&edges, node, node + 1);
        if (code->instructions.items[last].flow == FLOW_DISPATCH)
            array_sort(edges.items + first, edges.count - first, sizeof *edges.items,
                       compare_leading_u64);
    }
    return edges;
}

static bool is_padding(const struct flow_graph *graph, const struct machine_code *code,
                       uint32_t node)
{
    for (uint32_t i = graph->first_instruction[node]; i < graph->first_instruction[node + 1]; i++)
        if (code->instructions.items[i].flow != FLOW_PADDING)
            return false;
    return true;
}

/* An unknown jump may lead to any block that nothing else leads to. */
static void adopt_orphans(const struct flow_graph *graph, const struct machine_code *code,
                          struct u64_array *edges)
{
    uint32_t unknown = graph->nodes - 1;
    size_t edge = 0;
    while (edge < edges->count && (uint32_t)edges->items[edge] != unknown)
        edge++;
    if (edge == edges->count)
        return;
    bool *is_target = allocate(graph->nodes, sizeof *is_target);
    is_target[graph->entry] = true;
    for (size_t i = 0; i < edges->count; i++)
        if (!is_padding(graph, code, (uint32_t)(edges->items[i] >> 32)))
            is_target[(uint32_t)edges->items[i]] = true;
    for (uint32_t node = 0; is_target[unknown] && node < unknown; node++)
        if (!is_target[node] && !is_padding(graph, code, node))
            add_edge(edges, unknown, node);
    free(is_target);
}

static void store_edges(struct flow_graph *graph, struct u64_array *edges)
{
    u64_array_make_set(edges);
    graph->first_edge = allocate(graph->nodes + 1, sizeof(uint32_t));
    graph->targets = allocate(edges->count, sizeof(uint32_t));
    for (size_t i = 0; i < edges->count; i++) {
        graph->first_edge[(edges->items[i] >> 32) + 1]++;
        graph->targets[i] = (uint32_t)edges->items[i];
    }
    for (uint32_t node = 0; node < graph->nodes; node++)
        graph->first_edge[node + 1] += graph->first_edge[node];
}

static void mark_reachable(struct flow_graph *graph)
{
    graph->reachable = allocate(graph->nodes, sizeof(bool));
    uint32_t *pending = allocate(graph->nodes, sizeof *pending);
    size_t count = 0;
    pending[count++] = graph->entry;
    graph->reachable[graph->entry] = true;
    while (count > 0) {
        uint32_t node = pending[--count];
        for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++) {
            uint32_t target = graph->targets[edge];
            if (!graph->reachable[target])
                pending[count++] = target;
            graph->reachable[target] = true;
        }
    }
    free(pending);
}

struct flow_graph flow_graph_build(const struct machine_code *code, const struct elf_file *file,
                                   uint64_t entry_address)
{
    struct flow_graph graph = {0};
    uint32_t entry = machine_code_find(code, entry_address);
    struct u64_array jumps = list_jumps(code, file);
    uint32_t *node_of = cut_into_blocks(&graph, code, &jumps, entry);
    graph.entry = node_of[entry];

    struct u64_array edges = list_edges(&graph, code, &jumps, node_of);
    adopt_orphans(&graph, code, &edges);
    store_edges(&graph, &edges);
    mark_reachable(&graph);
    free(edges.items);
    free(jumps.items);
    free(node_of);
    return graph;
}

void flow_graph_free(struct flow_graph *graph)
{
    free(graph->first_instruction);
    free(graph->first_edge);
    free(graph->targets);
    free(graph->reachable);
}
