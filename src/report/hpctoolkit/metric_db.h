/* The files beside experiment.xml that hold each thread's values, for hpcviewer and Hatchet. */
#pragma once

#include "driver/own_costs.h"
#include "report/formats.h"

/* An element of the XML tree. Its id is its index plus 1, and parents come first. */
struct xml_node {
    uint32_t parent;
    uint32_t view_node; /* whose own cost it has; NO_INDEX for a wrapper */
    bool is_statement;
};

struct xml_nodes {
    ARRAY_FIELDS(struct xml_node);
};

void write_metric_db_table(const struct result *result, FILE *stream);

/* Where a file for each thread would be too much, one file has the sum. */
bool write_metric_db(const struct report *report, const struct xml_nodes *nodes,
                     struct error *error);
