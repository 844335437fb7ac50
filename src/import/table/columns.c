#include "import/table/columns.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

static const char DIGITS[] = "0123456789";

/* Exact are the forms that spell out every digit, and R's, which only leave out zeros to be
 * shorter. Spreadsheets round with a capital E, and printf's %g rounds to six digits. */
static bool parse_scientific(const char *text, uint64_t *value)
{
    enum { MOST_SHORT_DECIMALS = 4, MOST_EXPONENT = 15 };
    const char *decimals = text + 1 + (text[1] == '.' || text[1] == ',');
    size_t count = decimals > text + 1 ? strspn(decimals, DIGITS) : 0;
    const char *mark = decimals + count;
    if (*mark != 'e' && *mark != 'E')
        return false;
    const char *digits = mark + 1 + (mark[1] == '+');
    char *end;
    uint64_t exponent = strtoull(digits, &end, 10);
    if (!isdigit((unsigned char)*digits) || *end || exponent > MOST_EXPONENT)
        return false;

    *value = (uint64_t)(text[0] - '0');
    for (size_t i = 0; i < exponent; i++)
        *value = *value * 10 + (i < count ? (uint64_t)(decimals[i] - '0') : 0);
    if (*value > UINT64_C(1) << 53)
        return false;
    if (count >= exponent)
        return decimals + exponent + strspn(decimals + exponent, "0") == mark;
    bool is_shorter = strlen(text) <= exponent + 1;
    return *mark == 'e' && mark[-1] != '0' &&
           (count == 0 || (is_shorter && count <= MOST_SHORT_DECIMALS));
}

bool table_parse_number(const char *text, uint64_t *value)
{
    if (!isdigit((unsigned char)*text))
        return false;
    bool is_hex = text[0] == '0' && tolower((unsigned char)text[1]) == 'x';
    char *end;
    errno = 0;
    *value = strtoull(text, &end, is_hex ? 16 : 10);
    size_t zeros = !is_hex && (*end == '.' || *end == ',') ? strspn(end + 1, "0") : 0;
    if (zeros > 0 && zeros != 3)
        end += 1 + zeros;
    return *end ? parse_scientific(text, value) : errno == 0;
}

/* What to do about a text that is not accepted. */
static const char *table_number_remedy(const char *text)
{
    size_t length = strlen(text);
    if (length == 0)
        return "fill it in, or remove the row";
    if (strspn(text, "0123456789abcdefABCDEF") == length && strspn(text, DIGITS) < length)
        return "write hexadecimal numbers with 0x";
    if (strspn(text, "0123456789.,eE+") == length && strpbrk(text, "eE"))
        return ROUNDED_REMEDY;
    if (strspn(text, "0123456789.,") == length)
        return "write numbers below 2^64 without separators; only metrics may have fractions";
    return "give a number that is not negative, or remove the column";
}

static const struct {
    const char *name;
    enum column_role role;
} known_names[] = {
    {"kind", ROLE_KIND},     {"address", ROLE_ADDRESS}, {"addr", ROLE_ADDRESS},
    {"size", ROLE_SIZE},     {"pc", ROLE_PC},           {"module", ROLE_MODULE},
    {"file", ROLE_FILE},     {"line", ROLE_LINE},       {"function", ROLE_FUNCTION},
    {"rank", ROLE_RANK},     {"process", ROLE_PROCESS}, {"pid", ROLE_PROCESS},
    {"thread", ROLE_THREAD}, {"tid", ROLE_THREAD},
};

static enum column_role role_of(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(known_names); i++)
        if (strcasecmp(known_names[i].name, name) == 0)
            return known_names[i].role;
    return ROLE_COUNT;
}

enum table_shape table_shape_of(const struct text_list *names)
{
    bool has[ROLE_COUNT + 1] = {false};
    for (size_t i = 0; i < names->count; i++)
        has[role_of(names->items[i])] = true;
    if (has[ROLE_KIND] && has[ROLE_ADDRESS] && has[ROLE_SIZE])
        return TRACE_TABLE;
    if (has[ROLE_MODULE] && has[ROLE_ADDRESS])
        return ADDRESS_TABLE;
    return has[ROLE_FILE] && has[ROLE_LINE] ? SOURCE_TABLE : NO_TABLE;
}

