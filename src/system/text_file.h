/* Small text files as people save them: with a byte order mark, CRLF or blank lines. */
#pragma once

#include "base/text.h"

/* The length of a UTF-8 byte order mark at the start: 3 or 0. */
size_t utf8_mark_length(const uint8_t *bytes, size_t size);

bool text_is_utf16(const uint8_t *bytes, size_t size);

/* Every line, without its ending, so that index + 1 is the line number. */
bool text_file_read_lines(const char *path, struct text_list *lines, struct error *error);
