/* --config: hpcprof-flat's configuration file, plus INPUT and OPTION. See xml/config.xsd. */
#include "cli/command_line.h"
#include "cli/mathml.h"
#include "cli/option_values.h"
#include "system/xml_reader.h"

#include <string.h>
#include <strings.h>

struct config_reader {
    struct request *request;
    ARRAY(const char *) open; /* the names of the open elements outside <math> */
    struct derivation metric; /* of the open METRIC */
    char *metric_file;        /* the one input that FILE elements name */
    struct mathml mathml;
    uint64_t digest;
};

static bool apply(struct config_reader *reader, const char *option, const char *value,
                  struct error *error)
{
    return request_apply(reader->request, request_option(reader->request, option), value, error);
}

static bool read_title(struct config_reader *reader, const struct xml_element *element,
                       const char *name, struct error *error)
{
    (void)element;
    return !*name || apply(reader, "title", name, error);
}

static bool read_path(struct config_reader *reader, const struct xml_element *element,
                      const char *folder, struct error *error)
{
    const char *view = xml_attribute(element, "viewname", NULL);
    if (view && (!*view || strchr(view, '/') || strchr(view, '.') || text_equal(view, "tables")))
        return FAIL(error, "viewname=\"%.40s\" must be a plain folder name, such as \"src\"", view);
    return path_rules_search(&reader->request->rules, folder, view, error);
}

static bool read_replace(struct config_reader *reader, const struct xml_element *element,
                         const char *in, struct error *error)
{
    const char *out = xml_attribute(element, "out", NULL);
    if (!out)
        return FAIL(error, "<REPLACE> needs the attribute \"out\"");
    path_rules_replace(&reader->request->rules, in, out);
    return true;
}

static bool read_structure(struct config_reader *reader, const struct xml_element *element,
                           const char *name, struct error *error)
{
    (void)element;
    return apply(reader, "structure", name, error);
}

static bool read_input(struct config_reader *reader, const struct xml_element *element,
                       const char *name, struct error *error)
{
    (void)element, (void)error;
    text_list_add(&reader->request->operands, name);
    return true;
}

static bool read_option(struct config_reader *reader, const struct xml_element *element,
                        const char *name, struct error *error)
{
    const struct bound_option *option = request_option(reader->request, name);
    const char *value = xml_attribute(element, "value", NULL);
    if (!option || option->spec->role == OPTION_OPERATION)
        return FAIL(error, "\"%.40s\" is no option that shapes a result; see hpcmem --help", name);
    if (!option->spec->argument != !value)
        return FAIL(error, "the option %s takes %s value", name, value ? "no" : "a");
    return request_apply(reader->request, option, value, error);
}

static bool read_flag(const struct xml_element *element, const char *name, bool *flag,
                      struct error *error)
{
    const char *value = xml_attribute(element, name, *flag ? "true" : "false");
    *flag = strcasecmp(value, "true") == 0;
    return *flag || strcasecmp(value, "false") == 0 ||
           FAIL(error, "%s=\"%.40s\" must be \"true\" or \"false\"", name, value);
}

static bool read_metric(struct config_reader *reader, const struct xml_element *element,
                        const char *name, struct error *error)
{
    bool sorts = false;
    reader->metric = (struct derivation){text_copy(name), NULL, true, .has_percent = true};
    return read_flag(element, "display", &reader->metric.is_shown, error) &&
           read_flag(element, "percent", &reader->metric.has_percent, error) &&
           read_flag(element, "sortBy", &sorts, error) &&
           (!sorts || apply(reader, "sort", name, error));
}

static bool set_formula(struct config_reader *reader, char *formula, struct error *error)
{
    bool is_second = reader->metric.formula != NULL;
    free(reader->metric.formula);
    reader->metric.formula = formula;
    return !is_second || FAIL(error, "a <METRIC> takes one FILE or one formula; remove the other");
}

/* hpcprof-flat took each metric from a file of its own. Here all inputs are one run. */
static bool read_file(struct config_reader *reader, const struct xml_element *element,
                      const char *name, struct error *error)
{
    if (reader->metric_file && !text_equal(reader->metric_file, name))
        return FAIL(error, "metrics cannot come from different files; list the inputs as <INPUT> "
                           "elements, and tell them apart with -M thread");
    if (!reader->metric_file) {
        reader->metric_file = text_copy(name);
        text_list_add(&reader->request->operands, name);
    }
    const char *selected = xml_attribute(element, "select", "0");
    uint64_t index;
    return set_formula(reader,
                       text_to_u64(selected, &index) ? text_format("$%s", selected)
                                                     : text_format("\"%s\"", selected),
                       error);
}

