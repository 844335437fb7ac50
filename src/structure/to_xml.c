/* Writes program structure in hpcstruct's format, version 4.9. xml/structure.xsd describes it. */
#include "structure/module_structure.h"
#include "system/escape.h"

#include <inttypes.h>

static const char OPENING[] =
    "<?xml version=\"1.0\"?>\n<HPCToolkitStructure i=\"0\" version=\"4.9\" n=\"\">\n";

struct structure_writer {
    const struct module_structure *structure;
    FILE *stream;
    uint64_t next_id;
    uint32_t *first_range; /* by scope */
    uint32_t *next_range;  /* by range, in address order */
};

static void begin_element(struct structure_writer *writer, const char *element)
{
    fprintf(writer->stream, "<%s i=\"%" PRIu64 "\"", element, writer->next_id++);
}

static void open_alien(struct structure_writer *writer, uint32_t line, const char *file,
                       const char *name)
{
    begin_element(writer, "A");
    fprintf(writer->stream, " l=\"%u\"", line);
    write_xml_attribute(writer->stream, "f", file);
    write_xml_attribute(writer->stream, "n", name);
    fputs(" v=\"{}\">\n", writer->stream);
}

/* Functions and loops carry one byte, their entry, and not their extent. */
static void end_with_marker(struct structure_writer *writer, uint64_t address)
{
    fprintf(writer->stream, " v=\"{[0x%" PRIx64 "-0x%" PRIx64 ")}\">\n", address, address + 1);
}

static void write_line(struct structure_writer *writer, uint32_t number)
{
    const struct scope_tree *tree = &writer->structure->tree;
    const struct scope *scope = &tree->scopes.items[number];
    bool is_foreign = scope_is_foreign_line(tree, scope);
    if (is_foreign)
        open_alien(writer, scope->line, scope->file, "<inline>");
    begin_element(writer, "S");
    fprintf(writer->stream, " l=\"%u\" v=\"{", scope->line);
    for (uint32_t i = writer->first_range[number]; i != NO_INDEX; i = writer->next_range[i]) {
        struct address_range range = writer->structure->ranges.items[i].range;
        fprintf(writer->stream, "%s[0x%" PRIx64 "-0x%" PRIx64 ")",
                i == writer->first_range[number] ? "" : " ", range.start, range.end);
    }
    fputs(is_foreign ? "}\"/>\n</A>\n" : "}\"/>\n", writer->stream);
}

static void open_scope(struct structure_writer *writer, uint32_t number)
{
    const struct scope *scope = &writer->structure->tree.scopes.items[number];
    FILE *stream = writer->stream;
    switch (scope->kind) {
    case SCOPE_MODULE:
        begin_element(writer, "LM");
        write_xml_attribute(stream, "n", scope->name);
        if (*writer->structure->build_id)
            write_xml_attribute(stream, "build-id", writer->structure->build_id);
        fputs(" has-calls=\"0\" v=\"{}\">\n", stream);
        break;
    case SCOPE_FILE:
        begin_element(writer, "F");
        write_xml_attribute(stream, "n", scope->file);
        fputs(">\n", stream);
        break;
    case SCOPE_FUNCTION:
        begin_element(writer, "P");
        write_xml_attribute(stream, "n", scope->name);
        if (*scope->linkage_name && scope->linkage_name != scope->name)
            write_xml_attribute(stream, "ln", scope->linkage_name);
        fprintf(stream, " l=\"%u\"", scope->line);
        end_with_marker(writer, scope->address);
        break;
    case SCOPE_LOOP:
        begin_element(writer, "L");
        fprintf(stream, " l=\"%u-%u\"", scope->line, scope->end_line);
        write_xml_attribute(stream, "f", scope->file);
        end_with_marker(writer, scope->address);
        break;
    case SCOPE_INLINE:
        open_alien(writer, scope->call_line, scope->call_file, "");
        open_alien(writer, scope->line, scope->file, scope->name);
        break;
    default:
        write_line(writer, number);
        break;
    }
}

static void visit_scope(void *context, uint32_t scope, bool entering)
{
    static const char *const closings[SCOPE_KIND_COUNT] = {
        [SCOPE_PROGRAM] = "",
        [SCOPE_MODULE] = "</LM>\n",
        [SCOPE_FILE] = "</F>\n",
        [SCOPE_FUNCTION] = "</P>\n",
        [SCOPE_LINE] = "",
        [SCOPE_LOOP] = "</L>\n",
        [SCOPE_INLINE] = "</A>\n</A>\n",
    };
    struct structure_writer *writer = context;
    if (entering)
        open_scope(writer, scope);
    else
        fputs(closings[writer->structure->tree.scopes.items[scope].kind], writer->stream);
}

void write_structure_xml(const struct module_structure *structure, FILE *stream)
{
    struct structure_writer writer = {
        .structure = structure,
        .stream = stream,
        .next_id = 2,
        .first_range = allocate(structure->tree.scopes.count, sizeof(uint32_t)),
        .next_range = allocate(structure->ranges.count, sizeof(uint32_t)),
    };
    for (size_t scope = 0; scope < structure->tree.scopes.count; scope++)
        writer.first_range[scope] = NO_INDEX;
    for (uint32_t i = (uint32_t)structure->ranges.count; i-- > 0;) {
        writer.next_range[i] = writer.first_range[structure->ranges.items[i].scope];
        writer.first_range[structure->ranges.items[i].scope] = i;
    }
    fputs(OPENING, stream);
    scope_tree_walk(&structure->tree, visit_scope, &writer);
    fputs("</HPCToolkitStructure>\n", stream);
    free(writer.first_range);
    free(writer.next_range);
}

bool is_own_structure_file(const char *path)
{
    char start[sizeof OPENING] = "";
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    size_t size = fread(start, 1, sizeof start - 1, file);
    fclose(file);
    return size == 0 || text_equal(start, OPENING);
}
