/* The table "sharing_threads": what each contending thread does in each top shared line.
 * The first that is falsely shared is also a finding. */
#include "driver/focus.h"
#include "driver/labels.h"
#include "features/objects/naming.h"

#include <inttypes.h>

enum { NAMED_PLACES = 3 };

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
    ROW_WIDTH
};

/* Some distinct texts, with the accesses behind each. */
struct places {
    struct string_pool texts;
    struct table weights; /* text number, accesses */
};

struct sharer {
    uint64_t line; /* NO_VALUE before the first */
    uint64_t thread;
    uint64_t row[ROW_WIDTH];
    struct places variables;
    struct places sources;
};

static void places_add(struct places *places, char *text, uint64_t accesses)
{
    if (!places->weights.columns)
        places->weights = table_create("", "", "text accesses");
    table_add(&places->weights, (uint64_t[]){string_pool_number(&places->texts, text), accesses});
    free(text);
}

/* Lists the busiest few, and empties the places. */
static char *places_take(struct places *places)
{
    table_sum_by_key(&places->weights, 1);
    table_sort(&places->weights, order_by_largest(1, 1));
    char *list = text_copy("");
    for (size_t i = 0; i < places->weights.rows && i <= NAMED_PLACES; i++)
        text_append(&list, "%s%s", i ? "; " : "",
                    i < NAMED_PLACES
                        ? places->texts.strings.items[table_row(&places->weights, i)[0]]
                        : "...");
    table_free(&places->weights);
    string_pool_free(&places->texts);
    return list;
}

static void end_sharer(struct profile *profile, struct sharer *sharer, struct table *table)
{
    if (sharer->line == NO_VALUE)
        return;
    sharer->row[ROW_VARIABLE] =
        reduced_take_text(profile->reduced, places_take(&sharer->variables));
    sharer->row[ROW_SOURCE] = reduced_take_text(profile->reduced, places_take(&sharer->sources));
    table_add(table, sharer->row);
}

static void add_site(const struct profile *profile, struct sharer *sharer, const uint64_t *site)
{
    uint64_t accesses = site[SHARER_READS] + site[SHARER_WRITES];
    uint64_t *row = sharer->row;
    row[ROW_FIRST_BYTE] = min_u64(row[ROW_FIRST_BYTE], site[SHARER_FIRST_BYTE]);
    row[ROW_LAST_BYTE] = max_u64(row[ROW_LAST_BYTE], site[SHARER_LAST_BYTE]);
    row[ROW_READS] += site[SHARER_READS];
    row[ROW_WRITES] += site[SHARER_WRITES];
    places_add(&sharer->variables, object_name(profile, site + SHARER_OBJECT), accesses);
    places_add(&sharer->sources,
               scope_label(&profile->tree,
                           profile_line_of(profile, site[SHARER_MODULE], site[SHARER_CODE])),
               accesses);
}

static char *describe_false_sharing(const struct profile *profile, const uint64_t *line,
                                    const uint64_t *site)
{
    char *phrase = object_phrase(profile, site + SHARER_OBJECT);
    char *label = scope_label(&profile->tree,
                              profile_line_of(profile, site[SHARER_MODULE], site[SHARER_CODE]));
    char *text =
        text_format("False sharing on %s: %" PRIu64 " threads use different bytes of the line "
                    "0x%" PRIx64 " in process %" PRIu64 ", with %s writes, as at %s. "
                    "Give each thread a line of its own.",
                    phrase, line[SHARING_THREADS], line[SHARING_ADDRESS], line[SHARING_PROCESS],
                    format_count(line[SHARING_WRITES]).text, label);
    free(label);
    free(phrase);
    return text;
}

static void find_false_sharing(struct profile *profile, const struct table *sites,
                               const struct table *lines)
{
    const uint64_t *writer = NULL; /* the busiest on the first falsely shared line */
    for (size_t i = 0; i < sites->rows; i++) {
        const uint64_t *site = table_row(sites, i);
        if (site[SHARER_LINE] >= lines->rows ||
            (writer && site[SHARER_LINE] != writer[SHARER_LINE]))
            break;
        if (table_row(lines, site[SHARER_LINE])[SHARING_KIND] == 0 &&
            is_in_focus(profile,
                        profile_line_of(profile, site[SHARER_MODULE], site[SHARER_CODE])) &&
            (!writer || site[SHARER_WRITES] > writer[SHARER_WRITES]))
            writer = site;
    }
    if (writer)
        ARRAY_PUSH(&profile->findings,
                   describe_false_sharing(profile, table_row(lines, writer[SHARER_LINE]), writer));
}

void profile_add_sharers(struct profile *profile, struct error *error)
{
    if (!reduced_find(profile->reduced, "sharing_sites"))
        return;
    struct table sites = reduced_load(profile->reduced, "sharing_sites", NO_VALUE, error);
    uint64_t watched = sites.rows ? table_row(&sites, sites.rows - 1)[SHARER_LINE] + 1 : 0;
    struct table lines = reduced_load(profile->reduced, "sharing", watched, error);
    struct table table = table_create("sharing_threads", "The threads on each top shared line",
                                      "process:id address:hex thread:id first_byte:id last_byte:id "
                                      "reads writes variable:text source:text");
    struct sharer sharer = {.line = NO_VALUE};
    for (size_t i = 0; i < sites.rows; i++) {
        const uint64_t *site = table_row(&sites, i);
        if (site[SHARER_LINE] >= lines.rows || site[SHARER_THREAD] >= profile->threads.rows)
            break;
        if (site[SHARER_LINE] != sharer.line || site[SHARER_THREAD] != sharer.thread) {
            end_sharer(profile, &sharer, &table);
            const uint64_t *line = table_row(&lines, site[SHARER_LINE]);
            sharer = (struct sharer){
                .line = site[SHARER_LINE],
                .thread = site[SHARER_THREAD],
                .row = {line[SHARING_PROCESS], line[SHARING_ADDRESS],
                        table_row(&profile->threads, site[SHARER_THREAD])[THREAD_NUMBER], NO_VALUE},
            };
        }
        add_site(profile, &sharer, site);
    }
    end_sharer(profile, &sharer, &table);
    reduced_add_table(profile->reduced, table);
    find_false_sharing(profile, &sites, &lines);
    table_free(&lines);
    table_free(&sites);
}
