/* Checked text output, and the escaping that keeps users' text from becoming markup.
 *
 * Writers use plain stdio on the stream; output_close reports any write that failed. */
#ifndef HPCMEM_SYSTEM_OUTPUT_H
#define HPCMEM_SYSTEM_OUTPUT_H

#include "base/error.h"

#include <stdio.h>

struct output {
    FILE *stream;
    char *path;
};

/* Creates `name`, and the folders that it names, below `folder`. */
bool output_open(struct output *output, const char *folder, const char *name, struct error *error);
bool output_close(struct output *output, struct error *error);

/* The copy is no more readable than the source. */
bool output_copy_file(const char *source, const char *folder, const char *name,
                      struct error *error);

/* Fills in the error for a write that failed with the errno value `cause`. */
void output_failure(const char *path, int cause, struct error *error);

/* Each replaces invalid UTF-8, and control characters that the format cannot hold, with U+FFFD. */

/* Writes ` name="value"`, in ASCII. */
void write_xml_attribute(FILE *stream, const char *name, const char *value);

/* Quotes as RFC 4180 asks. An apostrophe precedes text that a spreadsheet would evaluate.
 * Lines end with LF: every reader takes that, and shell tools take nothing else. */
void write_csv_text(FILE *stream, const char *text);
/* Whether that would write the text as it is. */
bool csv_text_is_plain(const char *text);

/* A quoted string, in ASCII, that can stand inside an HTML script element. */
void write_json_text(FILE *stream, const char *text);

/* For one line of a terminal or a text file. */
void write_plain_text(FILE *stream, const char *text);

#endif
