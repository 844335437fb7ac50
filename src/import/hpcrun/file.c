#include "import/hpcrun/file.h"

#include <endian.h>
#include <string.h>

enum section { HEADER, LOAD_MAP, TREE, METRICS, IDENTIFIER_NAMES, VALUES, SECTION_COUNT };

static const char *const section_names[SECTION_COUNT] = {
    "header", "load map", "context tree", "metrics", "identifier names", "values"};

static const char VERSION[] = "04.00b";
static const char FOOTER_MAGIC[] = "HPCRUNsm";

enum { FOOTER_SIZE = 112, NODE_SIZE = 19, VALUE_SIZE = 10, INDEX_ENTRY_SIZE = 12 };

/* The rest of a section. After a read past its end, everything reads as zero. */
struct cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool has_overrun;
};

static bool has_items(struct cursor *cursor, uint64_t count, size_t size)
{
    cursor->has_overrun |= count > (size_t)(cursor->end - cursor->at) / size;
    return !cursor->has_overrun;
}

/* For bytes that are known to be there. */
static inline uint64_t next_number(struct cursor *cursor, size_t size)
{
    uint64_t number = 0;
    memcpy((char *)&number + sizeof number - size, cursor->at, size);
    cursor->at += size;
    return be64toh(number);
}

static uint64_t take_number(struct cursor *cursor, size_t size)
{
    return has_items(cursor, 1, size) ? next_number(cursor, size) : 0;
}

static void skip_bytes(struct cursor *cursor, uint64_t size)
{
    if (has_items(cursor, size, 1))
        cursor->at += size;
}

static void skip_text(struct cursor *cursor)
{
    skip_bytes(cursor, take_number(cursor, 4));
}

/* The caller frees. */
static char *take_text(struct cursor *cursor)
{
    uint64_t length = take_number(cursor, 4);
    const char *start = (const char *)cursor->at;
    skip_bytes(cursor, length);
    return text_copy_prefix(start, (size_t)((const char *)cursor->at - start));
}

static bool parse_header(struct hpcrun_file *file, struct cursor *cursor)
{
    skip_bytes(cursor, strlen(HPCRUN_MAGIC) + strlen(VERSION));
    for (uint64_t pairs = take_number(cursor, 4); pairs > 0 && !cursor->has_overrun; pairs--) {
        char *name = take_text(cursor);
        char *value = take_text(cursor);
        if (text_equal(name, "process-id"))
            text_to_u64(value, &file->pid);
        else if (text_equal(name, "thread-id"))
            text_to_u64(value, &file->thread);
        else if (text_equal(name, "host-id") && !file->host)
            file->host = text_copy(value);
        free(value);
        free(name);
    }
    return file->host != NULL;
}

static bool parse_load_map(struct hpcrun_file *file, struct cursor *cursor)
{
    for (uint64_t count = take_number(cursor, 4); count > 0 && !cursor->has_overrun; count--) {
        uint64_t id = take_number(cursor, 2);
        while (file->module_paths.count <= id)
            ARRAY_PUSH(&file->module_paths, NULL);
        free(file->module_paths.items[id]);
        file->module_paths.items[id] = take_text(cursor);
        skip_bytes(cursor, 8);
    }
    return true;
}

static inline uint32_t *node_slot(const struct hpcrun_file *file, uint32_t id)
{
    for (size_t at = (id * UINT64_C(0x9e3779b97f4a7c15)) >> 32;; at++) {
        uint32_t *slot = &file->node_slots.items[at & (file->node_slots.count - 1)];
        if (*slot == 0 || file->node_ids.items[*slot - 1] == id)
            return slot;
    }
}

static bool parse_tree(struct hpcrun_file *file, struct cursor *cursor)
{
    uint64_t count = take_number(cursor, 8);
    if (!has_items(cursor, count, NODE_SIZE))
        return false;
    file->node_slots.count = (size_t)2 << bit_width(count);
    memset(ARRAY_RESERVE(&file->node_slots, file->node_slots.count), 0,
           file->node_slots.count * sizeof(uint32_t));
    ARRAY_RESERVE(&file->node_ids, count);
    ARRAY_RESERVE(&file->nodes, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = file->node_ids.items[i] = (uint32_t)next_number(cursor, 4);
        uint32_t parent = (uint32_t)next_number(cursor, 4);
        struct hpcrun_node node = {.parent = *node_slot(file, parent) - 1};
        node.module = (uint16_t)next_number(cursor, 2);
        node.address = next_number(cursor, 8);
        node.is_unwound = next_number(cursor, 1) & 1;
        uint32_t *slot = node_slot(file, id);
        if (id == 0 || *slot != 0 || (parent != 0 && node.parent == NO_INDEX))
            return false;
        *slot = i + 1;
        file->nodes.items[i] = node;
    }
    file->nodes.count = count;
    return true;
}

