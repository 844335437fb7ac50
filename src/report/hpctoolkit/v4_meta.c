/* meta.db: the names, the metrics and the tree. Each `v4_put` gives a field's offset and size. */
#include "report/hpctoolkit/v4.h"

#include <string.h>

enum { GENERAL, ID_NAMES, METRICS, CONTEXTS, STRINGS, MODULES, FILES, FUNCTIONS, SECTION_TOTAL };
enum { MODULE_SIZE = 16, FILE_SIZE = 16, FUNCTION_SIZE = 40, CONTEXT_SIZE = 32, HEAD_SIZE = 16 };

/* Distinct things in the order of their first use, and where their records begin. */
struct records {
    struct pair_map numbers;
    struct u32_array contexts; /* that use them first */
    struct u64_array names;    /* offsets of strings */
    uint64_t start;
};

struct meta_writer {
    const struct v4_database *database;
    const struct scope_tree *tree;
    struct buffer file;
    struct records modules;
    struct records files;
    struct records functions;
    uint64_t entry_name;
};

static uint64_t add_string(struct buffer *file, const char *text)
{
    uint64_t offset = file->count;
    char *ascii = v4_text(text);
    buffer_append(file, ascii, strlen(ascii) + 1);
    free(ascii);
    return offset;
}

static void put_string(struct buffer *file, uint64_t offset, const char *text)
{
    v4_put(file, offset, add_string(file, text), 8);
}

static void write_names(struct meta_writer *writer)
{
    static const char *const kinds[] = {"SUMMARY", "NODE", "RANK", "THREAD"};
    struct buffer *file = &writer->file;
    uint64_t general = v4_reserve(file, 16);
    put_string(file, general, writer->database->result->title);
    put_string(file, general + 8, "Written by hpcmem");
    v4_end_section(file, GENERAL, general);

    uint64_t head = v4_reserve(file, HEAD_SIZE);
    uint64_t names = v4_reserve(file, 8 * COUNT_OF(kinds));
    v4_put(file, head, names, 8);
    v4_put(file, head + 8, COUNT_OF(kinds), 1);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        put_string(file, names + 8 * i, kinds[i]);
    v4_end_section(file, ID_NAMES, head);
}

static void write_metrics(struct meta_writer *writer)
{
    enum { METRIC = 32, INSTANCE = 16, SUMMARY = 24, SCOPE = 16 };
    static const uint8_t types[V4_SCOPE_COUNT] = {2, 3, 0};
    const struct v4_database *database = writer->database;
    struct buffer *file = &writer->file;
    uint64_t head = v4_reserve(file, 32);
    uint64_t scopes = v4_reserve(file, SCOPE * V4_SCOPE_COUNT);
    uint64_t metrics = v4_reserve(file, METRIC * database->metrics.count);
    v4_put(file, head, metrics, 8);
    v4_put(file, head + 8, database->metrics.count, 4);
    v4_put(file, head + 12, METRIC | INSTANCE << 8 | SUMMARY << 16, 3);
    v4_put(file, head + 16, scopes, 8);
    v4_put(file, head + 24, V4_SCOPE_COUNT | SCOPE << 16, 3);
    for (size_t s = 0; s < V4_SCOPE_COUNT; s++) {
        put_string(file, scopes + SCOPE * s, v4_scope_names[s]);
        v4_put(file, scopes + SCOPE * s + 8, types[s] | (s == V4_LOCAL ? 0 : 255U) << 8, 2);
    }
    uint64_t formula = add_string(file, "$$");
    for (size_t m = 0; m < database->metrics.count; m++) {
        uint64_t metric = metrics + METRIC * m;
        uint64_t instances = v4_reserve(file, INSTANCE * V4_SCOPE_COUNT);
        uint64_t summaries = v4_reserve(file, SUMMARY * V4_SCOPE_COUNT);
        put_string(file, metric, database->result->metrics.items[database->metrics.items[m]].name);
        v4_put(file, metric + 8, instances, 8);
        v4_put(file, metric + 16, summaries, 8);
        v4_put(file, metric + 24, V4_SCOPE_COUNT | V4_SCOPE_COUNT << 16, 4);
        for (size_t s = 0; s < V4_SCOPE_COUNT; s++) {
            v4_put(file, instances + INSTANCE * s, scopes + SCOPE * s, 8);
            v4_put(file, instances + INSTANCE * s + 8, V4_SCOPE_COUNT * m + s, 2);
            v4_put(file, summaries + SUMMARY * s, scopes + SCOPE * s, 8);
            v4_put(file, summaries + SUMMARY * s + 8, formula, 8);
            v4_put(file, summaries + SUMMARY * s + 18, V4_SCOPE_COUNT * m + s, 2);
        }
    }
    v4_end_section(file, METRICS, head);
}

