#include "store/profile_file.h"

#include "store/h5_table.h"

#include <string.h>

static const struct h5_kind profile_kind = {
    .name = PROFILE_KIND,
    .version = 3,
    .remedy = "restore the file, or analyze the trace again",
};

static const struct h5_layout text_layout = {"text", .shape = {1, TABLE_CHUNK_ROWS}};

/* The caller frees the layout's `fields`. */
static struct h5_layout layout_of(const struct table *schema, char **fields)
{
    *fields = NULL;
    for (size_t i = 0; i < schema->width; i++) {
        char *name = column_name_encode(schema->columns[i].name);
        text_append(fields, "%s ", name);
        free(name);
    }
    return (struct h5_layout){schema->name, *fields,
                              .shape = {schema->width * sizeof(uint64_t), TABLE_CHUNK_ROWS}};
}

struct profile_writer {
    struct h5_file file;
    struct h5_table current;
    char *table_names;
};

struct profile_writer *profile_writer_create(const char *path, struct error *error)
{
    struct profile_writer *writer = allocate(1, sizeof *writer);
    h5_create(&writer->file, path, &profile_kind, error);
    return writer;
}

static void begin_table(struct profile_writer *writer, const struct table *schema)
{
    char *fields;
    struct h5_layout layout = layout_of(schema, &fields);
    h5_table_close(&writer->current);
    h5_table_create(&writer->current, &writer->file, &layout);
    h5_write_text(&writer->file, writer->current.id, "title", schema->title);
    h5_write_text(&writer->file, writer->current.id, "columns", schema->declaration);
    text_append(&writer->table_names, "%s%s", writer->table_names ? " " : "", schema->name);
    free(fields);
}

static void append_rows(void *context, const struct table *schema, const uint64_t *cells,
                        size_t rows)
{
    struct profile_writer *writer = context;
    if (!writer->current.file || !text_equal(writer->current.name, schema->name))
        begin_table(writer, schema);
    h5_table_append(&writer->current, cells, rows);
}

struct table_sink profile_writer_sink(struct profile_writer *writer)
{
    return (struct table_sink){.context = writer, .append = append_rows};
}

void profile_writer_close(struct profile_writer *writer, const struct text_list *texts)
{
    h5_table_close(&writer->current);
    h5_table_create(&writer->current, &writer->file, &text_layout);
    for (size_t i = 0; i < texts->count; i++)
        h5_table_append(&writer->current, texts->items[i], strlen(texts->items[i]) + 1);
    h5_table_close(&writer->current);
    if (writer->table_names)
        h5_write_text(&writer->file, writer->file.id, "tables", writer->table_names);
    h5_close(&writer->file);
    free(writer->table_names);
    free(writer);
}

struct profile_reader {
    struct h5_file file;
    ARRAY(struct h5_table) tables;
};

static bool read_rows(void *context, size_t table, uint64_t first, size_t rows, uint64_t *cells,
                      struct error *error)
{
    struct profile_reader *reader = context;
    return h5_table_read(&reader->tables.items[table], first, rows, cells, error);
}

static bool read_texts(struct h5_file *file, struct text_list *texts, struct error *error)
{
    struct h5_table table;
    if (h5_table_open(&table, file, &text_layout, error)) {
        char *bytes = allocate(table.rows + 1, 1);
        if (h5_table_read(&table, 0, table.rows, bytes, error))
            for (size_t at = 0; at < table.rows; at += strlen(bytes + at) + 1)
                text_list_add(texts, bytes + at);
        free(bytes);
    }
    h5_table_close(&table);
    return !error_is_set(error);
}

static struct table read_schema(const struct h5_file *file, const char *name)
{
    hid_t dataset = h5_open_dataset(file, name);
    char *title = h5_read_text(dataset, "title");
    char *declaration = h5_read_text(dataset, "columns");
    struct table schema = table_create(name, title, declaration);
    free(declaration);
    free(title);
    H5Dclose(dataset);
    return schema;
}

static bool open_table(struct profile *profile, const char *name, struct error *error)
{
    struct profile_reader *reader = profile->reader;
    struct profile_table table = {.schema = read_schema(&reader->file, name)};
    struct h5_table stored = {0};
    /* A table's name becomes a file name. */
    if (table.schema.width == 0 || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")]) {
        h5_damaged(&reader->file, error, "table \"%s\" is missing or badly declared", name);
    } else {
        char *fields;
        struct h5_layout layout = layout_of(&table.schema, &fields);
        h5_table_open(&stored, &reader->file, &layout, error);
        table.rows = stored.rows;
        free(fields);
    }
    ARRAY_PUSH(&profile->tables, table);
    ARRAY_PUSH(&reader->tables, stored);
    return !error_is_set(error);
}

bool profile_file_open(const char *path, struct profile *profile, struct error *error)
{
    struct profile_reader *reader = allocate(1, sizeof *reader);
    *profile = (struct profile){.error = error, .reader = reader, .read = read_rows};
    if (!h5_open(&reader->file, path, &profile_kind, error) ||
        !read_texts(&reader->file, &profile->texts, error))
        return false;
    profile->path = reader->file.path;

    char *list = h5_read_text(reader->file.id, "tables");
    struct text_list names = text_split(list, " ");
    for (size_t i = 0; i < names.count; i++)
        if (!open_table(profile, names.items[i], error))
            break;
    text_list_free(&names);
    free(list);

    return !error_is_set(error);
}

void profile_file_close(struct profile *profile)
{
    struct profile_reader *reader = profile->reader;
    if (!reader)
        return;
    for (size_t i = 0; i < profile->tables.count; i++)
        table_free(&profile->tables.items[i].schema);
    for (size_t i = 0; i < reader->tables.count; i++)
        h5_table_close(&reader->tables.items[i]);
    h5_close(&reader->file);
    free(reader->tables.items);
    free(reader);
    free(profile->tables.items);
    text_list_free(&profile->texts);
}
