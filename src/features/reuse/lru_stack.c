#include "features/reuse/lru_stack.h"

#include "base/error.h"

#include <string.h>

/* A node holds, for each of its children, the number of bits under the later children. */
enum { WORD_BITS = 6, FAN_BITS = 4, FAN = 1 << FAN_BITS, LEAST_TIME_LIMIT = 1 << 14 };

static void free_tree(struct lru_stack *stack)
{
    for (size_t level = 0; level < stack->level_count; level++)
        free(stack->levels[level]);
    free(stack->bits);
}

void lru_stack_free(struct lru_stack *stack)
{
    free_tree(stack);
    pair_map_free(&stack->times);
    *stack = (struct lru_stack){0};
}

static inline uint64_t count_later(const struct lru_stack *stack, uint64_t time)
{
    uint64_t child = time >> WORD_BITS;
    uint64_t later = count_bits(stack->bits[child] >> time % 64 >> 1);
    for (size_t level = 0; level < stack->level_count; level++, child >>= FAN_BITS)
        later += stack->levels[level][child];
    return later;
}

/* `change` is 1 to set a bit, or all ones to clear it. */
static inline void flip(struct lru_stack *stack, uint64_t time, uint32_t change)
{
    typedef uint32_t node __attribute__((vector_size(FAN * sizeof(uint32_t))));
    static const uint32_t ones_then_zeros[2 * FAN] = {~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U,
                                                      ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U};
    uint64_t child = time >> WORD_BITS;
    stack->bits[child] ^= UINT64_C(1) << time % 64;
    for (size_t level = 0; level < stack->level_count; level++, child >>= FAN_BITS) {
        uint32_t *counts = stack->levels[level] + child / FAN * FAN;
        node earlier;
        node sums;
        memcpy(&earlier, ones_then_zeros + FAN - child % FAN, sizeof earlier);
        memcpy(&sums, counts, sizeof sums);
        sums += earlier & change;
        memcpy(counts, &sums, sizeof sums);
    }
}

/* A tree with the times 0 to `used` - 1 set, and room for three times as many more. */
static void build_tree(struct lru_stack *stack, uint64_t used)
{
    if (used >= UINT32_MAX / 2)
        fatal("error: a thread touches over 2^31 lines; give reuse a larger --line-size");
    free_tree(stack);
    stack->now = used;
    stack->time_limit = UINT64_C(1) << bit_width(max_u64(4 * used, LEAST_TIME_LIMIT) - 1);
    stack->bits = allocate(stack->time_limit / 64, sizeof *stack->bits);
    memset(stack->bits, 0xff, used / 64 * sizeof *stack->bits);
    stack->bits[used / 64] = (UINT64_C(1) << used % 64) - 1;

    stack->level_count = 0;
    for (unsigned shift = WORD_BITS; stack->time_limit >> shift > 1; shift += FAN_BITS) {
        uint64_t children = max_u64(stack->time_limit >> shift, FAN);
        uint32_t *counts = stack->levels[stack->level_count++] = allocate(children, sizeof *counts);
        for (uint64_t child = 0; (child + 1) << shift < used; child++) {
            uint64_t node_end = (child / FAN + 1) * FAN << shift;
            counts[child] = (uint32_t)(min_u64(used, node_end) - ((child + 1) << shift));
        }
    }
}

/* How many of the `older` lines in the tree are less recent than the one at `time`. */
static uint64_t rank_of(const struct lru_stack *stack, uint64_t older, uint64_t time)
{
    return older - 1 - count_later(stack, time);
}

static void renumber(struct lru_stack *stack)
{
    uint64_t older = stack->times.count - stack->recent_count;
    for (size_t i = 0; i < stack->times.capacity; i++) {
        uint64_t *value = &stack->times.entries[i].value;
        if (*value != 0 && *value != NO_VALUE)
            *value = rank_of(stack, older, *value - 1) + 1;
    }
    build_tree(stack, older);
}

HOT_LOOP uint64_t lru_stack_touch_older(struct lru_stack *stack, uint64_t line, uint64_t displaced)
{
    if (UNLIKELY(stack->now == stack->time_limit))
        renumber(stack);
    uint64_t *slot = pair_map_slot(&stack->times, 0, line);
    uint64_t distance = FIRST_TOUCH;
    if (*slot) {
        distance = RECENT_LINES + count_later(stack, *slot - 1);
        flip(stack, *slot - 1, ~0U);
    }
    *slot = NO_VALUE;
    if (UNLIKELY(stack->recent_count < RECENT_LINES)) {
        stack->recent[stack->recent_count++] = displaced;
    } else {
        flip(stack, stack->now++, 1);
        *pair_map_slot(&stack->times, 0, displaced) = stack->now;
    }
    return distance;
}

void lru_stack_export(const struct lru_stack *stack, struct u64_array *lines)
{
    uint64_t older = stack->times.count - stack->recent_count;
    uint64_t *out = ARRAY_RESERVE(lines, lines->count + stack->times.count);
    out += lines->count;
    lines->count += stack->times.count;
    size_t cursor = 0;
    for (const struct pair_entry *entry; (entry = pair_map_next(&stack->times, &cursor));)
        if (entry->value != NO_VALUE)
            out[rank_of(stack, older, entry->value - 1)] = entry->second;
    for (size_t depth = 0; depth < stack->recent_count; depth++)
        out[stack->times.count - 1 - depth] = stack->recent[depth];
}

struct lru_stack lru_stack_import(const uint64_t *lines, size_t count)
{
    enum { LOOKAHEAD = 16 };
    struct lru_stack stack = {.recent_count = min_u64(count, RECENT_LINES)};
    size_t older = count - stack.recent_count;
    pair_map_reserve(&stack.times, count);
    for (size_t i = 0; i < count; i++) {
        pair_map_prefetch(&stack.times, 0, lines[min_u64(i + LOOKAHEAD, count - 1)]);
        *pair_map_slot(&stack.times, 0, lines[i]) = i < older ? i + 1 : NO_VALUE;
        if (i >= older)
            stack.recent[count - 1 - i] = lines[i];
    }
    build_tree(&stack, older);
    return stack;
}