static const struct scope *module_of(const struct meta_writer *writer,
                                     const struct v4_context *context)
{
    return &writer->tree->scopes.items[scope_tree_enclosing(
        writer->tree, context->scope, KIND_BIT(SCOPE_MODULE) | KIND_BIT(SCOPE_PROGRAM))];
}

/* A function is itself; all inlined instances of one name are one function. */
static const void *function_of(const struct meta_writer *writer, const struct v4_context *context)
{
    const struct scope *scope = &writer->tree->scopes.items[context->scope];
    return context->kind == V4_INLINE ? (const void *)scope->name : scope;
}

static void list_record(struct meta_writer *writer, struct records *records, const void *key,
                        uint32_t context, const char *name)
{
    if (pair_map_number(&records->numbers, (uintptr_t)key, 0) < records->contexts.count)
        return;
    ARRAY_PUSH(&records->contexts, context);
    ARRAY_PUSH(&records->names, add_string(&writer->file, name));
}

static uint64_t record_at(struct records *records, const void *key, size_t size)
{
    return records->start + size * pair_map_number(&records->numbers, (uintptr_t)key, 0);
}

static void write_strings(struct meta_writer *writer)
{
    const struct v4_database *database = writer->database;
    uint64_t start = v4_reserve(&writer->file, 0);
    writer->entry_name = add_string(&writer->file, "program");
    for (uint32_t i = V4_ENTRY + 1; i < database->contexts.count; i++) {
        const struct v4_context *context = &database->contexts.items[i];
        const struct source_file *source = result_source(database->result, context->file);
        const char *file = *context->file ? context->file : UNKNOWN_FILE;
        list_record(writer, &writer->files, context->file, i, source ? source->copy : file);
        if (context->kind > V4_INLINE)
            continue;
        const struct scope *module = module_of(writer, context);
        list_record(writer, &writer->modules, module, i,
                    *module->name ? module->name : result_phase_group(database->result));
        list_record(writer, &writer->functions, function_of(writer, context), i,
                    writer->tree->scopes.items[context->scope].name);
    }
    v4_end_section(&writer->file, STRINGS, start);
}

static void add_records(struct buffer *file, size_t section, struct records *records, size_t size)
{
    uint64_t head = v4_reserve(file, HEAD_SIZE);
    records->start = v4_reserve(file, size * records->names.count);
    v4_put(file, head, records->start, 8);
    v4_put(file, head + 8, records->names.count, 4);
    v4_put(file, head + 12, size, 2);
    for (size_t i = 0; i < records->names.count; i++)
        v4_put(file, records->start + size * i + (section == FUNCTIONS ? 0 : 8),
               records->names.items[i], 8);
    v4_end_section(file, section, head);
}

