/* config.xml, which repeats a job through --config. xml/config.xsd describes it. */
#include "report/formats.h"

/* An empty element with one attribute, or two. */
static void write_element(FILE *stream, const char *element, const char *const attributes[4])
{
    fprintf(stream, "  <%s", element);
    for (size_t i = 0; i < 4; i += 2)
        if (attributes[i] && attributes[i + 1])
            write_xml_attribute(stream, attributes[i], attributes[i + 1]);
    fputs("/>\n", stream);
}

/* Absolute, so that the file works from any folder. */
static void write_paths(FILE *stream, const char *element, const struct text_list *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        const char *given = paths->items[i];
        bool is_list = given[0] == '@';
        bool is_file = path_is_file(given + is_list) || path_is_folder(given);
        char *absolute = is_file ? path_absolute(given + is_list) : text_copy(given + is_list);
        char *name = text_format("%s%s", is_list ? "@" : "", absolute);
        write_element(stream, element, (const char *[4]){"name", name});
        free(name);
        free(absolute);
    }
}

static void write_rules(FILE *stream, const struct path_rules *rules)
{
    FOR_EACH (const struct search_folder, folder, &rules->folders) {
        char *name = folder->recursive ? path_join(folder->path, "*") : text_copy(folder->path);
        write_element(stream, "PATH",
                      (const char *[4]){"name", name, "viewname", folder->copy_folder});
        free(name);
    }
    FOR_EACH (const struct replacement, rule, &rules->replacements)
        write_element(stream, "REPLACE",
                      (const char *[4]){"in", rule->old_prefix, "out", rule->new_prefix});
}

static void write_metric(FILE *stream, const struct derivation *derivation)
{
    fputs("  <METRIC", stream);
    write_xml_attribute(stream, "name", derivation->name);
    write_xml_attribute(stream, "display", derivation->is_shown ? "true" : "false");
    write_xml_attribute(stream, "percent", derivation->has_percent ? "true" : "false");
    fputs("><COMPUTE", stream);
    write_xml_attribute(stream, "formula", derivation->formula);
    fputs("/></METRIC>\n", stream);
}

bool write_config(const struct job_description *job, const char *folder, struct error *error)
{
    struct output output;
    if (!output_open(&output, folder, "config.xml", error))
        return false;
    FILE *stream = output.stream;
    fputs("<HPCPROF>\n", stream);
    if (job->title)
        write_element(stream, "TITLE", (const char *[4]){"name", job->title});
    write_rules(stream, job->rules);
    write_paths(stream, "STRUCTURE", job->structure_files);
    for (size_t i = 0; i < job->metrics->derivations.count; i++)
        write_metric(stream, &job->metrics->derivations.items[i]);
    write_paths(stream, "INPUT", job->inputs);
    for (size_t i = 0; i < job->options.count; i += 2) {
        const char *value = job->options.items[i + 1];
        write_element(
            stream, "OPTION",
            (const char *[4]){"name", job->options.items[i], "value", *value ? value : NULL});
    }
    fputs("</HPCPROF>\n", stream);
    return output_close(&output, error);
}
