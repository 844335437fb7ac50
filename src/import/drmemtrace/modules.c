#include "import/drmemtrace/modules.h"

#include "binary/elf_file.h"
#include "system/text_file.h"

#include <string.h>

enum { LARGEST_LOG = 256 << 20, OLDEST_TABLE = 2, NEWEST_TABLE = 5 };

struct log_reader {
    char *at;
    char *end;
    size_t line;
    uint64_t version;
    uint64_t *starts; /* by row id */
    uint64_t rows;
    struct path_rules *rules;
};

static char *take_line(struct log_reader *reader)
{
    char *line = reader->at;
    char *newline = memchr(line, '\n', (size_t)(reader->end - line));
    reader->at = newline ? newline + 1 : reader->end;
    if (newline)
        *newline = '\0';
    reader->line++;
    return text_trim(line);
}

static void skip_blank_lines(struct log_reader *reader)
{
    for (; reader->at < reader->end && isspace((unsigned char)*reader->at); reader->at++)
        reader->line += *reader->at == '\n';
}

/* A number and the comma after it. */
static bool take_number(struct log_reader *reader, int base, uint64_t *value)
{
    char *after;
    *value = strtoull(reader->at, &after, base);
    if (after == reader->at || *after != ',')
        return false;
    reader->at = after + 1;
    return true;
}

/* "v#1,LENGTH," and that many bytes, which may be binary and hold newlines. */
static bool skip_custom_field(struct log_reader *reader)
{
    reader->at += strspn(reader->at, " ");
    if (!text_starts_with(reader->at, "v#"))
        return true;
    reader->at += 2;
    uint64_t version;
    uint64_t length;
    if (!take_number(reader, 10, &version) || !take_number(reader, 10, &length) ||
        length > (uint64_t)(reader->end - reader->at))
        return false;
    reader->at += length;
    return true;
}

/* Tables before version 5 do not say which ELF address a module's first page has. */
static uint64_t first_elf_address(struct path_rules *rules, const char *path, uint64_t start)
{
    enum elf_absence absence;
    struct elf_file *file = elf_file_find(rules, path, "", &absence);
    /* Without the file: only fixed-address executables load this low. */
    uint64_t guess = start <= UINT32_MAX ? start : 0;
    uint64_t address = file ? file->extent.start : guess;
    elf_file_close(file);
    return address;
}

static bool read_row(struct log_reader *reader, struct loaded_module *module)
{
    uint64_t id;
    uint64_t unused;
    uint64_t preferred_base = 0;
    if (!take_number(reader, 10, &id))
        return false;
    uint64_t containing = id;
    bool ok = (reader->version < 3 || take_number(reader, 10, &containing)) &&
              take_number(reader, 16, &module->start) && take_number(reader, 16, &module->end) &&
              take_number(reader, 16, &unused) &&
              (reader->version < 4 || take_number(reader, 16, &unused)) &&
              (reader->version < 5 || take_number(reader, 16, &preferred_base)) &&
              skip_custom_field(reader) && id < reader->rows && containing <= id;
    if (!ok)
        return false;
    module->path = take_line(reader);
    reader->starts[id] = module->start;
    uint64_t first = reader->starts[containing];
    module->bias = reader->version >= 5
                       ? module->start - preferred_base
                       : first - first_elf_address(reader->rules, module->path, first);
    return true;
}

static bool read_heading(struct log_reader *reader)
{
    skip_blank_lines(reader);
    struct text_list words = text_split(take_line(reader), " ,");
    bool ok = words.count == 6 && text_equal(words.items[0], "Module") &&
              text_to_u64(words.items[3], &reader->version) &&
              text_to_u64(words.items[5], &reader->rows) && reader->version >= OLDEST_TABLE &&
              reader->version <= NEWEST_TABLE &&
              reader->rows <= (uint64_t)(reader->end - reader->at);
    text_list_free(&words);
    if (!ok) {
        reader->line--;
        return false;
    }
    skip_blank_lines(reader);
    take_line(reader);
    return true;
}

/* A module's segments that follow each other become one mapping. */
static bool read_rows(struct log_reader *reader, struct trace_builder *builder)
{
    reader->starts = allocate(reader->rows, sizeof *reader->starts);
    struct loaded_module pending = {0};
    for (uint64_t row = 0; row < reader->rows; row++) {
        struct loaded_module module = {.build_id = ""};
        skip_blank_lines(reader);
        if (!read_row(reader, &module))
            return false;
        if (pending.path && text_equal(pending.path, module.path) && pending.bias == module.bias &&
            pending.start <= module.start && module.start <= pending.end) {
            pending.end = max_u64(pending.end, module.end);
            continue;
        }
        if (pending.path)
            builder_load_module(builder, &pending);
        pending = module;
    }
    if (pending.path)
        builder_load_module(builder, &pending);
    return true;
}

bool modules_log_read(const char *path, struct path_rules *rules, struct trace_builder *builder,
                      struct error *error)
{
    struct buffer content = {0};
    /* A child that called exec leaves an empty file. */
    if (path_read_file(path, LARGEST_LOG, &content, error) && content.count > 0) {
        struct log_reader reader = {
            .at = (char *)content.items + utf8_mark_length(content.items, content.count),
            .end = (char *)content.items + content.count,
            .line = 1,
            .rules = rules,
        };
        if (!read_heading(&reader) || !read_rows(&reader, builder))
            error_set(error, EXIT_FAILED,
                      "%s: line %zu: cut short, or not a module table of version %d to %d; restore "
                      "the file, or move it away to go on without symbols",
                      path, reader.line, OLDEST_TABLE, NEWEST_TABLE);
        free(reader.starts);
    }
    free(content.items);
    return !error_is_set(error);
}
