#include "features/cache/model/hierarchy.h"

#include "features/cache/model/page_users.h"
#include "features/cache/model/probe.h"
#include "features/cache/model/shared_level.h"
#include "features/cache/model/written_lines.h"

#include <string.h>

_Static_assert((int)MOST_HIERARCHY_TOUCHES <= (int)OUTER_GROUP,
               "a group of misses is passed on whole");

enum { RECENT_BITS = 6 };

struct hierarchy {
    const struct scan_context *context;
    struct model_ledger ledger;
    unsigned line_bits; /* of the last level */
    struct domains domains;
    struct lru_cache tlb;
    struct lru_cache l2;
    bool has_l2;
    struct shared_level shared;
    struct written_lines written;
    struct probe probe;
    struct timeline timeline;
    struct table page_uses;

    /* Of the current thread. */
    const struct domain *domain;
    struct outer_cache *own_last_level; /* NULL if it is shared */
    uint64_t process_salt;              /* which keeps the lines of different processes apart */
    uint64_t recent_misses[1 << RECENT_BITS]; /* lines that the L2 lacked, by their hashes */
    struct line_groups groups;
    uint64_t time; /* in nanoseconds. Between two timestamps, an access counts as one */
    uint64_t step[TIMELINE_WIDTH]; /* the current batch's part of a row of the timeline */
    uint64_t step_start;
    unsigned working_set_bits; /* one in so many lines is looked at */
    struct line_groups working_set;
};

struct hierarchy *hierarchy_create(const struct scan_context *context,
                                   const struct cache_settings *settings, size_t first_metric)
{
    enum { UNSAMPLED_BITS = 24, MOST_SAMPLING_BITS = 6 };
    const struct machine *machine = &settings->machine;
    struct hierarchy *hierarchy = allocate(1, sizeof *hierarchy);
    hierarchy->context = context;
    hierarchy->ledger = (struct model_ledger){context->ledger, first_metric};
    hierarchy->line_bits = hierarchy->written.line_bits =
        log2_exact(machine->caches[CACHE_LL].line_size);
    hierarchy->domains = domains_find(context->catalog, settings);
    hierarchy->tlb = lru_cache_create((struct cache_geometry){
        machine->tlb_entries * machine->page_size, TLB_WAYS, machine->page_size});
    hierarchy->has_l2 = machine->caches[CACHE_L2].size > 0;
    if (hierarchy->has_l2)
        hierarchy->l2 = lru_cache_create(machine->caches[CACHE_L2]);
    hierarchy->shared =
        (struct shared_level){context, &hierarchy->domains, hierarchy->ledger, &hierarchy->timeline,
                              .line_size = machine->caches[CACHE_LL].line_size};
    hierarchy->probe = probe_create(machine->caches[CACHE_D1], hierarchy->ledger);
    hierarchy->timeline = timeline_create(context->catalog);
    hierarchy->page_uses = page_users_create();
    hierarchy->groups.width = GROUP_WORDS;
    hierarchy->working_set.width = 1;
    hierarchy->working_set_bits = (unsigned)min_u64(
        bit_width(context->catalog->amounts.addresses >> UNSAMPLED_BITS), MOST_SAMPLING_BITS);
    return hierarchy;
}

void hierarchy_destroy(struct hierarchy *hierarchy)
{
    if (!hierarchy)
        return;
    domains_free(&hierarchy->domains);
    lru_cache_free(&hierarchy->tlb);
    if (hierarchy->has_l2)
        lru_cache_free(&hierarchy->l2);
    shared_level_free(&hierarchy->shared);
    written_lines_free(&hierarchy->written);
    probe_free(&hierarchy->probe);
    timeline_free(&hierarchy->timeline);
    table_free(&hierarchy->page_uses);
    outer_cache_destroy(hierarchy->own_last_level);
    line_groups_clear(&hierarchy->groups);
    line_groups_clear(&hierarchy->working_set);
    free(hierarchy);
}

