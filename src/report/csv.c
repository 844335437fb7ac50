/* experiment.csv. */
#include "report/cells.h"
#include "report/formats.h"

static void write_field(FILE *stream, const char *text)
{
    putc_unlocked(',', stream);
    write_csv_text(stream, text);
}

static const char *enclosing_name(const struct scope_tree *tree, uint32_t scope, unsigned kinds)
{
    uint32_t holder = scope_tree_enclosing(tree, scope, kinds);
    return holder == NO_INDEX ? "" : tree->scopes.items[holder].name;
}

static void write_scope(const struct result *result, const uint32_t *ids, uint32_t number,
                        FILE *stream)
{
    const struct scope_tree *tree = &result->tree;
    const struct scope *scope = &tree->scopes.items[number];
    fprintf(stream, "%u,", ids[number]);
    if (number > 0)
        fprintf(stream, "%u", ids[scope->parent]);
    write_field(stream, scope_kind_names[scope->kind]);
    write_field(stream, enclosing_name(tree, number, KIND_BIT(SCOPE_MODULE)));
    write_field(stream, scope->file);
    write_field(stream, enclosing_name(tree, number, FUNCTION_KINDS | KIND_BIT(SCOPE_PHASE)));
    if (scope->kind >= SCOPE_FUNCTION && scope->kind != SCOPE_PHASE)
        fprintf(stream, ",%u,%u", scope->line, scope->end_line);
    else
        fputs(",,", stream);

    FOR_EACH (const struct metric, metric, &result->metrics) {
        if (!metric->is_shown)
            continue;
        putc_unlocked(',', stream);
        fputs_unlocked(metric_cell_text(result, metric, metric->cells[number], FOR_PROGRAMS).text,
                       stream);
    }
    putc('\n', stream);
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
            write_field(output.stream, result->metrics.items[m].name);
    putc('\n', output.stream);

    uint32_t *ids = allocate(result->tree.scopes.count, sizeof *ids);
    for (uint32_t nth = 0; nth < result->tree.scopes.count; nth++) {
        ids[result->order[nth]] = nth;
        write_scope(result, ids, result->order[nth], output.stream);
    }
    free(ids);
    return output_close(&output, error);
}