static bool assign_roles(struct table_reader *reader)
{
    const struct text_list *names = &reader->table->names;
    for (size_t role = 0; role < ROLE_COUNT; role++)
        reader->columns[role] = NO_INDEX;
    for (uint32_t i = 0; i < names->count; i++) {
        enum column_role role = role_of(names->items[i]);
        bool is_for_traces = role == ROLE_KIND || role == ROLE_SIZE || role == ROLE_PC;
        if (role == ROLE_COUNT || (is_for_traces && reader->shape != TRACE_TABLE))
            ARRAY_PUSH(&reader->others, i);
        else if (table_has(reader, role))
            return FAIL(reader->error,
                        "%s: the columns \"%s\" and \"%s\" mean the same; remove one", reader->path,
                        names->items[reader->columns[role]], names->items[i]);
        else
            reader->columns[role] = i;
    }
    return true;
}

bool import_user_table(const struct user_table *table, const char *path, struct import_task *task,
                       struct error *error)
{
    struct table_reader reader = {
        .table = table,
        .path = path,
        .shape = table_shape_of(&table->names),
        .cells = allocate(table->names.count, sizeof(struct user_cell)),
        .task = task,
        .error = error,
    };
    if (reader.shape == NO_TABLE)
        error_set(error, EXIT_FAILED, "%s: a table needs the columns " TABLE_SHAPES, path);
    else if (assign_roles(&reader))
        (reader.shape == TRACE_TABLE ? table_import_trace : table_import_costs)(&reader);
    builder_end_source(task->builder);
    free(reader.others.items);
    free(reader.cells);
    return !error_is_set(error);
}

bool table_reader_next(struct table_reader *reader)
{
    return !error_is_set(reader->error) &&
           reader->table->next_row(reader->table->context, reader->cells, reader->error);
}

void table_reject(const struct table_reader *reader, size_t column, const char *wanted)
{
    if (error_is_set(reader->error))
        return;
    const struct user_cell *cell = &reader->cells[column];
    char *shown =
        cell->text ? text_format("\"%.60s\"", cell->text) : text_format("%" PRIu64, cell->number);
    char *row = reader->table->name_row(reader->table->context);
    error_set(reader->error, EXIT_FAILED, "%s: column \"%s\" holds %s; %s", row,
              reader->table->names.items[column], shown, wanted);
    free(row);
    free(shown);
}

uint64_t table_number(const struct table_reader *reader, size_t column, bool may_be_empty)
{
    if (column == NO_INDEX || error_is_set(reader->error))
        return 0;
    const struct user_cell *cell = &reader->cells[column];
    uint64_t value = cell->number;
    if (!cell->text || table_parse_number(cell->text, &value))
        return value;
    if (*cell->text || !may_be_empty)
        table_reject(reader, column, table_number_remedy(cell->text));
    return 0;
}

const char *table_text(const struct table_reader *reader, enum column_role role)
{
    const char *text = table_has(reader, role) ? reader->cells[reader->columns[role]].text : "";
    if (!text)
        table_reject(reader, reader->columns[role], "give a string");
    return text ? text : "";
}

void table_read_owner(const struct table_reader *reader, uint64_t owner[OWNER_WIDTH])
{
    /* The thread whose id is the pid would be numbered first. These ids are no system's. */
    const uint64_t unlike_any_pid = UINT64_C(1) << 63;
    owner[OWNER_RANK] = table_number(reader, reader->columns[ROLE_RANK], false);
    owner[OWNER_PID] = table_number(reader, reader->columns[ROLE_PROCESS], false);
    owner[OWNER_TID] = table_number(reader, reader->columns[ROLE_THREAD], false) | unlike_any_pid;
}

bool table_begin_source(const struct table_reader *reader, const uint64_t owner[OWNER_WIDTH])
{
    char *path = import_source_path(reader->path);
    uint64_t rank =
        table_has(reader, ROLE_RANK) ? owner[OWNER_RANK] : import_rank(reader->task, path);
    bool is_new = builder_begin_source(
        reader->task->builder, &(struct trace_source){path, "table", reader->task->host, rank});
    free(path);
    return is_new;
}