void hierarchy_begin_process(struct hierarchy *hierarchy)
{
    hierarchy->written.accounts.of_site.count = hierarchy->probe.accounts.of_site.count = 0;
}

void hierarchy_begin_thread(struct hierarchy *hierarchy)
{
    const struct scan_context *context = hierarchy->context;
    hierarchy->domain =
        &hierarchy->domains.list.items[hierarchy->domains.of_thread[context->thread]];
    if (hierarchy->domain->threads == 1)
        hierarchy->own_last_level = outer_cache_create(hierarchy->domain->shape);
    hierarchy->process_salt = hash_pair(address_space(context), 0) << GROUP_BITS;
    lru_cache_clear(&hierarchy->tlb);
    if (hierarchy->has_l2)
        lru_cache_clear(&hierarchy->l2);
    memset(hierarchy->recent_misses, 0, sizeof hierarchy->recent_misses);
    hierarchy->time = 0;
    hierarchy->step_start = NO_VALUE;
}

void hierarchy_begin_batch(struct hierarchy *hierarchy, const struct batch *batch)
{
    hierarchy->time = max_u64(hierarchy->time, batch->time);
    uint64_t start = timeline_row(&hierarchy->timeline, hierarchy->context->process,
                                  hierarchy->time)[TIMELINE_START];
    if (start != hierarchy->step_start)
        line_groups_clear(&hierarchy->working_set);
    hierarchy->step_start = start;
}

static inline void note_in_working_set(struct hierarchy *hierarchy, uint64_t line)
{
    if (hashed_set(line, UINT64_C(1) << hierarchy->working_set_bits) != 0)
        return;
    uint64_t *seen = line_groups_find(&hierarchy->working_set, line);
    if (!(*seen & line_bit(line)))
        hierarchy->step[TIMELINE_WORKING_SET] += UINT64_C(1) << hierarchy->line_bits
                                                             << hierarchy->working_set_bits;
    *seen |= line_bit(line);
}

/* The TLB sees only the data that D1 lacks. What D1 holds lies on too few pages to miss it. */
static void translate(struct hierarchy *hierarchy, const uint64_t *addresses,
                      struct miss_counts *const *counts, size_t count)
{
    uint64_t pages[MOST_HIERARCHY_TOUCHES];
    uint32_t accounts[MOST_HIERARCHY_TOUCHES];
    uint8_t lookups[MOST_HIERARCHY_TOUCHES];
    struct lru_cache *tlb = &hierarchy->tlb;
    size_t waiting = 0;
    uint64_t latest = NO_VALUE;
    for (size_t i = 0; i < count; i++) {
        if (counts[i]->request == REQUEST_FETCH)
            continue;
        note_in_working_set(hierarchy, addresses[i] >> hierarchy->line_bits);
        pages[waiting] = addresses[i];
        accounts[waiting] = counts[i]->account;
        waiting += addresses[i] >> tlb->line_bits != latest;
        latest = addresses[i] >> tlb->line_bits;
    }
    if (waiting == 0)
        return;
    lru_look_up_all(tlb, pages, waiting, lookups);
    for (size_t i = 0; i < waiting; i++)
        if (lookups[i] != LOOKUP_HIT)
            model_charge(hierarchy->ledger, accounts[i], MODEL_TLB_MISSES, 1);
}

/* A site is foreseen while it goes from line to line, or keeps a stride of up to half a page. */
static inline bool prefetcher_foresees(struct miss_counts *site, uint64_t line, unsigned line_bits)
{
    enum { LONGEST_STRIDE = 2048 };
    int64_t step = (int32_t)((uint32_t)line - site->latest_line);
    int64_t change = step - site->latest_step;
    site->latest_line = (uint32_t)line;
    site->latest_step = (int32_t)step;
    return llabs(step) <= 1 || (llabs(change) <= 1 && llabs(step) << line_bits <= LONGEST_STRIDE);
}