static void write_records(struct meta_writer *writer)
{
    const struct v4_database *database = writer->database;
    struct buffer *file = &writer->file;
    add_records(file, MODULES, &writer->modules, MODULE_SIZE);
    add_records(file, FILES, &writer->files, FILE_SIZE);
    add_records(file, FUNCTIONS, &writer->functions, FUNCTION_SIZE);
    for (size_t i = 0; i < writer->files.contexts.count; i++) {
        const char *name = database->contexts.items[writer->files.contexts.items[i]].file;
        v4_put(file, writer->files.start + FILE_SIZE * i,
               result_source(database->result, name) != NULL, 4);
    }
    for (size_t i = 0; i < writer->functions.contexts.count; i++) {
        const struct v4_context *context =
            &database->contexts.items[writer->functions.contexts.items[i]];
        uint64_t at = writer->functions.start + FUNCTION_SIZE * i;
        v4_put(file, at + 8, record_at(&writer->modules, module_of(writer, context), MODULE_SIZE),
               8);
        v4_put(file, at + 16, writer->tree->scopes.items[context->scope].address, 8);
        v4_put(file, at + 24, record_at(&writer->files, context->file, FILE_SIZE), 8);
        v4_put(file, at + 32, context->line, 4);
    }
}

static size_t size_of(const struct v4_context *context)
{
    return CONTEXT_SIZE + (context->kind <= V4_INLINE ? 8 : 16);
}

static void put_context(struct meta_writer *writer, uint64_t at, const struct v4_context *context)
{
    /* Flags, relation to the parent, type, words that follow, and what passes up. */
    static const uint8_t traits[][5] = {[V4_FUNCTION] = {1, 1, 0, 1, 0},
                                        [V4_INLINE] = {1, 2, 0, 1, 0},
                                        [V4_LOOP] = {2, 0, 1, 2, 1},
                                        [V4_LINE] = {2, 0, 2, 2, 1}};
    struct buffer *file = &writer->file;
    memcpy(file->items + at + 20, traits[context->kind], sizeof *traits);
    if (context->kind <= V4_INLINE) {
        v4_put(file, at + 32,
               record_at(&writer->functions, function_of(writer, context), FUNCTION_SIZE), 8);
    } else {
        v4_put(file, at + 32, record_at(&writer->files, context->file, FILE_SIZE), 8);
        v4_put(file, at + 40, context->line, 4);
    }
}

static void write_contexts(struct meta_writer *writer)
{
    enum { MAIN_THREAD = 1 };
    const struct v4_context *contexts = writer->database->contexts.items;
    size_t count = writer->database->contexts.count;
    struct buffer *file = &writer->file;
    uint64_t head = v4_reserve(file, HEAD_SIZE);
    uint64_t entry = v4_reserve(file, CONTEXT_SIZE);
    v4_put(file, head, entry, 8);
    v4_put(file, head + 8, 1 | CONTEXT_SIZE << 16, 3);
    v4_put(file, entry + 20, MAIN_THREAD, 2);
    v4_put(file, entry + 24, writer->entry_name, 8);

    /* The size of a context's children; from its turn on, where the next of them goes. */
    uint64_t *children = allocate(count, sizeof *children);
    for (size_t i = V4_ENTRY + 1; i < count; i++)
        children[contexts[i].parent] += size_of(&contexts[i]);
    for (size_t i = V4_ENTRY; i < count; i++) {
        uint64_t at = entry;
        if (i > V4_ENTRY) {
            at = children[contexts[i].parent];
            children[contexts[i].parent] += size_of(&contexts[i]);
            put_context(writer, at, &contexts[i]);
        }
        v4_put(file, at, children[i], 8);
        children[i] = children[i] ? v4_reserve(file, children[i]) : 0;
        v4_put(file, at + 8, children[i], 8);
        v4_put(file, at + 16, i, 4);
    }
    free(children);
    v4_end_section(file, CONTEXTS, head);
}

bool v4_write_meta(const struct v4_database *database, struct error *error)
{
    struct meta_writer writer = {.database = database, .tree = &database->result->tree};
    v4_begin(&writer.file, "meta", SECTION_TOTAL);
    write_names(&writer);
    write_metrics(&writer);
    write_strings(&writer);
    write_records(&writer);
    write_contexts(&writer);
    struct records *all[] = {&writer.modules, &writer.files, &writer.functions};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        pair_map_free(&all[i]->numbers);
        free(all[i]->contexts.items);
        free(all[i]->names.items);
    }
    return v4_save(&writer.file, "_meta.db", database->folder, "meta.db", error);
}
