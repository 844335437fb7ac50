#include "features/cache/model/page_users.h"

#include "features/cache/model/tables.h"

enum { USE_PROCESS, USE_ADDRESS, USE_TIME, USE_THREAD, USE_MISSES };

struct table page_users_create(void)
{
    return table_create("", "", "process address time thread misses");
}

void page_users_add(struct table *uses, const struct scan_context *context,
                    const struct line_groups *groups, unsigned line_bits)
{
    const struct catalog_process *process = &context->catalog->processes.items[context->process];
    for (struct group_cursor at = {0}; process->threads > 1 && line_groups_next(groups, &at);)
        if (at.words[GROUP_MISSES] > 0)
            table_add(uses, (uint64_t[]){context->process, at.group << GROUP_BITS << line_bits,
                                         at.words[GROUP_FIRST_TIME],
                                         context->thread - process->first_thread,
                                         at.words[GROUP_MISSES]});
}

/* Takes the uses of one page, by time. Returns the row after them. */
static size_t describe_page(const struct table *uses, size_t at, uint64_t page[PAGES_WIDTH])
{
    const uint64_t *first = table_row(uses, at);
    uint64_t most = 0;
    page[PAGES_PROCESS] = first[USE_PROCESS];
    page[PAGES_ADDRESS] = first[USE_ADDRESS];
    page[PAGES_FIRST_THREAD] = first[USE_THREAD];
    for (; at < uses->rows && !compare_rows(order_by_keys(USE_TIME), first, table_row(uses, at));
         at++) {
        const uint64_t *use = table_row(uses, at);
        page[PAGES_MAIN_THREAD] =
            use[USE_MISSES] > most ? use[USE_THREAD] : page[PAGES_MAIN_THREAD];
        most = max_u64(most, use[USE_MISSES]);
        page[PAGES_MISSES] += use[USE_MISSES];
    }
    page[PAGES_MISSES_OF_OTHERS] = page[PAGES_MISSES] - first[USE_MISSES];
    return at;
}

static bool continues(const uint64_t *pages, const uint64_t *page)
{
    return pages[PAGES_PROCESS] == page[PAGES_PROCESS] &&
           pages[PAGES_ADDRESS] + pages[PAGES_SIZE] == page[PAGES_ADDRESS] &&
           pages[PAGES_FIRST_THREAD] == page[PAGES_FIRST_THREAD] &&
           pages[PAGES_MAIN_THREAD] == page[PAGES_MAIN_THREAD];
}

void page_users_publish(struct table *uses, unsigned line_bits, struct publisher *publisher)
{
    table_reduce(publisher->team, uses, USE_ADDRESS, USE_MISSES);
    table_sort(uses, order_by_keys(USE_MISSES));
    struct table table = table_from(&model_tables[MODEL_PAGES]);
    for (size_t at = 0; at < uses->rows;) {
        uint64_t page[PAGES_WIDTH] = {[PAGES_SIZE] = UINT64_C(1) << GROUP_BITS << line_bits};
        at = describe_page(uses, at, page);
        uint64_t *pages = table.rows > 0 ? table_row(&table, table.rows - 1) : NULL;
        if (!pages || !continues(pages, page)) {
            table_add(&table, page);
            continue;
        }
        pages[PAGES_SIZE] += page[PAGES_SIZE];
        pages[PAGES_MISSES] += page[PAGES_MISSES];
        pages[PAGES_MISSES_OF_OTHERS] += page[PAGES_MISSES_OF_OTHERS];
    }
    if (team_sum(publisher->team, table.rows) > 0)
        publish_table(publisher, &table, order_by_keys(PAGES_SIZE), NO_VALUE);
    table_free(&table);
}
