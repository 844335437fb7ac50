/* The plain counts of references. The ledger has them for every trace, with no analysis. */
#include "driver/result.h"
#include "ledger/ledger.h"
#include "system/escape.h"

enum { MOST_SHOWN = 3 };

/* Nobody reads eleven digits of nanoseconds. */
static void print_total(const struct metric *metric, FILE *stream)
{
    if (text_ends_with(metric->name, "_ns"))
        fprintf(stream, "%.2f s of ", metric_value(metric, 0) / 1e9);
    else
        fprintf(stream, "%s ", metric_amount_text(metric, metric->cells[0]).text);
    write_plain_text(stream, metric->name);
}

/* A line for each input that is no trace, with its first few metrics. Phases have their tables. */
static void print_other_totals(const struct result *result, FILE *stream)
{
    const struct metrics *metrics = &result->metrics;
    for (size_t first = 0, end = 0; first < metrics->measured; first = end) {
        const char *group = metrics->items[first].group;
        while (end < metrics->measured && text_equal(metrics->items[end].group, group))
            end++;
        if (text_equal(group, TRACE_GROUP) || text_equal(group, result_phase_group(result)))
            continue;
        for (size_t i = first; i < end && i < first + MOST_SHOWN; i++) {
            fputs(i > first ? ", " : "  ", stream);
            print_total(&metrics->items[i], stream);
        }
        putc('\n', stream);
    }
}

static void summarize(const struct result *result, FILE *stream)
{
    if (result_has_trace(result)) {
        uint64_t instructions = result_total(result, "instructions");
        if (instructions > 0)
            fprintf(stream, "  %s instructions,", format_count(instructions).text);
        fprintf(stream, "%s %s loads, %s stores\n", instructions > 0 ? "" : " ",
                format_count(result_total(result, "loads")).text,
                format_count(result_total(result, "stores")).text);
    }
    print_other_totals(result, stream);
}

const struct feature counts_feature = {
    .name = "counts",
    .metrics = ledger_metrics,
    .summarize = summarize,
};
