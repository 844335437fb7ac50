/* A web page in one file: a template from this folder, with deflated JSON in the place of its
 * marker.
 */
#pragma once

#include <stdio.h>

/* The build makes these from report.html and diff.html. */
extern const unsigned char report_page[];
extern const unsigned char diff_page[];

struct page_data {
    FILE *stream; /* takes the JSON */
    char *text;
    size_t size;
};

/* The data must stay in place until page_write, which frees it. */
void page_data_open(struct page_data *data);
void page_write(const unsigned char *template, struct page_data *data, FILE *stream);

/* A member that is a list of texts, and a comma. */
void page_add_texts(FILE *stream, const char *key, const char *const *texts, size_t count);
