/* Rules for data that several threads use. */
#include "driver/labels.h"
#include "features/advice/nests.h"
#include "features/advice/rules.h"
#include "features/cache/model/tables.h"

#include <math.h>

bool rule_of_shared_lines(struct subject subject, struct verdict *verdict)
{
    const struct use *use = subject.use;
    const double *of = use->counts.of;
    verdict->after.of[FALSE_TRANSFERS] = verdict->after.of[TRUE_TRANSFERS] = 0;
    if (cycles_of_memory(&verdict->after) * 2 >= cycles_of_memory(&use->counts))
        return false;
    if (of[FALSE_TRANSFERS] >= of[TRUE_TRANSFERS]) {
        verdict->kind = ADVICE_FALSE_SHARING;
        verdict->cause =
            text_format("False sharing: threads write different bytes of one cache line "
                        "of %s, which moves between their cores up to %s times.",
                        use->name, count_text(of[FALSE_TRANSFERS]).text);
        verdict->remedy =
            text_format("Pad and align each thread's part of %s to %.0f bytes, or let "
                        "each thread work on a local copy.",
                        use->name, subject.evidence->line_size);
    } else {
        verdict->kind = ADVICE_TRUE_SHARING;
        verdict->cause =
            text_format("Threads write and read the same bytes of %s, whose cache line "
                        "moves between their cores up to %s times.",
                        use->name, count_text(of[TRUE_TRANSFERS]).text);
        verdict->remedy = text_format(
            "Give each thread its own copy of %s, and combine the copies at the end.", use->name);
    }
    return true;
}

/* The thread that came first to nearly all pages of the walk, of which others use many; or
 * NO_VALUE.
 */
static uint64_t first_in_trace(const struct evidence *evidence, const struct walk *walk)
{
    const struct profile *profile = evidence->result->profile;
    struct table bytes = table_of_width(2); /* by first thread */
    double all = 0;
    double foreign = 0;
    FOR_STORED_ROWS (row, cursor, profile, profile_find(profile, model_tables[MODEL_PAGES].name)) {
        uint64_t low = max_u64(row[PAGES_ADDRESS], walk->low);
        uint64_t high = min_u64(saturating_add(row[PAGES_ADDRESS], row[PAGES_SIZE]), walk->high);
        if (row[PAGES_PROCESS] != walk->process || low >= high)
            continue;
        table_add(&bytes, (uint64_t[]){row[PAGES_FIRST_THREAD], high - low});
        all += (double)(high - low);
        foreign += row[PAGES_MAIN_THREAD] != row[PAGES_FIRST_THREAD] ? (double)(high - low) : 0;
    }
    table_sum_by_key(&bytes, 1);
    uint64_t thread = NO_VALUE;
    FOR_ROWS (const uint64_t, row, &bytes)
        if ((double)row[1] >= 0.9 * all && foreign >= 0.3 * all)
            thread = row[0];
    table_free(&bytes);
    return thread;
}

/* Bursts can miss the first touches. So the page faults decide, if they can stand for these pages.
 */
static uint64_t first_to_touch(const struct evidence *evidence, const struct walk *walk)
{
    uint64_t thread = NO_VALUE;
    double most = 0;
    double all = 0;
    FOR_ROWS (const uint64_t, row, &evidence->result->threads) {
        if (row[THREAD_PROCESS] != walk->process)
            continue;
        double faults = counts_of_row(&evidence->source, row + THREAD_KEYS).of[PAGE_FAULTS];
        thread = faults > most ? row[THREAD_NUMBER] : thread;
        most = fmax(most, faults);
        all += faults;
    }
    double bytes = all * (double)evidence->machine[MACHINE_PAGE_SIZE];
    if (!evidence->has_bursts || bytes * 4 < (double)(walk->high - walk->low))
        return first_in_trace(evidence, walk);
    return most >= 0.9 * all ? thread : NO_VALUE;
}

bool rule_of_first_touch(struct subject subject, struct verdict *verdict)
{
    const struct evidence *evidence = subject.evidence;
    const struct use *use = subject.use;
    const struct walk *walk = use_walk(use);
    uint64_t domains = evidence->machine[MACHINE_MEMORY_DOMAINS];
    if (domains < 2 || !walk->is_parallel ||
        use->counts.of[LL_MISSES] * 4 < use->counts.of[L2_MISSES])
        return false;
    uint64_t thread = first_to_touch(evidence, walk);
    if (thread == NO_VALUE)
        return false;
    verdict->kind = ADVICE_FIRST_TOUCH;
    verdict->after = counts_with_fewer_misses(use->counts, L2_MISSES, 1 / (double)domains);
    verdict->cause = text_format(
        "Thread %ju was the first to touch %s, so all of it lies in one of the %ju NUMA "
        "domains, from which every thread fetches it.",
        (uintmax_t)thread, use->name, (uintmax_t)domains);
    verdict->remedy = text_format(
        "Initialise %s in a parallel loop with the same schedule as this one, and pin the threads.",
        use->name);
    return true;
}
