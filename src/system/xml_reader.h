/* Streams an XML file through callbacks. It declares no entity, opens no other file and uses no
 * network, whatever the file asks for. */
#pragma once

#include "base/text.h"

enum { XML_DEEPEST_NESTING = 1024 };

struct xml_element {
    const char *name;            /* without a namespace prefix */
    struct text_list attributes; /* name, value, name, value, ... */
};

/* The attribute's value, or `fallback`. */
const char *xml_attribute(const struct xml_element *element, const char *name,
                          const char *fallback);

/* A callback's error gets the file and the line put before it. */
struct xml_handler {
    const char *remedy; /* for a file that is not well-formed */
    bool (*start)(void *context, const struct xml_element *element, struct error *error);
    /* `text` is what stood since the last tag, trimmed. */
    bool (*end)(void *context, const char *name, const char *text, struct error *error);
};

bool xml_read(const char *path, const struct xml_handler *handler, void *context,
              struct error *error);
