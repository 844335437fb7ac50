#include "system/escape.h"

#include <string.h>
#include <unistr.h>

enum { REPLACEMENT = 0xfffd };

/* Decodes one character and steps past it. An invalid byte decodes as U+FFFD, and so do those of
 * the two characters that XML forbids. */
static uint32_t next_character(const char **text)
{
    ucs4_t code = (unsigned char)**text;
    int length = code < 0x80 ? 1 : u8_strmbtouc(&code, (const uint8_t *)*text);
    bool is_valid = length > 0 && (code | 1) != 0xffff;
    *text += is_valid ? length : 1;
    return is_valid ? code : REPLACEMENT;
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
