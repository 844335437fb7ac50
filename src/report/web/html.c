/* report.html: the page in web/, with the result as JSON in the place of its marker. */
#include "driver/focus.h"
#include "driver/labels.h"
#include "report/cells.h"
#include "report/formats.h"
#include "report/web/page.h"

#include <math.h>
#include <string.h>

enum { MOST_TABLE_ROWS = 50000, LARGEST_SOURCE = 2 << 20, SOURCE_BUDGET = 16 << 20 };

struct page_writer {
    const struct result *result;
    FILE *stream;
    struct string_pool strings;
};

static void write_number(FILE *stream, const char *digits)
{
    bool is_number = *digits && strspn(digits, "0123456789+-.e") == strlen(digits);
    fputs_unlocked(is_number ? digits : "null", stream);
}

static uint32_t string_number(struct page_writer *writer, const char *text)
{
    return string_pool_number(&writer->strings, text);
}

static uint32_t name_number(struct page_writer *writer, uint32_t number)
{
    const struct scope_tree *tree = &writer->result->tree;
    if (!(KIND_BIT(tree->scopes.items[number].kind) & FUNCTION_KINDS))
        return string_number(writer, tree->scopes.items[number].name);
    char *name = readable_function_name(tree, number);
    if (is_parallel_region(tree->scopes.items[number].name))
        text_append(&name, " (OpenMP)");
    uint32_t string = string_number(writer, name);
    free(name);
    return string;
}

static bool is_on_page(const struct metric *metric)
{
    return metric->is_shown && metric->kind <= METRIC_DERIVED;
}

/* The measured metrics that it adds up, which are the columns of the table "threads". */
static void write_terms(const struct metrics *metrics, const struct metric *metric, FILE *stream)
{
    fputs(",\"terms\":[", stream);
    for (size_t m = 0, written = 0; metric->weights && m < metrics->measured; m++)
        for (uint64_t repeat = 0; repeat < metric->weights[m]; repeat++) {
            fputs(written++ ? "," : "", stream);
            write_json_text(stream, metrics->items[m].name);
        }
    putc(']', stream);
}

/* The page shows fewer, and the other digits of ratios would be half of its size. */
static double with_six_digits(double value)
{
    if (value == 0 || fabs(value) >= 1e5 || fabs(value) < 1e-15)
        return value;
    double scale = pow(10, 5 - floor(log10(fabs(value))));
    return round(value * scale) / scale;
}

static void add_value(struct piece *piece, const struct result *result, const struct metric *metric,
                      uint64_t cell)
{
    if (cell == NO_VALUE || (metric->type == VALUE_REAL && !isfinite(cell_to_real(cell))))
        piece_add(piece, ",null");
    else if (metric->type == VALUE_REAL)
        piece_add_cell(piece, result, metric, cell_from_real(with_six_digits(cell_to_real(cell))));
    else
        piece_add_cell(piece, result, metric, cell);
}

/* Each row: parent, kind, name, file, line, last line, and then the metrics. */
static void write_scopes(struct page_writer *writer)
{
    const struct result *result = writer->result;
    FILE *stream = writer->stream;
    fputs("\"metrics\":[", stream);
    for (size_t m = 0, shown = 0; m < result->metrics.count; m++) {
        const struct metric *metric = &result->metrics.items[m];
        if (!is_on_page(metric))
            continue;
        fprintf(stream, "%s{\"additive\":%d,\"isCost\":%d,\"name\":", shown++ ? "," : "",
                metric->kind == METRIC_ADDITIVE, metric == result_cost(result));
        write_json_text(stream, metric->name);
        write_terms(&result->metrics, metric, stream);
        putc('}', stream);
    }
    fputs("],\n\"scopes\":[", stream);
    struct piece piece;
    piece_begin(&piece, stream);
    for (uint32_t nth = 0; nth < result->tree.scopes.count; nth++) {
        uint32_t number = result->order[nth];
        const struct scope *scope = &result->tree.scopes.items[number];
        if (nth > 0)
            piece_add(&piece, ",\n");
        piece_add_integer(&piece, "[", nth ? result->positions[scope->parent] : 0);
        piece_add_integer(&piece, ",", scope->kind);
        piece_add_integer(&piece, ",", name_number(writer, number));
        piece_add_integer(&piece, ",", string_number(writer, scope->file));
        piece_add_integer(&piece, ",", scope->line);
        piece_add_integer(&piece, ",", scope->end_line);
        FOR_EACH (const struct metric, metric, &result->metrics)
            if (is_on_page(metric))
                add_value(&piece, result, metric, metric->cells[number]);
        piece_add(&piece, "]");
    }
    piece_flush(&piece);
    fputs("],\n\"application\":[0", stream);
    for (uint32_t i = 0; i < result->tree.scopes.count; i++)
        if (result->tree.scopes.items[result->order[i]].kind == SCOPE_MODULE &&
            is_in_focus(result, result->order[i]))
            fprintf(stream, ",%u", i);
    fputs("],\n", stream);
    const struct text_list *strings = &writer->strings.strings;
    page_add_texts(stream, "strings", (const char *const *)strings->items, strings->count);
    page_add_texts(stream, "kinds", scope_kind_names, SCOPE_KIND_COUNT);
}

