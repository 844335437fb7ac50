/* A pointer chase round one random cycle, with a hash table update per hop.
 * Usage: chase LOG2_NODES HOPS */
#include "random.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct node {
    _Alignas(64) struct node *next;
    uint64_t key;
};

__attribute__((noinline)) static uint64_t walk(const struct node *node, size_t hops,
                                               uint64_t *table, unsigned table_bits)
{
    uint64_t hash = 0;
    for (; hops > 0; hops--) {
        hash = (hash + node->key) * 0x9e3779b97f4a7c15U;
        table[hash >> (64 - table_bits)]++;
        node = node->next;
    }
    return hash;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    unsigned bits = (unsigned)strtoul(argv[1], NULL, 10);
    size_t count = (size_t)1 << bits;
    struct node *nodes = aligned_alloc(64, count * sizeof *nodes);
    uint64_t *table = calloc(count * 8, sizeof *table);
    nodes[0] = (struct node){.next = nodes};
    uint64_t random = 1;
    for (size_t i = 1; i < count; i++) {
        struct node *before = &nodes[next_random(&random) % i];
        nodes[i] = (struct node){.next = before->next, .key = i};
        before->next = &nodes[i];
    }
    printf("%" PRIx64 "\n", walk(nodes, strtoul(argv[2], NULL, 10), table, bits + 3));
    free(table);
    free(nodes);
    return 0;
}
