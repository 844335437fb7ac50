#include "driver/result.h"

#include "system/readers.h"

void result_add_finding(struct result *result, uint32_t scope, char *text)
{
    struct finding finding = {.scope = scope};
    finding.text = text;
    ARRAY_PUSH(&result->findings, finding);
}

uint64_t result_total(const struct result *result, const char *name)
{
    for (size_t row = 0; row < result->totals.rows; row++)
        if (text_equal(profile_text(result->profile, table_row(&result->totals, row)[0]), name))
            return table_row(&result->totals, row)[1];
    return NO_VALUE;
}

const char *result_phase_group(const struct result *result)
{
    for (size_t i = 0; i < result->metrics.measured; i++)
        if (result->metrics.items[i].holder == HELD_BY_PHASES)
            return result->metrics.items[i].group;
    return "";
}

void result_limit_readers(const struct result *result, struct output *output)
{
    for (size_t i = 0; i < result->sources.count; i++)
        limit_readers(fileno(output->stream), output->path, result->sources.items[i].path);
}

uint32_t result_line_of(const struct result *result, uint64_t module, uint64_t address)
{
    return result_next_line(result, module, address, &(size_t){0});
}

uint32_t result_next_line(const struct result *result, uint64_t module, uint64_t address,
                          size_t *hint)
{
    enum { NEARBY = 4 };
    if (module >= result->modules.count)
        return NO_INDEX;
    const struct result_module *holder = &result->modules.items[module];
    const struct u64_array *code = &holder->question.code;
    for (size_t at = *hint; at < code->count && at < *hint + NEARBY; at++)
        if (code->items[at] == address) {
            *hint = at + 1;
            return holder->answer.lines.items[at];
        }
    *hint = ARRAY_COUNT_AT_OR_BELOW(code, address);
    return *hint > 0 ? holder->answer.lines.items[*hint - 1] : NO_INDEX;
}

const char *result_symbols_at(const struct result *result, uint64_t module, uint64_t address,
                              uint64_t extent)
{
    uint64_t number = pair_map_get(&result->data_questions, extent << 32 | module, address);
    if (number == 0 || number > result->modules.items[module].answer.names.count)
        return "";
    return result->modules.items[module].answer.names.items[number - 1];
}

struct short_text result_thread_name(const struct result *result, uint64_t thread)
{
    struct short_text name = {""};
    const uint64_t *row =
        thread < result->threads.rows ? table_row(&result->threads, thread) : NULL;
    if (row)
        snprintf(name.text, sizeof name.text, "p%u.t%u", (unsigned)row[THREAD_PROCESS],
                 (unsigned)row[THREAD_NUMBER]);
    return name;
}

uint64_t result_rank(const struct result *result, uint64_t process)
{
    enum { PROCESS_RANK = 1 };
    return process < result->processes.rows ? table_row(&result->processes, process)[PROCESS_RANK]
                                            : NO_VALUE;
}

char *result_thread_phrase(const struct result *result, uint64_t thread)
{
    uint64_t rank = thread < result->threads.rows
                        ? result_rank(result, table_row(&result->threads, thread)[THREAD_PROCESS])
                        : NO_VALUE;
    char *phrase = text_format("thread %s", result_thread_name(result, thread).text);
    if (rank != NO_VALUE)
        text_append(&phrase, " of rank %ju", (uintmax_t)rank);
    return phrase;
}

const struct metric *result_cost(const struct result *result)
{
    const struct metrics *metrics = &result->metrics;
    const struct metric *sort = &metrics->items[metrics->sort];
    if (sort->kind != METRIC_ADDITIVE)
        sort = &metrics->items[metrics->cost];
    return sort->cells[0] > 0 ? sort : metrics->items;
}

void result_free(struct result *result)
{
    FOR_EACH (struct result_module, module, &result->modules) {
        free(module->path);
        free(module->charges);
        free(module->question.code.items);
        free(module->question.data.items);
        free(module->answer.lines.items);
        text_list_free(&module->answer.names);
    }
    for (size_t i = 0; i < result->sources.count; i++) {
        free(result->sources.items[i].path);
        free(result->sources.items[i].copy);
    }
    free(result->modules.items);
    free(result->sources.items);
    free(result->order);
    free(result->positions);
    free(result->focus.categories);
    free(result->focus.thread_costs);
    view_free(&result->view);
    pair_map_free(&result->data_questions);
    table_free(&result->processes);
    table_free(&result->threads);
    table_free(&result->totals);
    free(result->extent);
    scope_tree_free(&result->tree);
    metrics_free(&result->metrics);
    text_list_free(&result->notes);
    text_list_free(&result->methods);
    FOR_EACH (struct finding, finding, &result->findings) {
        free(finding->text);
        free(finding->cause);
        free(finding->remedy);
        free(finding->gain);
    }
    free(result->findings.items);
}