/* Each row: the caller's row, the function's scope, that of the call, and then the additive
 * metrics. */
static void write_calls(const struct page_writer *writer)
{
    const struct result *result = writer->result;
    const struct view *view = &result->view;
    uint32_t *rows = allocate(view->nodes.count, sizeof *rows);
    fputs("\"calls\":[", writer->stream);
    struct piece piece;
    piece_begin(&piece, writer->stream);
    for (uint32_t nth = 0, count = 0; view->has_contexts && nth < view->nodes.count; nth++) {
        uint32_t node = view->order[nth];
        if (node != 0 && !view_is_function(view, &result->tree, node))
            continue;
        rows[node] = count++;
        if (node != 0)
            piece_add(&piece, ",\n");
        piece_add_integer(&piece, "[", node ? rows[view_caller(view, &result->tree, node)] : 0);
        piece_add_integer(&piece, ",", result->positions[view->nodes.items[node].scope]);
        const struct view_node *call = &view->nodes.items[view->nodes.items[node].parent];
        piece_add_integer(&piece, ",", node && call->is_call ? result->positions[call->scope] : 0);
        for (size_t m = 0; m < result->metrics.count; m++) {
            if (!is_on_page(&result->metrics.items[m]))
                continue;
            if (view->cells[m])
                piece_add_cell(&piece, result, &result->metrics.items[m], view->cells[m][node]);
            else
                piece_add(&piece, ",null");
        }
        piece_add(&piece, "]");
    }
    piece_flush(&piece);
    fputs("],\n", writer->stream);
    free(rows);
}

/* The files with most cost come first, as long as the budget lasts. */
static void write_sources(const struct page_writer *writer)
{
    const struct result *result = writer->result;
    const uint64_t *cost = result_cost(result)->cells;
    struct table files = table_create("", "", "source cost");
    for (size_t i = 0; i < result->tree.scopes.count; i++) {
        const struct scope *scope = &result->tree.scopes.items[i];
        const struct source_file *source =
            scope->kind == SCOPE_LINE ? result_source(result, scope->file) : NULL;
        if (source)
            table_add(&files, (uint64_t[]){(uint64_t)(source - result->sources.items), cost[i]});
    }
    table_sum_by_key(&files, 1);
    table_sort(&files, order_by_largest(1, 1));
    fputs("\"sources\":[", writer->stream);
    for (size_t i = 0, used = 0; i < files.rows && used < SOURCE_BUDGET; i++) {
        const struct source_file *source = &result->sources.items[table_row(&files, i)[0]];
        struct buffer content = {0};
        struct error unreadable = {0};
        if (path_read_file(source->path, LARGEST_SOURCE, &content, &unreadable)) {
            for (uint8_t *zero; (zero = memchr(content.items, 0, content.count));)
                *zero = 1;
            fputs(used ? ",\n[" : "[", writer->stream);
            write_json_text(writer->stream, source->name);
            putc(',', writer->stream);
            write_json_text(writer->stream, (const char *)content.items);
            putc(']', writer->stream);
            used += content.count + 1;
        }
        free(content.items);
    }
    fputs("],\n", writer->stream);
    table_free(&files);
}

