#include "commands/scan_settings.h"

#include <inttypes.h>

static void add_number(struct text_list *settings, const char *option, uint64_t value)
{
    text_list_add(settings, option);
    ARRAY_PUSH(settings, value == NO_VALUE ? text_copy("all") : text_format("%" PRIu64, value));
}

static void add_selection(struct text_list *settings, const struct selection_request *request)
{
    const char *const given[][2] = {{"ranks", request->ranks},
                                    {"threads", request->threads},
                                    {"start-at", request->functions[CUT_START]},
                                    {"stop-at", request->functions[CUT_STOP]}};
    for (size_t i = 0; i < COUNT_OF(given); i++)
        if (given[i][1]) {
            text_list_add(settings, given[i][0]);
            text_list_add(settings, given[i][1]);
        }
}

/* Option, value, option, value, ... with each value in one spelling. */
static struct text_list describe(const struct job *job)
{
    static const char *const caches[CACHE_COUNT] = {"I1", "D1", "LL"};
    const struct analysis_settings *given = &job->analysis;
    struct text_list settings = text_split("analysis", " ");
    char *names = text_copy("");
    for (size_t i = 0; i < ANALYSIS_COUNT; i++)
        if (job_analyses(job) >> i & 1)
            text_append(&names, "%s%s", *names ? "," : "", analyses[i]->name);
    ARRAY_PUSH(&settings, names);
    add_number(&settings, "line-size", given->line_size);
    add_number(&settings, "region-size", given->region_size);
    add_number(&settings, "top", given->top);
    add_number(&settings, "merge-processes", given->merge_processes);
    add_number(&settings, "sharing-min", given->sharing_minimum);
    text_list_add(&settings, "reuse");
    text_list_add(&settings, given->reuse_of_instructions ? "all" : "data");
    for (size_t i = 0; i < CACHE_COUNT; i++) {
        text_list_add(&settings, caches[i]);
        ARRAY_PUSH(&settings, text_format("%" PRIu64 ",%" PRIu64 ",%" PRIu64, given->caches[i].size,
                                          given->caches[i].ways, given->caches[i].line_size));
    }
    add_selection(&settings, &job->selection);
    if (given->scale.denominator) {
        text_list_add(&settings, "scale");
        ARRAY_PUSH(&settings, text_format("%" PRIu64 "/%" PRIu64, given->scale.numerator,
                                          given->scale.denominator));
    }
    for (size_t i = 0; i < given->mmu_windows.count; i++) {
        if (i == 0) {
            text_list_add(&settings, "mmu");
            text_list_add(&settings, "");
        }
        text_append(ARRAY_LAST(&settings), "%s%" PRIu64, i ? "," : "", given->mmu_windows.items[i]);
    }
    for (size_t i = 0; i < given->weights.count; i++) {
        const struct input_weight *weight = &given->weights.items[i];
        if (i == 0) {
            text_list_add(&settings, "weight");
            text_list_add(&settings, "");
        }
        text_append(ARRAY_LAST(&settings), "%s%s=%" PRIu64 "/%" PRIu64, i ? " " : "", weight->path,
                    weight->factor.numerator, weight->factor.denominator);
    }
    return settings;
}

void scan_settings_publish(const struct job *job, struct publisher *publisher)
{
    struct text_list settings = describe(job);
    publish_texts(publisher, "settings", "option:text value:text", &settings);
    text_list_free(&settings);
}

bool scan_settings_check(const struct job *job, const struct profile *profile, struct error *error)
{
    struct text_list wanted = describe(job);
    struct text_list stored = profile_load_texts(profile, "settings", error);
    for (size_t i = 0; i < wanted.count; i += 2) {
        const char *option = wanted.items[i];
        const char *value = text_list_value(&stored, option, "unset");
        if (text_list_value(&job->recorded_options, option, NULL) &&
            !text_equal(wanted.items[i + 1], value))
            error_set(error, EXIT_USAGE,
                      "%s: already reduced, with --%s %s; leave that option out, or analyze the "
                      "trace again",
                      profile->path, option, value);
    }
    text_list_free(&stored);
    text_list_free(&wanted);
    return !error_is_set(error);
}
