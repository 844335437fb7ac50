/* Reads hpcstruct files. xml/structure.xsd describes them. */
#include "structure/module_structure.h"
#include "system/xml_reader.h"

#include <string.h>

static const char REMEDY[] = "write the file again with hpcstruct or hpcmem struct";

/* What an open element means for its children. */
struct context {
    uint32_t scope; /* NO_INDEX outside a module */
    bool in_function;
    const char *file;
    /* Inside the outer element of an inlined call's pair. */
    const char *call_file;
    uint32_t call_line;
};

struct structure_reader {
    struct module_structures *modules;
    ARRAY(struct context) open;
};

static struct module_structure *current_module(const struct structure_reader *reader)
{
    return ARRAY_LAST(reader->modules);
}

/* "N" or "N-M". */
static bool read_lines(const struct xml_element *element, struct scope *scope, struct error *error)
{
    const char *text = xml_attribute(element, "l", "0");
    char *end;
    uint64_t first = strtoull(text, &end, 10);
    uint64_t last = *end == '-' ? strtoull(end + 1, &end, 10) : 0;
    if (*end || first > UINT32_MAX || last > UINT32_MAX)
        return FAIL(error, "l=\"%.40s\" is not a line or a range of lines; %s", text, REMEDY);
    scope->line = (uint32_t)first;
    scope->end_line = (uint32_t)last;
    return true;
}

static bool read_address(const char **text, char terminator, uint64_t *address)
{
    char *end;
    *address = strtoull(*text, &end, 16);
    bool ok = isxdigit((unsigned char)**text) && *end == terminator;
    *text = end + ok;
    return ok;
}

/* "{[0x10-0x14) [0x20-0x28)}". */
static bool read_ranges(const struct xml_element *element, struct address_ranges *ranges,
                        struct error *error)
{
    const char *text = xml_attribute(element, "v", "");
    for (const char *at = text + strspn(text, "{ "); *at && *at != '}'; at += strspn(at, ", ")) {
        const char *start = at++;
        struct address_range range;
        if (*start != '[' || !read_address(&at, '-', &range.start) ||
            !read_address(&at, ')', &range.end) || range.end < range.start)
            return FAIL(error, "\"%.40s\" is not an address range like [0x10-0x14); %s", start,
                        REMEDY);
        ARRAY_PUSH(ranges, range);
    }
    return true;
}

/* hpcstruct calls a missing file "[module]", "<unknown file> [module]" or "~unknown-file~". */
static const char *read_file_name(struct structure_reader *reader, const char *name,
                                  const char *inherited)
{
    if (!*name)
        return inherited;
    if ((name[0] == '[' && text_ends_with(name, "]")) || text_starts_with(name, "<unknown") ||
        text_starts_with(name, "~unknown"))
        return UNKNOWN_FILE;
    return string_pool_add(&current_module(reader)->tree.texts, name);
}

/* Drops the " [module]" that hpcstruct appends. The caller frees. */
static char *read_function_name(const struct structure_reader *reader, const char *name)
{
    const char *module = path_base_name(current_module(reader)->tree.scopes.items[0].name);
    char *suffix = text_format(" [%s]", module);
    size_t length = strlen(name) - (text_ends_with(name, suffix) ? strlen(suffix) : 0);
    free(suffix);
    return length ? text_copy_prefix(name, length) : text_copy(UNKNOWN_FUNCTION);
}

/* One element on its way into the tree. */
struct addition {
    const struct xml_element *element;
    struct context context; /* the parent's, to be turned into the element's own */
    struct scope scope;
    struct address_ranges ranges;
};

static void add_function(struct structure_reader *reader, struct addition *addition)
{
    struct scope_tree *tree = &current_module(reader)->tree;
    struct context *context = &addition->context;
    char *name = read_function_name(reader, xml_attribute(addition->element, "n", ""));
    addition->scope.kind = SCOPE_FUNCTION;
    addition->scope.name = name;
    addition->scope.linkage_name = xml_attribute(addition->element, "ln", "");
    /* A nested function goes under its file like any other. */
    uint32_t file =
        scope_tree_child(tree, 0, (struct scope){.kind = SCOPE_FILE, .file = context->file});
    context->scope = scope_tree_child(tree, file, addition->scope);
    context->in_function = true;
    free(name);
}

/* A nameless A is a call site, and the A inside it the callee. A lone "<inline>" only changes
 * the file. Before version 4.7, an inlined function was one named A. */
