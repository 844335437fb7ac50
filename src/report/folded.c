/* stacks.folded, for flame graphs: each chain of functions, and the cost at its end. */
#include "driver/own_costs.h"
#include "report/cells.h"
#include "report/formats.h"

/* A chain of names. The view has more nodes, for each call site and loop. Stack 0 is empty. */
struct stack {
    uint32_t parent;
    uint32_t scope;
    uint64_t cost;
};

struct stacks {
    ARRAY_FIELDS(struct stack);
};

static bool is_frame(const struct result *result, uint32_t node)
{
    const struct view_node *shown = &result->view.nodes.items[node];
    enum scope_kind kind = result->tree.scopes.items[shown->scope].kind;
    return !shown->is_call && KIND_BIT(kind) & (FUNCTION_KINDS | KIND_BIT(SCOPE_PHASE));
}

static struct stacks sum_stacks(const struct result *result)
{
    const struct view *view = &result->view;
    uint32_t metric = (uint32_t)(result_cost(result) - result->metrics.items);
    struct table own = own_costs_of_all(result, &(struct u32_array){&metric, 1, 1});
    uint32_t *stack_of = allocate(view->nodes.count, sizeof *stack_of);
    struct pair_map numbers = {0};
    struct stacks stacks = {0};
    ARRAY_PUSH(&stacks, (struct stack){0});
    for (size_t nth = 1; nth < view->nodes.count; nth++) {
        uint32_t node = view->order[nth];
        uint32_t scope = view->nodes.items[node].scope;
        uint32_t stack = stack_of[view->nodes.items[node].parent];
        if (is_frame(result, node)) {
            const struct scope *frame = &result->tree.scopes.items[scope];
            struct stack longer = {stack, scope, 0};
            stack = 1 + pair_map_number(&numbers, (uint64_t)stack << 32 | frame->kind,
                                        (uintptr_t)frame->name);
            if (stack == stacks.count)
                ARRAY_PUSH(&stacks, longer);
        }
        stack_of[node] = stack;
        stacks.items[stack].cost += table_row(&own, node)[OWN_KEYS];
    }
    pair_map_free(&numbers);
    free(stack_of);
    table_free(&own);
    return stacks;
}

/* The format has no quoting. */
static void write_frame(const struct scope *scope, FILE *stream)
{
    char *name = text_copy(scope->name);
    for (char *at = name; (at = strchr(at, ';'));)
        *at = ':';
    write_plain_text(stream, name);
    if (scope->kind == SCOPE_INLINE)
        fputs("_[i]", stream);
    free(name);
}

bool write_folded(const struct report *report, struct error *error)
{
    const struct result *result = report->result;
    struct output output;
    if (!output_open(&output, report->folder, "stacks.folded", error))
        return false;
    struct stacks stacks = sum_stacks(result);
    struct u32_array path = {0};
    for (uint32_t last = 1; last < stacks.count; last++) {
        if (stacks.items[last].cost == 0)
            continue;
        for (uint32_t at = last; at != 0; at = stacks.items[at].parent)
            ARRAY_PUSH(&path, stacks.items[at].scope);
        while (path.count > 0) {
            write_frame(&result->tree.scopes.items[path.items[--path.count]], output.stream);
            putc(path.count > 0 ? ';' : ' ', output.stream);
        }
        fprintf(output.stream, "%s\n",
                metric_cell_text(result, result_cost(result), stacks.items[last].cost, FOR_PROGRAMS)
                    .text);
    }
    free(path.items);
    free(stacks.items);
    return output_close(&output, error);
}
