/* The benchmark's stand-in for drmemtrace: one plain hash map update per line of each reference.
 * Reads uncompressed 12-byte records from standard input, and prints the unique lines. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RECORD_SIZE = 12, LINE_BITS = 6, BUCKETS = 1 << 22 };

struct entry {
    uint64_t line;
    uint64_t count;
    struct entry *next;
};

static struct entry *buckets[2][BUCKETS];
static size_t unique[2];

static void count_line(int stream, uint64_t line)
{
    struct entry **link = &buckets[stream][line % BUCKETS];
    while (*link && (*link)->line != line)
        link = &(*link)->next;
    if (!*link) {
        *link = calloc(1, sizeof **link);
        if (!*link)
            abort();
        (*link)->line = line;
        unique[stream]++;
    }
    (*link)->count++;
}

int main(void)
{
    static unsigned char records[4096][RECORD_SIZE];
    for (size_t count; (count = fread(records, RECORD_SIZE, 4096, stdin)) > 0;) {
        for (size_t i = 0; i < count; i++) {
            uint16_t type;
            uint16_t size;
            uint64_t address;
            memcpy(&type, records[i], sizeof type);
            memcpy(&size, records[i] + 2, sizeof size);
            memcpy(&address, records[i] + 4, sizeof address);
            int is_data = type <= 8 || (type >= 32 && type <= 46);
            int is_fetch = (type >= 9 && type <= 16) || type == 31 || type == 48 || type == 49;
            if (!is_data && !is_fetch)
                continue;
            for (uint64_t line = address >> LINE_BITS; line << LINE_BITS < address + size; line++)
                count_line(is_data, line);
        }
    }
    printf("icache: %zu unique cache lines\ndcache: %zu unique cache lines\n", unique[0],
           unique[1]);
    return 0;
}
