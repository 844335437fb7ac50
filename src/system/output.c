#include "system/output.h"

#include "system/path.h"
#include "system/readers.h"

#include <errno.h>
#include <string.h>

enum { REPLACEMENT = 0xfffd };

void output_failure(const char *path, int cause, struct error *error)
{
    error_set(error, EXIT_FAILED, "%s: cannot write: %s; free some space or choose another -o",
              path, strerror(cause ? cause : EIO));
}

bool output_open(struct output *output, const char *folder, const char *name, struct error *error)
{
    *output = (struct output){.path = path_join(folder, name)};
    char *parent = path_folder(output->path);
    if (path_make_folders(parent, error)) {
        output->stream = fopen(output->path, "we");
        if (!output->stream)
            output_failure(output->path, errno, error);
    }
    free(parent);
    if (!output->stream)
        free(output->path);
    return output->stream != NULL;
}

bool output_close(struct output *output, struct error *error)
{
    bool ok = !ferror(output->stream);
    ok &= fclose(output->stream) == 0;
    if (!ok)
        output_failure(output->path, errno, error);
    free(output->path);
    return ok;
}

bool output_copy_file(const char *source, const char *folder, const char *name, struct error *error)
{
    FILE *input = fopen(source, "rbe");
    if (!input)
        return FAIL(error, "%s: cannot open: %s; check its permissions", source, strerror(errno));
    struct output output;
    if (output_open(&output, folder, name, error)) {
        output_limit_readers(&output, source);
        char bytes[1 << 16];
        for (size_t size = sizeof bytes; size == sizeof bytes && !ferror(output.stream);) {
            size = fread(bytes, 1, sizeof bytes, input);
            fwrite(bytes, 1, size, output.stream);
        }
        if (ferror(input))
            error_set(error, EXIT_FAILED, "%s: cannot read: %s", source, strerror(errno));
        output_close(&output, error);
    }
    fclose(input);
    return !error_is_set(error);
}

/* Decodes one character and steps past it. An invalid byte decodes as U+FFFD. */
static uint32_t next_character(const char **text)
{
    static const uint32_t lowest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return REPLACEMENT;

    unsigned following = 1U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t code = bytes[0] & (0x3fU >> following);
    for (unsigned i = 1; i <= following; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return REPLACEMENT;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code < lowest[following] || code > 0x10ffff || surrogate || (code | 1) == 0xffff)
        return REPLACEMENT;
    *text += following;
    return code;
}

static bool is_control(uint32_t code)
{
    return (code < ' ' && code != '\t') || (code >= 0x7f && code < 0xa0);
}

static bool is_line_break(uint32_t code)
{
    return code == '\n' || code == '\r';
}

void write_xml_attribute(FILE *stream, const char *name, const char *value)
{
    fprintf(stream, " %s=\"", name);
    while (*value) {
        uint32_t code = next_character(&value);
        if (is_control(code) && !is_line_break(code))
            code = REPLACEMENT;
        if (code == '<')
            fputs("&lt;", stream);
        else if (code == '>')
            fputs("&gt;", stream);
        else if (code == '&')
            fputs("&amp;", stream);
        else if (code == '"')
            fputs("&quot;", stream);
        else if (code < ' ' || code > '~')
            fprintf(stream, "&#%u;", code);
        else
            putc_unlocked((int)code, stream);
    }
    putc_unlocked('"', stream);
}

void write_json_text(FILE *stream, const char *text)
{
    putc_unlocked('"', stream);
    while (*text) {
        uint32_t code = next_character(&text);
        if (is_control(code) && !is_line_break(code))
            code = REPLACEMENT;
        if (code > 0xffff)
            fprintf(stream, "\\u%04x\\u%04x", 0xd7c0 + (code >> 10), 0xdc00 + (code & 0x3ff));
        else if (code == '\n')
            fputs_unlocked("\\n", stream);
        else if (code < ' ' || code > '~' || code == '"' || code == '\\' || code == '<')
            fprintf(stream, "\\u%04x", code);
        else
            putc_unlocked((int)code, stream);
    }
    putc_unlocked('"', stream);
}

static void write_characters(FILE *stream, const char *text, bool csv)
{
    while (*text) {
        const char *start = text;
        uint32_t code = next_character(&text);
        if (code == REPLACEMENT || (is_control(code) && !(csv && is_line_break(code))))
            fputs("\xef\xbf\xbd", stream);
        else if (csv && code == '"')
            fputs("\"\"", stream);
        else
            while (start < text)
                putc_unlocked(*start++, stream);
    }
}

bool csv_text_is_plain(const char *text)
{
    bool is_plain = !*text || !strchr("=+-@", *text);
    for (; *text; text++)
        is_plain &= *text >= ' ' && *text <= '~' && *text != ',' && *text != '"';
    return is_plain;
}

void write_csv_text(FILE *stream, const char *text)
{
    bool quoted = strpbrk(text, ",\"\r\n") != NULL;
    if (quoted)
        putc_unlocked('"', stream);
    if (*text && strchr("=+-@\t\r", *text))
        putc_unlocked('\'', stream);
    write_characters(stream, text, true);
    if (quoted)
        putc_unlocked('"', stream);
}

void write_plain_text(FILE *stream, const char *text)
{
    write_characters(stream, text, false);
}
