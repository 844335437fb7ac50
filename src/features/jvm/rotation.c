/* Finds the rotated files of each JVM: gc.log is the newest, and gc.log.0, .1, ... form a ring. */
#include "features/jvm/import.h"
#include "tables/table.h"

#include <string.h>

enum { RING_STEM, RING_NUMBER, RING_FILE };

/* The number of the newest file is NO_VALUE. */
static void add_file(struct table *ring, struct string_pool *stems, const char *path, size_t file)
{
    static const char *const compressions[] = {".gz", ".lz4", ".zst"};
    char *stem = text_copy(path);
    for (size_t i = 0; i < COUNT_OF(compressions); i++)
        if (text_ends_with(stem, compressions[i]))
            *strrchr(stem, '.') = '\0';
    char *dot = strrchr(stem, '.');
    uint64_t number;
    if (dot && text_to_u64(dot + 1, &number))
        *dot = '\0';
    else
        number = NO_VALUE;
    table_add(ring, (uint64_t[]){string_pool_number(stems, stem), number, file});
    free(stem);
}

static bool continues(const struct trace_probe *earlier, const struct trace_probe *later)
{
    return !later->is_first && later->pid == earlier->pid && later->start > earlier->start;
}

/* Some files of one stem, in the order of their numbers. */
struct ring {
    struct trace_files *files;
    const struct table *table;
    size_t first;
    size_t numbered;
    size_t count;
};

static size_t file_at(const struct ring *ring, size_t place)
{
    return table_row(ring->table, ring->first + place)[RING_FILE];
}

static struct trace_probe *probe_at(const struct ring *ring, size_t place)
{
    return &ring->files->items[file_at(ring, place)].probe;
}

/* The oldest is one that does not continue the file before it. Of several, the best follows a file
 * that the newest continues. */
static size_t find_oldest(const struct ring *ring)
{
    size_t oldest = 0;
    unsigned best = 0;
    for (size_t place = 0; place < ring->numbered; place++) {
        const struct trace_probe *before =
            probe_at(ring, (place + ring->numbered - 1) % ring->numbered);
        unsigned score = continues(before, probe_at(ring, place)) ? 0 : 2;
        score += ring->count > ring->numbered && continues(before, probe_at(ring, ring->numbered));
        if (score > best) {
            best = score;
            oldest = place;
        }
    }
    return oldest;
}

static void link_ring(const struct ring *ring)
{
    size_t oldest = find_oldest(ring);
    struct trace_probe *head = NULL;
    struct trace_probe *previous = NULL;
    for (size_t i = 0; i < ring->count; i++) {
        size_t place = i < ring->numbered ? (oldest + i) % ring->numbered : i;
        struct trace_probe *probe = probe_at(ring, place);
        if (previous && continues(previous, probe)) {
            previous->next_file = file_at(ring, place) + 1;
            head->work += probe->work;
            probe->work = probe->pieces = 0;
        } else {
            head = probe;
        }
        previous = probe;
    }
}

void gc_link_rotated_files(struct trace_files *files, const struct importer *importer)
{
    struct table table = table_create("", "", "stem number file");
    struct string_pool stems = {0};
    for (size_t i = 0; i < files->count; i++)
        if (files->items[i].importer == importer)
            add_file(&table, &stems, files->items[i].path, i);
    table_sort(&table, order_by_keys(table.width));

    for (struct ring ring = {files, &table, 0, 0, 0}; ring.first < table.rows;
         ring.first += ring.count) {
        uint64_t stem = table_row(&table, ring.first)[RING_STEM];
        for (ring.count = ring.numbered = 0;
             ring.first + ring.count < table.rows &&
             table_row(&table, ring.first + ring.count)[RING_STEM] == stem;
             ring.count++)
            ring.numbered += table_row(&table, ring.first + ring.count)[RING_NUMBER] != NO_VALUE;
        link_ring(&ring);
    }
    string_pool_free(&stems);
    table_free(&table);
}
