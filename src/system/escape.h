/* Keeps users' text from becoming markup. Each function replaces invalid UTF-8, and control
 * characters that its format cannot hold, with U+FFFD. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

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