static bool read_compute(struct config_reader *reader, const struct xml_element *element,
                         const char *unused, struct error *error)
{
    (void)unused;
    const char *formula = xml_attribute(element, "formula", NULL);
    return !formula || set_formula(reader, text_copy(formula), error);
}

static const struct {
    const char *name;
    const char *parent;
    const char *attribute; /* that it must have; passed to `read` */
    bool (*read)(struct config_reader *reader, const struct xml_element *element, const char *value,
                 struct error *error);
} elements[] = {
    {"HPCPROF", "", NULL, NULL},
    {"TITLE", "HPCPROF", "name", read_title},
    {"PATH", "HPCPROF", "name", read_path},
    {"REPLACE", "HPCPROF", "in", read_replace},
    {"STRUCTURE", "HPCPROF", "name", read_structure},
    {"METRIC", "HPCPROF", "name", read_metric},
    {"INPUT", "HPCPROF", "name", read_input},
    {"OPTION", "HPCPROF", "name", read_option},
    {"FILE", "METRIC", "name", read_file},
    {"COMPUTE", "METRIC", NULL, read_compute},
};

static bool report_misplaced(const char *name, const char *parent, struct error *error)
{
    if (text_equal(name, "GROUP"))
        return FAIL(error, "<GROUP> is obsolete and not supported; remove it");
    char *allowed = NULL;
    for (size_t i = 0; i < COUNT_OF(elements); i++)
        if (text_equal(elements[i].parent, parent))
            text_append(&allowed, "%s<%s>", allowed ? ", " : "", elements[i].name);
    error_set(error, EXIT_FAILED, "<%.40s> cannot stand here; expected %s", name,
              allowed ? allowed : "no element");
    free(allowed);
    return false;
}

static bool on_start(void *context, const struct xml_element *element, struct error *error)
{
    struct config_reader *reader = context;
    reader->digest = text_hash(reader->digest, element->name);
    for (size_t i = 0; i < element->attributes.count; i++)
        reader->digest = text_hash(reader->digest, element->attributes.items[i]);

    const char *parent = reader->open.count ? *ARRAY_LAST(&reader->open) : "";
    if (reader->mathml.levels.count > 0 ||
        (text_equal(parent, "COMPUTE") && text_equal(element->name, "math")))
        return mathml_start(&reader->mathml, element->name, error);

    for (size_t i = 0; i < COUNT_OF(elements); i++) {
        if (!text_equal(elements[i].name, element->name) || !text_equal(elements[i].parent, parent))
            continue;
        ARRAY_PUSH(&reader->open, elements[i].name);
        const char *needed = elements[i].attribute;
        const char *value = needed ? xml_attribute(element, needed, NULL) : "";
        if (!value)
            return FAIL(error, "<%s> needs the attribute \"%s\"", element->name, needed);
        return !elements[i].read || elements[i].read(reader, element, value, error);
    }
    return report_misplaced(element->name, parent, error);
}

static void forget_metric(struct config_reader *reader)
{
    free(reader->metric.name);
    free(reader->metric.formula);
    reader->metric = (struct derivation){0};
}

static bool on_end(void *context, const char *name, const char *text, struct error *error)
{
    struct config_reader *reader = context;
    reader->digest = text_hash(reader->digest, text);
    if (reader->mathml.levels.count > 0) {
        char *formula = NULL;
        return mathml_end(&reader->mathml, name, text, &formula, error) &&
               (!formula || set_formula(reader, formula, error));
    }
    reader->open.count--;
    if (!text_equal(name, "METRIC"))
        return true;
    bool ok = reader->metric.formula
                  ? metric_request_derive(&reader->request->metrics, reader->metric, error)
                  : FAIL(error, "<METRIC> needs a <FILE> or a formula");
    forget_metric(reader);
    return ok;
}

bool config_read(const char *path, struct request *request, uint64_t *digest, struct error *error)
{
    static const struct xml_handler handler = {
        .remedy = "correct it, or start from a result's config.xml",
        .start = on_start,
        .end = on_end,
    };
    struct config_reader reader = {.request = request, .digest = *digest};
    bool ok = xml_read(path, &handler, &reader, error);
    *digest = reader.digest;
    /* A fault in a file is bad input, even where it is an option's value. */
    if (!ok)
        error->status = EXIT_FAILED;
    forget_metric(&reader);
    mathml_free(&reader.mathml);
    free(reader.metric_file);
    free(reader.open.items);
    return ok;
}
