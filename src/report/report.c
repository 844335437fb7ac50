#include "report/report.h"

#include "system/readers.h"

void limit_readers_to_sources(struct output *output, const struct result *result)
{
    for (size_t i = 0; i < result->sources.count; i++)
        output_limit_readers(output, result->sources.items[i].path);
}

const struct report_format report_formats[FORMAT_COUNT] = {
    {"xml", true, false, write_experiment_xml},
    {"csv", true, false, write_experiment_csv},
    {"txt", true, false, write_experiment_text},
    {"html", true, false, write_html},
    {"v4", false, false, write_v4},
    {"callgrind", false, false, write_callgrind},
    {"lcov", false, true, write_lcov},
    {"gcda", false, true, write_gcda},
};
