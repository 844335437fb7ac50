/* experiment.csv. */
#include "report/cells.h"
#include "report/formats.h"

enum text_column { TEXT_KIND, TEXT_MODULE, TEXT_FILE, TEXT_FUNCTION, TEXT_COLUMNS };

/* Neighbouring rows share most of their texts, which are thus examined once. */
struct recent_text {
    const char *text;
    size_t length;
    bool is_plain;
};

static void write_field(FILE *stream, const char *text, struct recent_text *recent)
{
    if (text != recent->text)
        *recent = (struct recent_text){text, strlen(text), csv_text_is_plain(text)};
    putc_unlocked(',', stream);
    if (recent->is_plain)
        fwrite_unlocked(text, 1, recent->length, stream);
    else
        write_csv_text(stream, text);
}

static const char *enclosing_name(const struct scope_tree *tree, uint32_t scope, unsigned kinds)
{
    uint32_t holder = scope_tree_enclosing(tree, scope, kinds);
    return holder == NO_INDEX ? "" : tree->scopes.items[holder].name;
}

static void write_scope(const struct result *result, const uint32_t *ids, uint32_t number,
                        struct recent_text recent[TEXT_COLUMNS], FILE *stream)
{
    const struct scope_tree *tree = &result->tree;
    const struct scope *scope = &tree->scopes.items[number];
    struct piece piece;
    piece_begin(&piece, stream);
    piece_add_integer(&piece, "", ids[number]);
    piece_add(&piece, ",");
    if (number > 0)
        piece_add_integer(&piece, "", ids[scope->parent]);
    piece_flush(&piece);
    const char *texts[TEXT_COLUMNS] = {
        [TEXT_KIND] = scope_kind_names[scope->kind],
        [TEXT_MODULE] = enclosing_name(tree, number, KIND_BIT(SCOPE_MODULE)),
        [TEXT_FILE] = scope->file,
        [TEXT_FUNCTION] = enclosing_name(tree, number, FUNCTION_KINDS | KIND_BIT(SCOPE_PHASE)),
    };
    for (size_t column = 0; column < TEXT_COLUMNS; column++)
        write_field(stream, texts[column], &recent[column]);
    if (scope->kind >= SCOPE_FUNCTION && scope->kind != SCOPE_PHASE) {
        piece_add_integer(&piece, ",", scope->line);
        piece_add_integer(&piece, ",", scope->end_line);
    } else {
        piece_add(&piece, ",,");
    }

    FOR_EACH (const struct metric, metric, &result->metrics)
        if (metric->is_shown)
            piece_add_cell(&piece, result, metric, metric->cells[number]);
    piece_add(&piece, "\n");
    piece_flush(&piece);
}

bool write_experiment_csv(const struct report *report, struct error *error)
{
    const struct result *result = report->result;
    struct output output;
    if (!output_open(&output, report->folder, "experiment.csv", error))
        return false;
    fputs("id,parent,kind,module,file,function,line,end_line", output.stream);
    for (size_t m = 0; m < result->metrics.count; m++)
        if (result->metrics.items[m].is_shown)
            write_field(output.stream, result->metrics.items[m].name, &(struct recent_text){0});
    putc('\n', output.stream);

    struct recent_text recent[TEXT_COLUMNS] = {0};
    uint32_t *ids = allocate(result->tree.scopes.count, sizeof *ids);
    for (uint32_t nth = 0; nth < result->tree.scopes.count; nth++) {
        ids[result->order[nth]] = nth;
        write_scope(result, ids, result->order[nth], recent, output.stream);
    }
    free(ids);
    return output_close(&output, error);
}