static void write_table(const struct result *result, const struct profile_table *table,
                        FILE *stream)
{
    const struct table *schema = &table->schema;
    fprintf(stream, "\"%s\":{\"count\":%ju,\"title\":", schema->name, (uintmax_t)table->rows);
    write_json_text(stream, schema->title);
    fputs(",\"columns\":[", stream);
    for (size_t i = 0; i < schema->width; i++) {
        fputs(i ? "," : "", stream);
        write_json_text(stream, schema->columns[i].name);
    }
    fputs("],\"rows\":[", stream);
    struct row_cursor cursor = row_cursor_open(result->profile, table);
    for (const uint64_t *row; cursor.next < MOST_TABLE_ROWS && (row = row_cursor_next(&cursor));) {
        for (size_t i = 0; i < schema->width; i++) {
            bool is_text =
                column_is_text(&schema->columns[i]) || schema->columns[i].type == COLUMN_HEX;
            if (i == 0 && cursor.next > 1)
                fputs_unlocked(",\n", stream);
            putc_unlocked(i > 0 ? ',' : '[', stream);
            if (is_text) {
                char *cell = table_cell_text(result, schema, row, i, FOR_PEOPLE);
                write_json_text(stream, cell);
                free(cell);
            } else {
                write_number(stream,
                             number_cell_text(&schema->columns[i], row[i], FOR_PROGRAMS).text);
            }
        }
        putc(']', stream);
    }
    row_cursor_close(&cursor);
    fputs("]}", stream);
}

static void write_page_tables(const struct result *result, FILE *stream)
{
    struct table_specs specs = features_tables(result->features);
    fputs("\"tables\":{", stream);
    for (size_t i = 0, written = 0; i < specs.count; i++) {
        const struct profile_table *table = profile_find(result->profile, specs.items[i].name);
        if (table && specs.items[i].flags & TABLE_ON_PAGE) {
            fputs(written++ ? ",\n" : "", stream);
            write_table(result, table, stream);
        }
    }
    fputs("},\n", stream);
    free(specs.items);
}

static void write_findings(const struct result *result, FILE *stream)
{
    fputs("\"findings\":[", stream);
    FOR_EACH (const struct finding, finding, &result->findings) {
        const char *texts[] = {finding->text, finding->kind, finding->cause, finding->remedy,
                               finding->gain};
        fputs(finding == result->findings.items ? "{" : ",\n{", stream);
        page_add_texts(stream, "texts", texts, finding->kind ? COUNT_OF(texts) : 1);
        fprintf(stream, "\"scope\":%u,\"share\":%.4f,\"gain\":%.4f}",
                result->positions[finding->scope], finding->share, finding->gained_share);
    }
    fputs("],\n", stream);
}

static void write_data(struct page_writer *writer)
{
    const struct result *result = writer->result;
    FILE *stream = writer->stream;
    putc('{', stream);
    write_findings(result, stream);
    page_add_texts(stream, "notes", (const char *const *)result->notes.items, result->notes.count);
    page_add_texts(stream, "methods", (const char *const *)result->methods.items,
                   result->methods.count);
    write_scopes(writer);
    write_calls(writer);
    write_sources(writer);
    write_page_tables(result, stream);
    fputs("\"extent\":", stream);
    write_json_text(stream, result->extent);
    fputs(",\"title\":", stream);
    write_json_text(stream, result->title);
    putc('}', stream);
}

bool write_html(const struct report *report, struct error *error)
{
    struct output output;
    if (!output_open(&output, report->folder, "report.html", error))
        return false;
    struct page_data data;
    page_data_open(&data);
    struct page_writer writer = {.result = report->result, .stream = data.stream};
    write_data(&writer);
    string_pool_free(&writer.strings);
    result_limit_readers(report->result, &output);
    page_write(report_page, &data, output.stream);
    return output_close(&output, error);
}
