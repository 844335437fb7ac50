/* Finds the functions whose allocations cost time: in the allocator, and in the page faults of the
 * loops that then use the fresh memory. */
#include "features/advice/diagnosis.h"
#include "features/advice/nests.h"

#include <math.h>

struct allocating_function {
    double in_allocator;
    double in_faults;
    uint64_t allocations; /* of the objects that it allocates more than once */
    uint64_t renewals;
    struct u32_array objects;
};

static double renewed_bytes(const struct data_object *object)
{
    return object->function == NO_INDEX ? 0 : (double)object->size * (double)object->renewals;
}

/* Roughly in calls of the allocator, to which each fresh page adds a fault. */
static uint64_t weight_of(const struct data_object *object)
{
    enum { BYTES_PER_CALL = 512 };
    return object->allocations + (uint64_t)(renewed_bytes(object) / BYTES_PER_CALL);
}

static void add_objects(const struct evidence *evidence, struct allocating_function *functions)
{
    const struct data_objects *objects = &evidence->objects;
    enum { OBJECT, WEIGHT };
    struct table order = table_of_width(2);
    for (size_t i = 0; i < objects->count; i++) {
        const struct data_object *object = &objects->items[i];
        bool is_repeated =
            object->renewals > 0 || object->allocations > evidence->result->processes.rows;
        if (object->function != NO_INDEX && !object->is_internal && is_repeated)
            table_add(&order, (uint64_t[]){i, weight_of(object)});
    }
    table_sort(&order, order_by_largest(WEIGHT, 1));
    FOR_ROWS (const uint64_t, row, &order) {
        const struct data_object *object = &objects->items[row[OBJECT]];
        struct allocating_function *function = &functions[object->function];
        function->allocations += object->allocations;
        function->renewals += object->renewals;
        ARRAY_PUSH(&function->objects, (uint32_t)row[OBJECT]);
    }
    table_free(&order);
}

/* A call counts for the nearest function on its path that owns objects. */
static void add_calls(const struct evidence *evidence, struct allocating_function *functions)
{
    const struct view_node *nodes = evidence->result->view.nodes.items;
    FOR_EACH (const struct allocator_call, call, &evidence->allocator_calls) {
        uint32_t node = call->node;
        while (node > 0 && functions[nodes[node].scope].objects.count == 0)
            node = nodes[node].parent;
        functions[nodes[node].scope].in_allocator +=
            evidence->is_timed ? call->counts.of[TIME] : cycles_in_all(&call->counts);
    }
}

/* A loop's time in the kernel is shared out by the bytes that each of its objects had to get. */
static void add_faults(const struct evidence *evidence, const struct loop_evidence *loop,
                       struct allocating_function *functions)
{
    double fresh = 1;
    FOR_EACH (const struct use, use, &loop->uses) {
        const struct data_object *object = use_object(evidence, use);
        if (use->counts.of[STORES] > 0 && object->size != NO_VALUE)
            fresh += renewed_bytes(object) + (double)object->size;
    }
    FOR_EACH (const struct use, use, &loop->uses) {
        const struct data_object *object = use_object(evidence, use);
        if (use->counts.of[STORES] > 0 && renewed_bytes(object) > 0)
            functions[object->function].in_faults +=
                loop->counts.of[KERNEL_TIME] * renewed_bytes(object) / fresh;
    }
}

static char *short_name(const struct data_object *object)
{
    return *object->variable ? text_copy(object->variable) : object_phrase(object);
}

static struct diagnosis describe(const struct evidence *evidence, uint32_t scope,
                                 const struct allocating_function *function)
{
    const struct data_object *costliest = &evidence->objects.items[function->objects.items[0]];
    struct text_list names = {0};
    FOR_EACH (const uint32_t, number, &function->objects) {
        char *name = short_name(&evidence->objects.items[*number]);
        if (text_list_find(&names, name) == names.count)
            text_list_add(&names, name);
        free(name);
    }
    double cost = function->in_allocator + function->in_faults;
    struct diagnosis diagnosis = {
        .kind = ADVICE_ALLOCATION,
        .scope = scope,
        .object = short_name(costliest),
        .object_size = shown_size(evidence, costliest),
        .share = cost / evidence->total_cost,
        .gain = cost / evidence->total_cost,
        .cause =
            text_format("It makes %s%s allocations, for ", evidence->has_bursts ? "at least " : "",
                        format_count(function->allocations).text),
    };
    append_names(&diagnosis.cause, &names);
    text_append(&diagnosis.cause, ", as at %s. ", costliest->name);
    if (function->in_faults * 10 > cost)
        text_append(
            &diagnosis.cause,
            "Page faults on the fresh memory are %.0f%% of this cost, and the rest is in the "
            "allocator.",
            100 * function->in_faults / cost);
    else
        text_append(&diagnosis.cause, "This cost is in the allocator.");
    diagnosis.remedy =
        text_copy(function->renewals * 2 >= function->allocations
                      ? "Allocate these buffers once, and keep them for the next use."
                      : "Take these blocks from a pool, which allocates many at once.");
    text_list_free(&names);
    return diagnosis;
}

void diagnose_allocation(const struct evidence *evidence, struct diagnoses *diagnoses)
{
    size_t scopes = evidence->result->tree.scopes.count;
    struct allocating_function *functions = allocate(scopes, sizeof *functions);
    add_objects(evidence, functions);
    add_calls(evidence, functions);
    FOR_EACH (const struct loop_evidence, loop, &evidence->loops)
        if (evidence->is_timed)
            add_faults(evidence, loop, functions);
    for (uint32_t scope = 0; scope < scopes; scope++) {
        const struct allocating_function *function = &functions[scope];
        if (function->objects.count > 0 && function->in_allocator + function->in_faults > 0)
            ARRAY_PUSH(diagnoses, describe(evidence, scope, function));
        free(function->objects.items);
    }
    free(functions);
}
