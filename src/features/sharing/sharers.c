#include "features/sharing/sharers.h"

#include "driver/focus.h"
#include "driver/labels.h"
#include "features/objects/naming.h"
#include "features/sharing/tables.h"

#include <inttypes.h>

enum { NAMED_TEXTS = 3 };

enum {
    ROW_PROCESS,
    ROW_ADDRESS,
    ROW_THREAD,
    ROW_FIRST_BYTE,
    ROW_LAST_BYTE,
    ROW_READS,
    ROW_WRITES,
    ROW_VARIABLE,
    ROW_SOURCE,
    ROW_SCOPE,
    ROW_WIDTH
};

/* Some distinct texts, with the accesses behind each. */
struct weighted_texts {
    struct string_pool texts;
    struct table weights; /* text number, accesses */
};

struct sharer {
    uint64_t line; /* NO_VALUE before the first */
    uint64_t thread;
    uint64_t most_accesses; /* of one instruction */
    uint64_t row[ROW_WIDTH];
    struct weighted_texts variables;
    struct weighted_texts sources;
};

static void add_weighted(struct weighted_texts *weighted_texts, char *text, uint64_t accesses)
{
    if (!weighted_texts->weights.columns)
        weighted_texts->weights = table_create("", "", "text accesses");
    table_add(&weighted_texts->weights,
              (uint64_t[]){string_pool_number(&weighted_texts->texts, text), accesses});
    free(text);
}

/* Lists the busiest few, and empties the places. */
static char *take_heaviest(struct weighted_texts *weighted_texts)
{
    table_sum_by_key(&weighted_texts->weights, 1);
    table_sort(&weighted_texts->weights, order_by_largest(1, 1));
    char *list = text_copy("");
    for (size_t i = 0; i < weighted_texts->weights.rows && i <= NAMED_TEXTS; i++)
        text_append(
            &list, "%s%s", i ? "; " : "",
            i < NAMED_TEXTS
                ? weighted_texts->texts.strings.items[table_row(&weighted_texts->weights, i)[0]]
                : "...");
    table_free(&weighted_texts->weights);
    string_pool_free(&weighted_texts->texts);
    return list;
}

static void end_sharer(struct result *result, struct sharer *sharer, struct table *table)
{
    if (sharer->line == NO_VALUE)
        return;
    sharer->row[ROW_VARIABLE] =
        profile_take_text(result->profile, take_heaviest(&sharer->variables));
    sharer->row[ROW_SOURCE] = profile_take_text(result->profile, take_heaviest(&sharer->sources));
    table_add(table, sharer->row);
}

static void add_charge(struct data_objects *objects, struct sharer *sharer, const uint64_t *charge)
{
    const struct result *result = objects->result;
    const struct data_object *object = data_objects_find(objects, charge + SHARER_OBJECT);
    uint64_t accesses = charge[SHARER_READS] + charge[SHARER_WRITES];
    uint64_t *row = sharer->row;
    row[ROW_FIRST_BYTE] = min_u64(row[ROW_FIRST_BYTE], charge[SHARER_FIRST_BYTE]);
    row[ROW_LAST_BYTE] = max_u64(row[ROW_LAST_BYTE], charge[SHARER_LAST_BYTE]);
    row[ROW_READS] += charge[SHARER_READS];
    row[ROW_WRITES] += charge[SHARER_WRITES];
    add_weighted(&sharer->variables, text_copy(*object->variable ? object->variable : object->name),
                 accesses);
    uint32_t line = result_line_of(result, charge[SHARER_MODULE], charge[SHARER_CODE]);
    add_weighted(&sharer->sources, scope_label(&result->tree, line), accesses);
    if (line != NO_INDEX && accesses > sharer->most_accesses) {
        sharer->most_accesses = accesses;
        row[ROW_SCOPE] = result->positions[line];
    }
}

static char *describe_false_sharing(struct data_objects *objects, const uint64_t *line,
                                    const uint64_t *charge)
{
    const struct result *result = objects->result;
    char *phrase = object_phrase(data_objects_find(objects, charge + SHARER_OBJECT));
    char *label = scope_label(&result->tree,
                              result_line_of(result, charge[SHARER_MODULE], charge[SHARER_CODE]));
    char *text = text_format("False sharing on %s: %" PRIu64
                             " threads use different bytes of one line in process %" PRIu64
                             ", with %s writes, as at %s. "
                             "Give each thread a line of its own.",
                             phrase, line[SHARING_THREADS], line[SHARING_PROCESS],
                             format_count(line[SHARING_WRITES]).text, label);
    free(label);
    free(phrase);
    return text;
}

static void find_false_sharing(struct result *result, struct data_objects *objects,
                               const struct table *charges, const struct table *lines)
{
    const uint64_t *writer = NULL; /* the busiest on the first falsely shared line */
    for (size_t i = 0; i < charges->rows; i++) {
        const uint64_t *charge = table_row(charges, i);
        if (charge[SHARER_LINE] >= lines->rows ||
            (writer && charge[SHARER_LINE] != writer[SHARER_LINE]))
            break;
        if (table_row(lines, charge[SHARER_LINE])[SHARING_KIND] == 0 &&
            is_in_focus(result,
                        result_line_of(result, charge[SHARER_MODULE], charge[SHARER_CODE])) &&
            (!writer || charge[SHARER_WRITES] > writer[SHARER_WRITES]))
            writer = charge;
    }
    if (writer)
        result_add_finding(
            result, result_line_of(result, writer[SHARER_MODULE], writer[SHARER_CODE]),
            describe_false_sharing(objects, table_row(lines, writer[SHARER_LINE]), writer));
}

void result_add_sharers(struct result *result)
{
    if (!profile_find(result->profile, "sharing_sites"))
        return;
    struct table charges = profile_load(result->profile, "sharing_sites", NO_VALUE);
    uint64_t watched = charges.rows ? table_row(&charges, charges.rows - 1)[SHARER_LINE] + 1 : 0;
    struct table lines = profile_load(result->profile, "sharing", watched);
    struct table table = table_from(&sharing_tables[SHARING_THREAD_USES]);
    struct data_objects objects = data_objects_create(result);
    struct sharer sharer = {.line = NO_VALUE};
    for (size_t i = 0; i < charges.rows; i++) {
        const uint64_t *charge = table_row(&charges, i);
        if (charge[SHARER_LINE] >= lines.rows || charge[SHARER_THREAD] >= result->threads.rows)
            break;
        if (charge[SHARER_LINE] != sharer.line || charge[SHARER_THREAD] != sharer.thread) {
            end_sharer(result, &sharer, &table);
            const uint64_t *line = table_row(&lines, charge[SHARER_LINE]);
            sharer = (struct sharer){
                .line = charge[SHARER_LINE],
                .thread = charge[SHARER_THREAD],
                .row = {line[SHARING_PROCESS], line[SHARING_ADDRESS],
                        table_row(&result->threads, charge[SHARER_THREAD])[THREAD_NUMBER],
                        NO_VALUE},
            };
        }
        add_charge(&objects, &sharer, charge);
    }
    end_sharer(result, &sharer, &table);
    profile_add_table(result->profile, table);
    if (!result->is_diagnosed)
        find_false_sharing(result, &objects, &charges, &lines);
    data_objects_free(&objects);
    table_free(&lines);
    table_free(&charges);
}
