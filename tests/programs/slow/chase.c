/* Sums a list whose nodes lie all over their pool. Their number is a power of two. */
#include "arguments.h"

struct node {
    struct node *next;
    size_t value;
};

KERNEL static size_t sum_list(const struct node *first)
{
    size_t sum = first->value;
    for (const struct node *node = first->next; node != first; node = node->next) /* @loop */
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): main sets every node. */
        sum += node->value;
    return sum;
}

KERNEL static void *checked_malloc(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        abort();
    return memory;
}

int main(int count, char **arguments)
{
    (void)count;
    size_t size = argument(arguments, 1);
    struct node *nodes = checked_malloc(size * sizeof *nodes);
    for (size_t i = 0; i < size; i++) {
#ifdef FIXED
        nodes[i] = (struct node){&nodes[(i + 1) & (size - 1)], i};
#else
        nodes[i] = (struct node){&nodes[(i * 1664525 + 1013904223) & (size - 1)], i};
#endif
    }
    size_t sum = 0;
    for (size_t step = argument(arguments, 2); step > 0; step--) {
        use(nodes);
        sum += sum_list(nodes);
    }
    printf("%zu\n", sum);
    free(nodes);
}
