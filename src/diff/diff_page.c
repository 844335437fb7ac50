/* A comparison as a web page. */
#include "diff/advice_changes.h"
#include "report/web/page.h"
#include "system/escape.h"
#include "trace/unit_format.h"

#include <math.h>

static void write_value(long double value, FILE *stream)
{
    if (isfinite(value))
        fprintf(stream, "%.17Lg", value);
    else
        fputs("null", stream);
}

static void write_pair(long double old, long double new, FILE *stream)
{
    putc('[', stream);
    write_value(old, stream);
    putc(',', stream);
    write_value(new, stream);
    putc(']', stream);
}

static void write_findings(const struct comparison *comparison, FILE *stream)
{
    struct finding_pairs pairs = comparison_pair_findings(comparison);
    fputs("\"findings\":[", stream);
    FOR_EACH (const struct finding_pair, pair, &pairs) {
        char *place = finding_pair_place(pair);
        fputs(pair == pairs.items ? "{" : ",{", stream);
        for (enum side side = OLD; side < SIDES; side++)
            page_add_texts(stream, side == OLD ? "old" : "new",
                           (const char *const *)pair->rows[side],
                           pair->rows[side] ? FOUND_WIDTH : 0);
        fputs("\"place\":", stream);
        write_json_text(stream, place);
        putc('}', stream);
        free(place);
    }
    fputs("],\n", stream);
    free(pairs.items);
}

static void write_match(const struct comparison *comparison, size_t number, FILE *stream)
{
    const struct match *match = &comparison->matches.items[number];
    const struct item *item = match->items[match->items[NEW] ? NEW : OLD];
    char *label = match_label(match);
    fprintf(stream, "{\"isLoop\":%d,\"label\":", item->kind == ITEM_LOOP);
    write_json_text(stream, label);
    free(label);
    fputs(",\"values\":[", stream);
    for (size_t m = 0; m < comparison->metrics.count; m++) {
        const long double *values = compared_values(comparison, number, m);
        fputs(m > 0 ? "," : "", stream);
        write_pair(values[OLD], values[NEW], stream);
    }
    struct traffic old = match_traffic(comparison, number, OLD);
    struct traffic new = match_traffic(comparison, number, NEW);
    fprintf(stream, "],\"share\":%g,\"traffic\":[", fmax(old.share, new.share));
    for (size_t level = 0; old.iterations + new.iterations > 0 && level < TRAFFIC_LEVELS; level++) {
        fputs(level > 0 ? "," : "", stream);
        write_pair(old.bytes[level] / old.iterations, new.bytes[level] / new.iterations, stream);
    }
    fputs("]}", stream);
}

void comparison_write_page(const struct comparison *comparison, size_t metric,
                           const struct text_list *names, const struct text_list *obstacles,
                           FILE *page)
{
    struct page_data data;
    page_data_open(&data);
    FILE *stream = data.stream;
    putc('{', stream);
    page_add_texts(stream, "names", (const char *const *)names->items, names->count);
    page_add_texts(stream, "obstacles", (const char *const *)obstacles->items, obstacles->count);
    write_findings(comparison, stream);
    fputs("\"metrics\":[", stream);
    FOR_EACH (const struct shared_metric, shared, &comparison->metrics) {
        fprintf(stream, "%s{\"additive\":%d,\"isRate\":%d,\"isTime\":%d,\"name\":",
                shared == comparison->metrics.items ? "" : ",", shared->is_additive,
                shared->is_rate, text_equal(shared->name, TIME_METRIC));
        write_json_text(stream, shared->name);
        putc('}', stream);
    }
    fputs("],\n\"matches\":[", stream);
    for (size_t i = 0; i < comparison->matches.count; i++) {
        fputs(i > 0 ? ",\n" : "", stream);
        write_match(comparison, i, stream);
    }
    fprintf(stream, "],\n\"order\":%zu}", metric);
    page_write(diff_page, &data, page);
}
