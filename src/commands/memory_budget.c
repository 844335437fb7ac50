#include "commands/memory_budget.h"

#include "base/number.h"
#include "base/text.h"
#include "system/node_memory.h"

/* What a rank needs for the smallest job. */
enum { LEAST_WORKING_ROOM = 16 << 20 };

bool memory_budget_begin(uint64_t given, const struct team *team, struct error *error)
{
    struct budget budget = {given, "--memory", true};
    if (given == 0)
        budget = node_memory_share(team->ranks_on_node);
    if (budget.bytes == NO_VALUE)
        budget.bytes = 0;
    budget_set(budget);

    uint64_t least = budget.bytes ? budget_measure_use() + LEAST_WORKING_ROOM : 0;
    if (budget.bytes < least)
        error_set(error, EXIT_FAILED,
                  "a rank needs at least %s of memory, and %s allows %s; give each rank more, and "
                  "raise --memory",
                  format_size(least).text, budget.origin, format_size(budget.bytes).text);
    if (team_agree(team, error))
        return true;
    budget_set((struct budget){0});
    return false;
}

void memory_budget_end_sharing(uint64_t given)
{
    if (given == 0)
        budget_set(node_memory_share(1));
}
