#include "features/reuse/lru_stack.h"

#include "base/error.h"

#include <string.h>

/* A node holds, for each of its children, the number of holes under the later children. */
enum { WORD_BITS = 6, FAN_BITS = 4, FAN = 1 << FAN_BITS, LEAST_TIME_LIMIT = 1 << 14 };

enum { HINT_BITS = 12, LOOKAHEAD = 24 };

static void free_tree(struct lru_stack *stack)
{
    free(stack->node_memory);
    free(stack->holes);
}

void lru_stack_free(struct lru_stack *stack)
{
    free_tree(stack);
    line_times_free(&stack->times);
    *stack = (struct lru_stack){0};
}

/* Returns the number of later holes. */
static inline uint64_t make_hole(const struct lru_stack *stack, uint64_t time)
{
    typedef uint32_t half_node __attribute__((vector_size(FAN / 2 * sizeof(uint32_t))));
    static const uint32_t ones_then_zeros[2 * FAN] = {1, 1, 1, 1, 1, 1, 1, 1,
                                                      1, 1, 1, 1, 1, 1, 1, 1};
    uint64_t child = time >> WORD_BITS;
    uint64_t later = count_bits(stack->holes[child] >> time % 64);
    stack->holes[child] |= UINT64_C(1) << time % 64;
    for (size_t level = 0; level < stack->level_count; level++, child >>= FAN_BITS) {
        uint32_t *counts = stack->levels[level] + child / FAN * FAN;
        later += counts[child % FAN];
        for (size_t half = 0; half < FAN; half += FAN / 2) {
            half_node earlier;
            half_node sums;
            memcpy(&earlier, ones_then_zeros + FAN - child % FAN + half, sizeof earlier);
            memcpy(&sums, counts + half, sizeof sums);
            sums += earlier;
            memcpy(counts + half, &sums, sizeof sums);
        }
    }
    return later;
}

/* A tree without holes, with a time for each line and room for three times as many more. */
static void build_tree(struct lru_stack *stack)
{
    if (stack->line_count >= UINT32_MAX / 2)
        fatal("error: a thread touches over 2^31 lines; give reuse a larger --line-size");
    free_tree(stack);
    stack->now = stack->line_count;
    uint64_t times = min_u64(max_u64(4 * stack->now, LEAST_TIME_LIMIT), UINT32_MAX);
    stack->time_limit = UINT64_C(1) << bit_width(times - 1);
    stack->holes = allocate(stack->time_limit / 64, sizeof *stack->holes);

    /* All levels together are less than twice the lowest. Each node fills one cache line. */
    size_t node_size = FAN * sizeof(uint32_t);
    char *memory = stack->node_memory = allocate(stack->time_limit / 64 / FAN * 2, node_size);
    uint32_t *counts = (void *)(memory + -(uintptr_t)memory % node_size);
    stack->level_count = 0;
    for (unsigned shift = WORD_BITS; stack->time_limit >> shift > 1; shift += FAN_BITS) {
        stack->levels[stack->level_count++] = counts;
        counts += max_u64(stack->time_limit >> shift, FAN);
    }
}

/* Closes the holes. Time 0 is never a hole, so it stays 0. */
HOT_LOOP static void renumber(struct lru_stack *stack)
{
    uint32_t *earlier_holes = stack->levels[0]; /* by word; the tree is no longer needed */
    for (uint64_t word = 0, holes = 0; word < stack->time_limit / 64; word++) {
        earlier_holes[word] = (uint32_t)holes;
        holes += count_bits(stack->holes[word]);
    }
    for (size_t i = 0; i < stack->times.capacity; i++) {
        uint32_t *times = stack->times.entries[i].times;
        for (uint32_t *time = times; time < times + NEIGHBOURS; time++)
            *time -= earlier_holes[*time / 64] +
                     count_bits(stack->holes[*time / 64] << (63 - *time % 64));
    }
    build_tree(stack);
    line_times_reserve(&stack->times, 1);
}

/* How many references ago the line was last used, or 0 if its stay is over. */
static size_t search_gap(const struct reference *references, size_t at)
{
    for (size_t gap = 1; gap <= min_u64(at, LONGEST_GAP); gap++)
        if (references[at - gap].line == references[at].line)
            return gap;
    return 0;
}

/* Gives the near distances, and each stay's first and last reference. Whether a stay goes on is too
 * erratic to branch on. */
HOT_LOOP static void find_stays(const struct reference *references, size_t count,
                                struct distances *distances, uint16_t *ends)
{
    uint16_t expiries[1 << HINT_BITS] = {0}; /* by hash: the reference that would come too late */
    uint16_t stay_of[MOST_REFERENCES];
    uint64_t latest = 0; /* bit n: the reference n + 1 ago is the latest to its line */
    size_t stay_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t line = references[i].line;
        uint16_t *expiry = &expiries[line * 0x9e3779b97f4a7c15U >> (64 - HINT_BITS)];
        size_t gap = i + LONGEST_GAP + 1 - *expiry;
        *expiry = (uint16_t)(i + LONGEST_GAP + 1);
        gap &= -(size_t)(gap <= LONGEST_GAP);
        if (UNLIKELY(references[i - gap].line != line))
            gap = search_gap(references, i);

