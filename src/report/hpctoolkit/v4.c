#include "report/hpctoolkit/v4.h"

#include <string.h>

const char *const v4_scope_names[V4_SCOPE_COUNT] = {"execution", "function", "lex_aware"};

enum { FILE_HEADER = 16 };

/* hpcviewer takes 10,000 references in default.yaml, and each metric needs three. */
enum { MOST_METRICS = 3000 };

void v4_begin(struct buffer *file, const char *tag, size_t sections)
{
    buffer_append(file, "HPCTOOLKIT", strlen("HPCTOOLKIT"));
    buffer_append(file, tag, strlen(tag));
    buffer_append(file, (uint8_t[]){4, 0}, 2);
    v4_reserve(file, 16 * sections);
}

uint64_t v4_reserve(struct buffer *file, size_t size)
{
    size_t start = (file->count + 7) / 8 * 8;
    ARRAY_RESERVE(file, start + size);
    memset(file->items + file->count, 0, start + size - file->count);
    file->count = start + size;
    return start;
}

void v4_put(struct buffer *file, uint64_t offset, uint64_t value, size_t size)
{
    memcpy(file->items + offset, &value, size);
}

void v4_end_section(struct buffer *file, size_t section, uint64_t start)
{
    v4_put(file, FILE_HEADER + 16 * section, file->count - start, 8);
    v4_put(file, FILE_HEADER + 16 * section + 8, start, 8);
}

bool v4_save(struct buffer *file, const char *footer, const char *folder, const char *name,
             struct error *error)
{
    v4_reserve(file, 0);
    buffer_append(file, footer, strlen(footer));
    struct output output;
    bool ok = output_open(&output, folder, name, error);
    if (ok) {
        fwrite(file->items, 1, file->count, output.stream);
        ok = output_close(&output, error);
    }
    free(file->items);
    return ok;
}

char *v4_text(const char *text)
{
    struct buffer ascii = {0};
    for (; *text; text++) {
        char piece[4] = {*text};
        if (*text < ' ' || *text > '~')
            snprintf(piece, sizeof piece, "%%%02X", (unsigned char)*text);
        buffer_append(&ascii, piece, strlen(piece));
    }
    ARRAY_PUSH(&ascii, '\0');
    return (char *)ascii.items;
}

static uint32_t add_context(struct v4_database *database, struct v4_context context)
{
    ARRAY_PUSH(&database->contexts, context);
    return (uint32_t)database->contexts.count - 1;
}

static uint32_t find_line(struct v4_database *database, struct pair_map *lines, uint32_t parent,
                          const char *file, uint32_t line)
{
    uint64_t *found = pair_map_slot(lines, (uint64_t)parent << 32 | line, (uintptr_t)file);
    if (*found == 0)
        *found = add_context(database, (struct v4_context){parent, V4_LINE, 0, file, line});
    return (uint32_t)*found;
}

static void build_contexts(struct v4_database *database)
{
    const struct view *view = &database->result->view;
    uint32_t *context_of = database->context_of = allocate(view->nodes.count, sizeof(uint32_t));
    struct pair_map lines = {0};
    add_context(database, (struct v4_context){.kind = V4_TOP});
    context_of[0] =
        add_context(database, (struct v4_context){.parent = V4_PROGRAM, .kind = V4_TOP});
    for (size_t nth = 1; nth < view->nodes.count; nth++) {
        uint32_t number = view->order[nth];
        const struct view_node *node = &view->nodes.items[number];
        const struct scope *scope = &database->result->tree.scopes.items[node->scope];
        struct v4_context context = {context_of[node->parent], V4_FUNCTION, node->scope,
                                     scope->file, scope->line};
        if (scope->kind == SCOPE_INLINE) {
            context.kind = V4_INLINE;
            context.parent =
                find_line(database, &lines, context.parent, scope->call_file, scope->call_line);
        } else if (scope->kind == SCOPE_LOOP) {
            context.kind = V4_LOOP;
        }
        context_of[number] =
            node->is_call || scope->kind == SCOPE_LINE
                ? find_line(database, &lines, context.parent, scope->file, scope->line)
                : add_context(database, context);
    }
    pair_map_free(&lines);
}

static bool copy_sources(const struct v4_database *database, struct error *error)
{
    const struct result *result = database->result;
    for (size_t i = 0; i < result->sources.count && !error_is_set(error); i++) {
        char *name = v4_text(result->sources.items[i].copy);
        output_copy_file(result->sources.items[i].path, database->folder, name, error);
        free(name);
    }
    return !error_is_set(error);
}

/* In a folder of its own, because readers prefer an experiment.xml beside it. */
bool write_v4(const struct report *report, struct error *error)
{
    char *folder = path_join(report->folder, "v4");
    struct v4_database database = {.result = report->result,
                                   .folder = folder,
                                   .metrics = metrics_summed(&report->result->metrics, false)};
    build_contexts(&database);
    if (database.metrics.count > MOST_METRICS)
        error_set(error, EXIT_FAILED,
                  "-f v4 takes %d metrics at most; analyze fewer inputs at a time", MOST_METRICS);
    bool ok = !error_is_set(error) && v4_write_meta(&database, error) &&
              v4_write_values(&database, error) && v4_write_yaml(&database, error) &&
              copy_sources(&database, error);
    free(database.context_of);
    free(database.contexts.items);
    free(database.metrics.items);
    free(folder);
    return ok;
}
