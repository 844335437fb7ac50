#include "system/budget.h"

#include "base/number.h"
#include "base/text.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

/* The margin is for what libraries allocate, and for arrays that fill up between two looks. */
enum { BYTES_BETWEEN_LOOKS = 1 << 20, LEAST_MARGIN = 4 << 20, BUDGET_PER_MARGIN = 32 };

/* Global because every allocation comes here. */
static struct {
    struct budget budget;
    struct growth (*find_growth)(const void *context);
    const void *growth_context;
    uint64_t use_before_growth;
    uint64_t unseen; /* bytes claimed since the latest look */
    uint64_t use;
} state;

static uint64_t look(void)
{
    char text[128] = "";
    int descriptor = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    bool ok = descriptor >= 0 && read(descriptor, text, sizeof text - 1) > 0;
    if (descriptor >= 0)
        close(descriptor);
    state.unseen = 0;
    if (!ok)
        return state.use;

    char *at = text;
    (void)strtoull(at, &at, 10);
    uint64_t resident = strtoull(at, &at, 10);
    uint64_t of_files = strtoull(at, &at, 10);
    uint64_t pages = state.budget.counts_files ? resident : resident - of_files;
    return state.use = pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

void budget_set(struct budget budget)
{
    state.budget = budget;
    memory_set_guard(budget_claim);
}

struct budget budget_get(void)
{
    return state.budget;
}

void budget_watch_growth(struct growth (*find)(const void *context), const void *context)
{
    state.find_growth = find;
    state.growth_context = context;
    state.use_before_growth = look();
}

const char *budget_remedy(void)
{
    /* The sizes are estimates, and leave out the room that arrays have for growing. */
    enum { LEAST_FRACTION = 4 };
    if (!state.find_growth)
        return NULL;
    struct growth growth = state.find_growth(state.growth_context);
    uint64_t all = state.use - min_u64(state.use, state.use_before_growth);
    return growth.bytes > all / LEAST_FRACTION ? growth.remedy : NULL;
}

uint64_t budget_last_use(void)
{
    return state.use;
}

uint64_t budget_measure_use(void)
{
    malloc_trim(0);
    return look();
}

void budget_claim(size_t bytes)
{
    struct budget budget = state.budget;
    state.unseen += bytes;
    if (budget.bytes == 0 || state.unseen < BYTES_BETWEEN_LOOKS)
        return;

    uint64_t wanted = saturating_add(bytes, LEAST_MARGIN + budget.bytes / BUDGET_PER_MARGIN);
    if (range_fits(look(), wanted, budget.bytes) ||
        range_fits(budget_measure_use(), wanted, budget.bytes))
        return;
    state.budget.bytes = 0;
    const char *remedy = budget_remedy();
    fatal("error: a rank needs over %s of memory, and %s allows %s; %s",
          format_size(saturating_add(state.use, wanted)).text, budget.origin,
          format_size(budget.bytes).text,
          remedy ? remedy : "give each rank more, and raise --memory");
}