static void add_alien(struct structure_reader *reader, struct addition *addition)
{
    struct context *context = &addition->context;
    const char *given = xml_attribute(addition->element, "n", "");
    if (!*given) {
        context->call_file = context->file;
        context->call_line = addition->scope.line;
        return;
    }
    if (!context->call_file && text_equal(given, "<inline>"))
        return;
    char *name = read_function_name(reader, given);
    addition->scope.kind = SCOPE_INLINE;
    addition->scope.name = name;
    addition->scope.call_file = context->call_file ? context->call_file : UNKNOWN_FILE;
    addition->scope.call_line = context->call_line;
    context->scope =
        scope_tree_child(&current_module(reader)->tree, context->scope, addition->scope);
    context->call_file = NULL;
    context->call_line = 0;
    free(name);
}

static void add_code(struct structure_reader *reader, char letter, struct addition *addition)
{
    struct module_structure *module = current_module(reader);
    struct context *context = &addition->context;
    if (letter == 'P' || letter == 'L')
        addition->scope.address = addition->ranges.count ? addition->ranges.items[0].start : 0;
    if (letter == 'P') {
        add_function(reader, addition);
        return;
    }
    if (!context->in_function) {
        struct xml_element nameless = {.name = "P"};
        struct addition holder = {&nameless, *context, {.file = context->file}, {0}};
        add_function(reader, &holder);
        *context = holder.context;
    }
    if (letter == 'A') {
        add_alien(reader, addition);
        return;
    }
    addition->scope.kind = letter == 'L' ? SCOPE_LOOP : SCOPE_LINE;
    uint32_t scope = scope_tree_child(&module->tree, context->scope, addition->scope);
    if (letter == 'L')
        context->scope = scope;
    for (size_t i = 0; letter != 'L' && i < addition->ranges.count; i++)
        module_structure_cover(module, addition->ranges.items[i], scope);
}

static bool start_in_module(struct structure_reader *reader, const struct xml_element *element,
                            struct context *context, struct error *error)
{
    char letter = element->name[0];
    if (element->name[1] || !strchr("FPLASC", letter))
        return FAIL(error, "<%.40s> is not an element of a module's structure; %s", element->name,
                    REMEDY);
    context->file = read_file_name(reader, xml_attribute(element, letter == 'F' ? "n" : "f", ""),
                                   context->file);
    if (letter == 'F')
        return true;
    struct addition addition = {element, *context, {.file = context->file}, {0}};
    bool ok = read_lines(element, &addition.scope, error) &&
              read_ranges(element, &addition.ranges, error);
    if (ok)
        add_code(reader, letter, &addition);
    *context = addition.context;
    free(addition.ranges.items);
    return ok;
}

static bool start_root(const struct xml_element *element, struct error *error)
{
    const char *version = xml_attribute(element, "version", "");
    if (!text_equal(element->name, "HPCToolkitStructure"))
        return FAIL(error, "<%.40s> is not <HPCToolkitStructure>; give -S a structure file",
                    element->name);
    if (strlen(version) != 3 || strcmp(version, "4.6") < 0 || strcmp(version, "4.9") > 0)
        return FAIL(error, "structure version \"%.20s\" is not among 4.6 to 4.9; %s", version,
                    REMEDY);
    return true;
}

static bool start_module(struct structure_reader *reader, const struct xml_element *element,
                         struct context *context, struct error *error)
{
    const char *name = xml_attribute(element, "n", "");
    if (!text_equal(element->name, "LM") || !*name)
        return FAIL(error, "expected <LM n=\"PATH\">, not this <%.40s>; %s", element->name, REMEDY);
    char *path = path_normalize(name);
    ARRAY_PUSH(reader->modules,
               module_structure_create(path, xml_attribute(element, "build-id", "")));
    free(path);
    *context = (struct context){.scope = 0, .file = UNKNOWN_FILE};
    return true;
}

static bool on_start(void *state, const struct xml_element *element, struct error *error)
{
    struct structure_reader *reader = state;
    struct context context = {.scope = NO_INDEX};
    bool ok;
    if (reader->open.count == 0) {
        ok = start_root(element, error);
    } else if (reader->open.count == 1) {
        ok = start_module(reader, element, &context, error);
    } else {
        context = *ARRAY_LAST(&reader->open);
        ok = start_in_module(reader, element, &context, error);
    }
    ARRAY_PUSH(&reader->open, context);
    return ok;
}

static bool on_end(void *state, const char *name, const char *text, struct error *error)
{
    (void)name, (void)text, (void)error;
    struct structure_reader *reader = state;
    if (--reader->open.count == 1)
        module_structure_finish(current_module(reader));
    return true;
}

bool structure_read_xml(const char *path, struct module_structures *modules, struct error *error)
{
    static const struct xml_handler handler = {.remedy = REMEDY, .start = on_start, .end = on_end};
    size_t known = modules->count;
    struct structure_reader reader = {.modules = modules};
    bool ok = xml_read(path, &handler, &reader, error);
    free(reader.open.items);
    if (ok && modules->count == known)
        return FAIL(error, "%s: line 1: the structure describes no module; %s", path, REMEDY);
    return ok;
}
