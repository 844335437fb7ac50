#include "system/xml_reader.h"

#include "base/buffer.h"

#include <errno.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <string.h>

enum { LONGEST_TEXT = 1 << 20 };

struct xml_reader {
    const char *path;
    FILE *file;
    xmlParserCtxtPtr parser;
    const struct xml_handler *handler;
    void *context;
    struct error *error;
    size_t depth;
    struct buffer text;
};

const char *xml_attribute(const struct xml_element *element, const char *name, const char *fallback)
{
    return text_list_value(&element->attributes, name, fallback);
}

static void stop_here(struct xml_reader *reader)
{
    error_prefix(reader->error, "%s: line %d", reader->path, xmlSAX2GetLineNumber(reader->parser));
    xmlStopParser(reader->parser);
}

/* Without entity substitution, libxml2 hands over each ampersand as "&#38;". */
static char *attribute_value(const xmlChar *start, const xmlChar *end)
{
    static const char ampersand[] = "&#38;";
    char *value = text_copy_prefix((const char *)start, (size_t)(end - start));
    char *out = value;
    for (const char *in = value; *in;) {
        size_t step = *in == '&' && text_starts_with(in, ampersand) ? strlen(ampersand) : 1;
        *out++ = *in;
        in += step;
    }
    *out = '\0';
    return value;
}

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int attribute_count,
                     int defaulted_count, const xmlChar **attributes)
{
    enum { NAME, VALUE_START = 3, VALUE_END, FIELDS };
    (void)prefix, (void)uri, (void)namespace_count, (void)namespaces, (void)defaulted_count;
    struct xml_reader *reader = context;
    if (error_is_set(reader->error))
        return;
    struct xml_element element = {.name = (const char *)name};
    for (int i = 0; i < attribute_count; i++, attributes += FIELDS) {
        text_list_add(&element.attributes, (const char *)attributes[NAME]);
        ARRAY_PUSH(&element.attributes,
                   attribute_value(attributes[VALUE_START], attributes[VALUE_END]));
    }
    reader->text.count = 0;
    bool ok = ++reader->depth <= XML_DEEPEST_NESTING
                  ? reader->handler->start(reader->context, &element, reader->error)
                  : FAIL(reader->error, "elements nest deeper than the limit of %d; %s",
                         XML_DEEPEST_NESTING, reader->handler->remedy);
    text_list_free(&element.attributes);
    if (!ok)
        stop_here(reader);
}

static void on_end(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    (void)prefix, (void)uri;
    struct xml_reader *reader = context;
    if (error_is_set(reader->error))
        return;
    reader->depth--;
    ARRAY_PUSH(&reader->text, '\0');
    reader->text.count = 0;
    if (!reader->handler->end(reader->context, (const char *)name,
                              text_trim((char *)reader->text.items), reader->error))
        stop_here(reader);
}

static void on_text(void *context, const xmlChar *text, int length)
{
    struct xml_reader *reader = context;
    if (reader->text.count < LONGEST_TEXT)
        buffer_append(&reader->text, text, (size_t)length);
}

static void on_entity(void *context, const xmlChar *name, int type, const xmlChar *public_id,
                      const xmlChar *system_id,
                      xmlChar *content) // NOLINT(readability-non-const-parameter)
{
    (void)type, (void)public_id, (void)system_id, (void)content;
    struct xml_reader *reader = context;
    if (error_is_set(reader->error))
        return;
    error_set(reader->error, EXIT_FAILED,
              "declares the entity \"%.60s\"; entities are not allowed, so write out its text",
              name);
    stop_here(reader);
}

#if LIBXML_VERSION >= 21200
typedef const xmlError reported_error;
#else
typedef xmlError reported_error;
#endif

static void on_error(void *context, reported_error *reported)
{
    struct xml_reader *reader = context;
    if (reported->level < XML_ERR_ERROR || !reported->message)
        return;
    error_set(reader->error, EXIT_FAILED, "%s: line %d, column %d: not well-formed XML: %.*s; %s",
              reader->path, reported->line, reported->int2, (int)strcspn(reported->message, "\n"),
              reported->message, reader->handler->remedy);
}

static int read_bytes(void *context, char *bytes, int size)
{
    struct xml_reader *reader = context;
    size_t got = fread(bytes, 1, (size_t)size, reader->file);
    if (ferror(reader->file))
        error_set(reader->error, EXIT_FAILED, "%s: cannot read: %s; name an XML file", reader->path,
                  strerror(errno));
    return (int)got;
}

bool xml_read(const char *path, const struct xml_handler *handler, void *context,
              struct error *error)
{
    struct xml_reader reader = {
        .path = path,
        .file = fopen(path, "rbe"),
        .handler = handler,
        .context = context,
        .error = error,
    };
    if (!reader.file)
        return FAIL(error, "%s: cannot open: %s; check the path", path, strerror(errno));
    xmlSAXHandler callbacks = {
        .initialized = XML_SAX2_MAGIC,
        .startElementNs = on_start,
        .endElementNs = on_end,
        .characters = on_text,
        .entityDecl = on_entity,
        .serror = on_error,
    };
    /* Encoding errors bypass the parser's handler. */
    xmlSetStructuredErrorFunc(&reader, on_error);
    reader.parser = require_memory(xmlCreateIOParserCtxt(&callbacks, &reader, read_bytes, NULL,
                                                         &reader, XML_CHAR_ENCODING_NONE));
    /* HUGE lifts the depth limit of 256, and checks on entities, of which there are none. */
    xmlCtxtUseOptions(reader.parser, XML_PARSE_NONET | XML_PARSE_HUGE);
    if (xmlParseDocument(reader.parser) != 0)
        error_set(error, EXIT_FAILED, "%s: line 1: not well-formed XML; %s", path, handler->remedy);
    xmlFreeDoc(reader.parser->myDoc);
    xmlFreeParserCtxt(reader.parser);
    xmlSetStructuredErrorFunc(NULL, NULL);
    fclose(reader.file);
    free(reader.text.items);
    return !error_is_set(error);
}
