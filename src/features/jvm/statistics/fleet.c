/* Publishes the tables of all JVMs, and those of the fleet as a whole. */
#include "features/jvm/statistics/jvm.h"

static void add_window(uint64_t *sum, const uint64_t *added)
{
    bool has_mean = added[WINDOW_SUM] != NO_VALUE;
    if (has_mean) {
        sum[WINDOW_SUM] = (sum[WINDOW_SUM] == NO_VALUE ? 0 : sum[WINDOW_SUM]) + added[WINDOW_SUM];
        sum[WINDOW_SAMPLES] += added[WINDOW_SAMPLES];
    }
    /* NO_VALUE wraps to the lowest. */
    sum[WINDOW_MAX] = max_u64(sum[WINDOW_MAX] + 1, added[WINDOW_MAX] + 1) - 1;
}

/* Over the JVMs that know the figure. A table gives no counts, so its averages weigh alike. */
static void publish_fleet_statistics(struct table *sums, struct publisher *publisher)
{
    struct row_order order = order_by_keys(SUMS_EVENTS);
    struct table fleet = table_from(&jvm_tables[OF_FLEET_STATISTICS]);
    table_gather(publisher->team, sums);
    table_sort(sums, order);
    for (size_t first = 0, end = 1; team_is_root(publisher->team) && first < sums->rows;
         first = end++) {
        uint64_t *sum = table_row(sums, first);
        for (; end < sums->rows && compare_rows(order, sum, table_row(sums, end)) == 0; end++) {
            const uint64_t *added = table_row(sums, end);
            sum[SUMS_EVENTS] = saturating_add(sum[SUMS_EVENTS], added[SUMS_EVENTS]);
            for (size_t window = SUMS_WINDOWS; window < SUMS_WIDTH; window += WINDOW_WIDTH)
                add_window(sum + window, added + window);
        }
        uint64_t *cell = fill_statistic(table_add(&fleet, NULL), sum, false);
        *cell++ = sum[SUMS_IS_FROM_TABLE];
        *cell = end - first;
    }
    publish_from_root(publisher, &fleet);
}

static void publish_fleet_pauses(struct table *lengths, struct publisher *publisher)
{
    struct table fleet = table_from(&jvm_tables[OF_FLEET_PAUSES]);
    table_sum_by_key(lengths, 1);
    table_gather(publisher->team, lengths);
    table_sum_by_key(lengths, 1);
    if (lengths->rows > 0) {
        uint64_t *row = table_add(&fleet, NULL);
        for (size_t i = 0; i < lengths->rows; i++)
            row[0] += table_row(lengths, i)[1];
        describe_durations(lengths, row + 1);
    }
    publish_from_root(publisher, &fleet);
}

void gc_tables_publish(struct gc_tables *tables, struct publisher *publisher)
{
    uint64_t *numbers = publisher_share_texts(publisher, &tables->texts.strings);
    table_renumber_texts(&tables->sampler_sums, numbers);
    for (size_t i = 0; i < GC_TABLE_COUNT; i++)
        table_renumber_texts(&tables->tables[i], numbers);
    free(numbers);

    publish_fleet_pauses(&tables->pause_lengths.table, publisher);
    publish_fleet_statistics(&tables->sampler_sums, publisher);
    /* One rank has all rows of a JVM, so they keep their order. */
    table_sort(&tables->tables[OF_STATISTICS], order_by_keys(1 + SUMS_PART));
    for (size_t i = 0; i < GC_TABLE_COUNT; i++)
        if (i <= OF_CYCLES || team_sum(publisher->team, tables->tables[i].rows) > 0)
            publish_table(publisher, &tables->tables[i], order_by_keys(1), NO_VALUE);
}
