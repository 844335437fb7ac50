/* Polls one word in each of many mapped slots. The words fit the L2, but their pages fit no TLB. */
#include "arguments.h"

#include <sys/mman.h>

#ifdef FIXED
enum { SLOT_WORDS = 1 };
#else
enum { SLOT_WORDS = (4096 + 64) / 8 };
#endif

KERNEL static size_t poll_slots(const size_t *words, size_t count)
{
    size_t sum = 0;
    for (size_t i = 0; i < count; i++) /* @loop */
        sum += words[i * SLOT_WORDS];
    return sum;
}

int main(int count, char **arguments)
{
    (void)count;
    size_t size = argument(arguments, 1);
    size_t *slots = mmap(NULL, size * SLOT_WORDS * sizeof *slots, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < size; i++)
        slots[i * SLOT_WORDS] = i;
    size_t sum = 0;
    for (size_t step = argument(arguments, 2); step > 0; step--) {
        sum += poll_slots(slots, size);
        use(slots);
    }
    printf("%zu\n", sum);
}
