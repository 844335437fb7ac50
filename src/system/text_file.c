#include "system/text_file.h"

#include "system/path.h"

#include <string.h>

enum { LARGEST_TEXT_FILE = 256 << 20 };

size_t utf8_mark_length(const uint8_t *bytes, size_t size)
{
    return size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

bool looks_like_utf16(const uint8_t *bytes, size_t size)
{
    return size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
}

bool text_file_read_lines(const char *path, struct text_list *lines, struct error *error)
{
    struct buffer content = {0};
    bool ok = path_read_file(path, LARGEST_TEXT_FILE, &content, error);
    if (ok && (looks_like_utf16(content.items, content.count) ||
               memchr(content.items, '\0', content.count)))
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