/* One instruction can serve several streams in turn, as in a sparse product. */
static inline bool continues_stream(struct hierarchy *hierarchy, uint64_t line)
{
    enum { SHIFT = 32 - RECENT_BITS, MULTIPLIER = 0x61c88647 };
    uint64_t *recent = hierarchy->recent_misses;
    uint32_t position = (uint32_t)line * MULTIPLIER;
    bool continues = recent[(position - MULTIPLIER) >> SHIFT] == line - 1 ||
                     recent[(position + MULTIPLIER) >> SHIFT] == line + 1;
    recent[position >> SHIFT] = line;
    return continues;
}

static inline void note_l2_miss(struct hierarchy *hierarchy, uint64_t line,
                                const struct miss_counts *site)
{
    model_charge(hierarchy->ledger, site->account, MODEL_L2_MISSES, 1);
    if (site->request == REQUEST_FETCH)
        return;
    uint64_t *group = line_groups_find(&hierarchy->groups, line);
    if (group[GROUP_MISSES]++ == 0)
        group[GROUP_FIRST_TIME] = hierarchy->time;
    if (!(group[GROUP_SEEN] & line_bit(line)))
        model_charge(hierarchy->ledger, site->account, MODEL_COLD_MISSES, 1);
    group[GROUP_SEEN] |= line_bit(line);
}

static inline void reach_memory(struct hierarchy *hierarchy, struct outer_request request)
{
    uint64_t line_size = UINT64_C(1) << hierarchy->line_bits;
    charge_memory(hierarchy->ledger, request, 1, line_size);
    hierarchy->step[request.kind == WRITE_BACK ? TIMELINE_BYTES_WRITTEN : TIMELINE_BYTES_READ] +=
        line_size;
}

static inline void ask_shared(struct hierarchy *hierarchy, struct outer_request request)
{
    request.line += hierarchy->process_salt;
    if (outer_shape_samples(hierarchy->domain->shape, request.line))
        shared_level_add(&hierarchy->shared, request);
}

static void ask_last_level(struct hierarchy *hierarchy, const struct outer_request *requests,
                           size_t count)
{
    if (!hierarchy->own_last_level || count == 0) {
        for (size_t i = 0; i < count; i++)
            ask_shared(hierarchy, requests[i]);
        return;
    }
    uint64_t lines[MOST_HIERARCHY_TOUCHES];
    uint8_t lookups[MOST_HIERARCHY_TOUCHES];
    for (size_t i = 0; i < count; i++)
        lines[i] = requests[i].line;
    outer_cache_fetch(hierarchy->own_last_level, lines, count, lookups);
    for (size_t i = 0; i < count; i++)
        if (lookups[i] != LOOKUP_HIT)
            reach_memory(hierarchy, requests[i]);
}

void hierarchy_take(struct hierarchy *hierarchy, const uint64_t *addresses,
                    struct miss_counts **counts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (LIKELY(counts[i]))
            counts[i]->first_level++;
        else
            counts[i] = counts[i - 1];
    }
    translate(hierarchy, addresses, counts, count);

    uint8_t lookups[MOST_HIERARCHY_TOUCHES];
    if (hierarchy->has_l2)
        lru_look_up_all(&hierarchy->l2, addresses, count, lookups);
    else
        memset(lookups, LOOKUP_MISS, count);
    for (size_t i = 0; i < count; i++)
        if (lookups[i] != LOOKUP_HIT)
            __builtin_prefetch(
                line_groups_find(&hierarchy->groups, addresses[i] >> hierarchy->line_bits), 1);
    struct outer_request requests[MOST_HIERARCHY_TOUCHES];
    size_t missed = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t line = addresses[i] >> hierarchy->line_bits;
        bool is_hidden = prefetcher_foresees(counts[i], line, hierarchy->line_bits);
        if (lookups[i] == LOOKUP_HIT)
            continue;
        is_hidden |= continues_stream(hierarchy, line);
        note_l2_miss(hierarchy, line, counts[i]);
        if (!is_hidden)
            model_charge(hierarchy->ledger, counts[i]->account, MODEL_UNHIDDEN_L2_MISSES, 1);
        requests[missed++] = (struct outer_request){line, counts[i]->account,
                                                    (uint8_t)counts[i]->request, is_hidden};
    }
    ask_last_level(hierarchy, requests, missed);
}

