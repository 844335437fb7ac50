#include "report/report.h"

const struct report_format report_formats[FORMAT_COUNT] = {
    {"xml", true, write_experiment_xml},
    {"csv", true, write_experiment_csv},
    {"txt", true, write_experiment_text},
};
