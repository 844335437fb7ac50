#include "commands/request.h"

struct job job_create(void)
{
    struct analysis_settings defaults = {
        .line_size = 64,
        .region_size = 2 << 20,
        .top = 10,
        .caches = {[CACHE_I1] = {32 << 10, 8, 64},
                   [CACHE_D1] = {32 << 10, 8, 64},
                   [CACHE_LL] = {8 << 20, 16, 64}},
        .sharing_minimum = 16,
        .weight_denominator = 1,
    };
    return (struct job){.analysis = defaults, .metrics.hot_threshold = 100};
}

void job_free(struct job *job)
{
    for (size_t i = 0; i < job->metrics.derivations.count; i++) {
        free(job->metrics.derivations.items[i].name);
        free(job->metrics.derivations.items[i].formula);
    }
    free(job->metrics.derivations.items);
    free(job->metrics.sort);
    for (size_t i = 0; i < job->analysis.weights.count; i++)
        free(job->analysis.weights.items[i].path);
    free(job->analysis.weights.items);
    free(job->analysis.mmu_windows.items);
    for (size_t i = 0; i < NEED_COUNT; i++)
        free(job->needed_by[i]);
    free(job->output);
    free(job->recording.tracer);
    free(job->selection.ranks);
    free(job->selection.threads);
    for (size_t i = 0; i < CUT_COUNT; i++)
        free(job->selection.functions[i]);
    category_rules_free(&job->metrics.categories);
    for (size_t i = 0; i < job->growth_limits.count; i++)
        free(job->growth_limits.items[i].metric);
    free(job->growth_limits.items);
    free(job->rank_pattern);
    free(job->title);
    text_list_free(&job->inputs);
    text_list_free(&job->structure_files);
    text_list_free(&job->recorded_options);
    path_rules_free(&job->rules);
}

unsigned job_analyses(const struct job *job)
{
    unsigned wanted = job->named_analyses | job->implied_analyses;
    for (size_t i = 0; i < ANALYSIS_COUNT; i++) {
        bool is_default = analyses[i]->is_default ||
                          (job->has_recorded_input && analyses[i]->is_default_if_recorded);
        if (job->named_analyses & ALL_ANALYSES || (!job->named_analyses && is_default))
            wanted |= 1U << i;
    }
    return wanted;
}

enum progress_display job_progress_display(const struct job *job)
{
    if (job->progress)
        return PROGRESS_ALWAYS;
    return job->quiet ? PROGRESS_NEVER : PROGRESS_WHEN_LONG;
}