/* A batch touches far less than a last level holds, so its writes may as well come at its end. */
static void write_back(struct hierarchy *hierarchy, const struct batch *batch)
{
    written_lines_list(&hierarchy->written, hierarchy->context->code, batch);
    FOR_EACH (const struct written_line, written, &hierarchy->written.lines) {
        struct outer_request request = {written->line, written->account, WRITE_BACK, true};
        if (!hierarchy->own_last_level)
            ask_shared(hierarchy, request);
        else if (outer_cache_write(hierarchy->own_last_level, request.line))
            reach_memory(hierarchy, request);
    }
    FOR_EACH (const struct streamed_bytes, streamed, &hierarchy->written.streamed) {
        model_charge(hierarchy->ledger, streamed->account, MODEL_BYTES_WRITTEN, streamed->bytes);
        hierarchy->step[TIMELINE_BYTES_WRITTEN] += streamed->bytes;
    }
}

void hierarchy_end_batch(struct hierarchy *hierarchy, struct batch *batch)
{
    shared_level_time(&hierarchy->shared, hierarchy->time, batch->access_count);
    write_back(hierarchy, batch);
    shared_level_time(&hierarchy->shared, hierarchy->time + batch->access_count, 0);
    probe_feed(&hierarchy->probe, hierarchy->context->code, batch);

    uint64_t *row =
        timeline_row(&hierarchy->timeline, hierarchy->context->process, hierarchy->time);
    hierarchy->step[TIMELINE_ACCESSES] = batch->access_count;
    for (size_t column = TIMELINE_ACCESSES; column < TIMELINE_WIDTH; column++)
        row[column] += hierarchy->step[column];
    memset(hierarchy->step, 0, sizeof hierarchy->step);
    hierarchy->time += batch->access_count;
}

void hierarchy_end_thread(struct hierarchy *hierarchy)
{
    probe_end_thread(&hierarchy->probe);
    page_users_add(&hierarchy->page_uses, hierarchy->context, &hierarchy->groups,
                   hierarchy->line_bits);
    line_groups_clear(&hierarchy->groups);
    outer_cache_destroy(hierarchy->own_last_level);
    hierarchy->own_last_level = NULL;
}

uint64_t hierarchy_bytes(const struct hierarchy *hierarchy)
{
    return line_groups_bytes(&hierarchy->groups) + table_bytes(&hierarchy->page_uses) +
           hierarchy->shared.waiting.count * sizeof(struct waiting_request);
}

void hierarchy_settle(struct hierarchy *hierarchy)
{
    shared_level_settle(&hierarchy->shared);
}

void hierarchy_publish(struct hierarchy *hierarchy, struct publisher *publisher)
{
    timeline_publish(&hierarchy->timeline, publisher);
    page_users_publish(&hierarchy->page_uses, hierarchy->line_bits, publisher);
    uint32_t most_threads = 1;
    unsigned sampling_bits = 0;
    FOR_EACH (const struct domain, domain, &hierarchy->domains.list) {
        most_threads = (uint32_t)max_u64(most_threads, domain->threads);
        sampling_bits = (unsigned)max_u64(sampling_bits, domain->shape.sampling_bits);
    }
    if (most_threads == 1)
        return;
    char *sampling = sampling_bits
                         ? text_format(" Its misses are estimated from one in %u of its sets.",
                                       1U << sampling_bits)
                         : text_copy("");
    publish_method(publisher, "Up to %u threads share a last level.%s", most_threads, sampling);
    free(sampling);
}
