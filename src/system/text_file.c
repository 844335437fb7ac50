#include "system/text_file.h"

#include "system/path.h"

#include <libxml/encoding.h>
#include <string.h>

enum { LARGEST_TEXT_FILE = 256 << 20 };

static xmlCharEncoding encoding_by_mark(const uint8_t *bytes, size_t size, size_t mark_length)
{
    return size < mark_length ? XML_CHAR_ENCODING_NONE
                              : xmlDetectCharEncoding(bytes, (int)mark_length);
}

size_t utf8_mark_length(const uint8_t *bytes, size_t size)
{
    return encoding_by_mark(bytes, size, 3) == XML_CHAR_ENCODING_UTF8 ? 3 : 0;
}

bool text_is_utf16(const uint8_t *bytes, size_t size)
{
    return encoding_by_mark(bytes, size, 2) != XML_CHAR_ENCODING_NONE;
}

bool text_file_read_lines(const char *path, struct text_list *lines, struct error *error)
{
    struct buffer content = {0};
    bool ok = path_read_file(path, LARGEST_TEXT_FILE, &content, error);
    if (ok && memchr(content.items, '\0', content.count))
        ok = FAIL(error, "%s: UTF-16 or binary, not plain text; save it as UTF-8", path);
    if (ok) {
        const char *at = (char *)content.items + utf8_mark_length(content.items, content.count);
        while (*at) {
            size_t length = strcspn(at, "\r\n");
            ARRAY_PUSH(lines, text_copy_prefix(at, length));
            at += length;
            at += *at == '\r';
            at += *at == '\n';
        }
    }
    free(content.items);
    return ok;
}