        uint64_t goes_on = gap > 0;
        uint64_t previous = goes_on << (gap - 1) % 64;
        distances->near[i] = (uint8_t)count_bits(latest & (previous - goes_on));
        latest = (latest ^ previous) * 2 + 1;

        distances->starts[stay_count] = (uint16_t)i;
        stay_of[i] = (uint16_t)stay_count;
        stay_of[i] = stay_of[i - gap];
        ends[stay_of[i]] = (uint16_t)i;
        stay_count += 1 - goes_on;
    }
    distances->stay_count = stay_count;
}

/* Gives the stays the times after `now`, in the order of their ends. */
static inline void time_stays(const uint16_t *ends, size_t count, uint64_t now, uint32_t *times)
{
    enum { WORDS = MOST_REFERENCES / 64 };
    uint64_t is_end[WORDS] = {0};
    uint32_t time_before[WORDS];
    for (size_t i = 0; i < count; i++)
        is_end[ends[i] / 64] |= UINT64_C(1) << ends[i] % 64;
    for (size_t word = 0; word < WORDS; now += count_bits(is_end[word++]))
        time_before[word] = (uint32_t)now;
    for (size_t i = 0; i < count; i++) {
        size_t word = ends[i] / 64;
        times[i] = time_before[word] + count_bits(is_end[word] << (63 - ends[i] % 64));
    }
}

/* Leaves each stay with the time of its line's previous stay, or 0. */
static inline void exchange_times(struct lru_stack *stack, const struct reference *references,
                                  const uint16_t *starts, size_t count, uint32_t *times)
{
    for (size_t i = 0; i < min_u64(count, LOOKAHEAD); i++)
        line_times_prefetch(&stack->times, references[starts[i]].line);
    for (size_t i = 0; i < count; i++) {
        if (i + LOOKAHEAD < count)
            line_times_prefetch(&stack->times, references[starts[i + LOOKAHEAD]].line);
        times[i] = line_times_set(&stack->times, references[starts[i]].line, times[i]);
        __builtin_prefetch(&stack->holes[times[i] >> WORD_BITS]);
        __builtin_prefetch(&stack->levels[0][times[i] >> WORD_BITS]);
    }
}

HOT_LOOP void lru_stack_touch(struct lru_stack *stack, const struct reference *references,
                              size_t count, struct distances *distances)
{
    uint16_t ends[MOST_REFERENCES];
    uint32_t times[MOST_REFERENCES];
    find_stays(references, count, distances, ends);
    size_t stay_count = distances->stay_count;
    if (stack->now + stay_count >= stack->time_limit)
        renumber(stack);
    time_stays(ends, stay_count, stack->now, times);
    exchange_times(stack, references, distances->starts, stay_count, times);

    /* Before stay i, `now + i` stays began. Among them are all that ended by its former time. */
    const struct lru_stack tree = *stack;
    for (size_t i = 0; i < stay_count; i++) {
        if (times[i] > 0) {
            distances->far[i] = (uint32_t)(tree.now + i - times[i] - make_hole(&tree, times[i]));
        } else {
            distances->far[i] = FIRST_TOUCH;
            stack->line_count++;
        }
    }
    stack->now += stay_count;
}

void lru_stack_export(struct lru_stack *stack, struct u64_array *lines)
{
    renumber(stack);
    uint64_t *out = ARRAY_RESERVE(lines, lines->count + stack->line_count);
    out += lines->count;
    lines->count += stack->line_count;
    for (size_t i = 0; i < stack->times.capacity; i++) {
        const struct neighbour_times *entry = &stack->times.entries[i];
        for (size_t neighbour = 0; neighbour < NEIGHBOURS; neighbour++)
            if (entry->times[neighbour] != 0)
                out[entry->times[neighbour] - 1] = neighbour_line(entry, neighbour);
    }
}

struct lru_stack lru_stack_import(const uint64_t *lines, size_t count)
{
    struct lru_stack stack = {.line_count = count};
    build_tree(&stack);
    size_t most_entries = 1;
    for (size_t i = 1; i < count; i++)
        most_entries += line_key(lines[i]) != line_key(lines[i - 1]);
    line_times_reserve(&stack.times, most_entries);
    for (size_t i = 0; i < count; i++) {
        line_times_prefetch(&stack.times, lines[min_u64(i + LOOKAHEAD, count - 1)]);
        line_times_set(&stack.times, lines[i], (uint32_t)i + 1);
    }
    return stack;
}