static bool parse_metrics(struct hpcrun_file *file, struct cursor *cursor)
{
    enum { INTEGER = 1, REAL = 2, INVISIBLE = 4 };
    for (uint64_t count = take_number(cursor, 4); count > 0 && !cursor->has_overrun; count--) {
        struct hpcrun_metric metric = {.name = take_text(cursor)};
        skip_text(cursor); /* the description */
        skip_bytes(cursor, 2);
        uint64_t form = take_number(cursor, 1);
        skip_bytes(cursor, 3);
        uint64_t visibility = take_number(cursor, 1);
        skip_bytes(cursor, 9);
        metric.period = take_number(cursor, 8);
        uint64_t formula_length = take_number(cursor, 4);
        skip_bytes(cursor, formula_length);
        skip_text(cursor);      /* a format for printf */
        skip_bytes(cursor, 20); /* how perf sampled it */

        metric.is_real = form == REAL;
        metric.is_shown = visibility != INVISIBLE && formula_length == 0;
        ARRAY_PUSH(&file->metrics, metric);
        if (metric.is_shown && (!*metric.name || (form != INTEGER && form != REAL)))
            return false;
    }
    return true;
}

/* The header's rank is 0 without MPI too. */
static void parse_identifiers(struct hpcrun_file *file, struct cursor *cursor)
{
    enum { KIND_MASK = (1 << 14) - 1, KIND_RANK = 2 };
    for (uint64_t count = take_number(cursor, 2); count > 0; count--) {
        uint64_t kind = take_number(cursor, 2) & KIND_MASK;
        skip_bytes(cursor, 8);
        uint64_t logical = take_number(cursor, 8);
        if (kind == KIND_RANK)
            file->rank = logical;
    }
}

/* Each entry says where a node's values start, and a last one where they all end. */
static bool parse_index(struct hpcrun_file *file, struct cursor *cursor, uint64_t entries)
{
    if (!has_items(cursor, entries + 1, INDEX_ENTRY_SIZE))
        return false;
    uint32_t id = (uint32_t)next_number(cursor, 4);
    uint64_t first = next_number(cursor, 8);
    if (first != 0)
        return false;
    for (; entries > 0; entries--) {
        uint32_t node = *node_slot(file, id) - 1;
        id = (uint32_t)next_number(cursor, 4);
        uint64_t end = next_number(cursor, 8);
        if (node == NO_INDEX || end < first || file->nodes.items[node].values > 0)
            return false;
        file->nodes.items[node].first_value = (uint32_t)first;
        file->nodes.items[node].values = (uint32_t)(end - first);
        first = end;
    }
    return first == file->values.count;
}

static bool parse_values(struct hpcrun_file *file, struct cursor *cursor)
{
    parse_identifiers(file, cursor);
    uint64_t count = take_number(cursor, 8);
    uint64_t entries = take_number(cursor, 4);
    if (!has_items(cursor, count, VALUE_SIZE))
        return false;
    struct hpcrun_value *values = ARRAY_RESERVE(&file->values, count);
    for (size_t i = 0; i < count; i++) {
        values[i].bits = next_number(cursor, 8);
        values[i].metric = (uint16_t)next_number(cursor, 2);
        if (values[i].metric >= file->metrics.count)
            return false;
    }
    file->values.count = count;
    return parse_index(file, cursor, entries);
}

static void clear(struct hpcrun_file *file)
{
    free(file->host);
    file->host = NULL;
    file->pid = file->thread = 0;
    file->rank = NO_VALUE;
    text_list_free(&file->module_paths);
    FOR_EACH (struct hpcrun_metric, metric, &file->metrics)
        free(metric->name);
    file->metrics.count = file->nodes.count = file->values.count = 0;
}

static bool check_frame(struct span bytes, struct error *error)
{
    size_t magic = strlen(HPCRUN_MAGIC);
    if (bytes.size >= magic + strlen(VERSION) &&
        memcmp(bytes.bytes + magic, VERSION, strlen(VERSION)) != 0)
        return FAIL(error, "byte %zu: its format is not version 4.0, of HPCToolkit 2022 or later",
                    magic);
    size_t ending = strlen(FOOTER_MAGIC);
    if (bytes.size < magic + FOOTER_SIZE ||
        memcmp(bytes.bytes + bytes.size - ending, FOOTER_MAGIC, ending) != 0)
        return FAIL(error, "byte %zu: cut short, as when a job is killed", bytes.size);
    return true;
}

bool hpcrun_file_parse(struct hpcrun_file *file, struct span bytes, struct error *error)
{
    static bool (*const parsers[SECTION_COUNT])(struct hpcrun_file *, struct cursor *) = {
        [HEADER] = parse_header,   [LOAD_MAP] = parse_load_map, [TREE] = parse_tree,
        [METRICS] = parse_metrics, [VALUES] = parse_values,
    };
    clear(file);
    if (!check_frame(bytes, error))
        return false;
    size_t body = bytes.size - FOOTER_SIZE;
    struct cursor footer = {bytes.bytes + body, bytes.bytes + bytes.size, false};
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        uint64_t start = take_number(&footer, 8);
        uint64_t end = take_number(&footer, 8);
        if (start > end || end > body)
            return FAIL(error, "byte %zu: the footer is damaged", body);
        struct cursor cursor = {bytes.bytes + start, bytes.bytes + end, false};
        if (parsers[section] && (!parsers[section](file, &cursor) || cursor.has_overrun))
            return FAIL(error, "byte %td: damage in the %s", cursor.at - bytes.bytes,
                        section_names[section]);
    }
    return true;
}

void hpcrun_file_free(struct hpcrun_file *file)
{
    clear(file);
    free(file->metrics.items);
    free(file->nodes.items);
    free(file->values.items);
    free(file->node_ids.items);
    free(file->node_slots.items);
}
