/* The compiler replaces each atomic operation by a call, so these must carry it out. All are
 * sequentially consistent, which satisfies whatever order the program asked for. */
#include "runtime/thread.h"

typedef uint8_t word8;
typedef uint16_t word16;
typedef uint32_t word32;
typedef uint64_t word64;
__extension__ typedef unsigned __int128 word128;

#define DEFINE_OPERATION(result, bits, name, ...) \
    result atomic##bits##_##name(__VA_ARGS__) EXPORTED_AS("__tsan_atomic" #bits "_" #name); \
    result atomic##bits##_##name(__VA_ARGS__)

/* Compare-and-swap is the one operation that every size has without a library. */
#define SWAP_IF __sync_val_compare_and_swap

#define DEFINE_UPDATE(bits, name, kind, updated) \
    DEFINE_OPERATION(word##bits, bits, name, volatile word##bits *place, word##bits operand) \
    { \
        RECORD_ACCESS(kind, sizeof *place, place); \
        word##bits old = *place; \
        for (word##bits seen; (seen = SWAP_IF(place, old, (word##bits)(updated))) != old;) \
            old = seen; \
        return old; \
    }

#define DEFINE_COMPARISON(bits, name) \
    DEFINE_OPERATION(int, bits, name, volatile word##bits *place, word##bits *expected, \
                     word##bits desired) \
    { \
        RECORD_ACCESS(EVENT_MODIFY, sizeof *place, place); \
        word##bits seen = SWAP_IF(place, *expected, desired); \
        if (seen == *expected) \
            return true; \
        *expected = seen; \
        return false; \
    }

#define DEFINE_ATOMICS(bits, loaded) \
    DEFINE_OPERATION(word##bits, bits, load, volatile word##bits *place) \
    { \
        RECORD_ACCESS(EVENT_LOAD, sizeof *place, place); \
        return loaded; \
    } \
    DEFINE_OPERATION(word##bits, bits, compare_exchange_val, volatile word##bits *place, \
                     word##bits expected, word##bits desired) \
    { \
        RECORD_ACCESS(EVENT_MODIFY, sizeof *place, place); \
        return SWAP_IF(place, expected, desired); \
    } \
    DEFINE_COMPARISON(bits, compare_exchange_strong) \
    DEFINE_COMPARISON(bits, compare_exchange_weak) \
    DEFINE_UPDATE(bits, store, EVENT_STORE, operand) \
    DEFINE_UPDATE(bits, exchange, EVENT_MODIFY, operand) \
    DEFINE_UPDATE(bits, fetch_add, EVENT_MODIFY, old + operand) \
    DEFINE_UPDATE(bits, fetch_sub, EVENT_MODIFY, old - operand) \
    DEFINE_UPDATE(bits, fetch_and, EVENT_MODIFY, (old & operand)) \
    DEFINE_UPDATE(bits, fetch_or, EVENT_MODIFY, old | operand) \
    DEFINE_UPDATE(bits, fetch_xor, EVENT_MODIFY, old ^ operand) \
    DEFINE_UPDATE(bits, fetch_nand, EVENT_MODIFY, ~(old & operand))

/* NOLINTBEGIN(readability-non-const-parameter): the built-in functions write */
DEFINE_ATOMICS(8, __atomic_load_n(place, __ATOMIC_SEQ_CST))
DEFINE_ATOMICS(16, __atomic_load_n(place, __ATOMIC_SEQ_CST))
DEFINE_ATOMICS(32, __atomic_load_n(place, __ATOMIC_SEQ_CST))
DEFINE_ATOMICS(64, __atomic_load_n(place, __ATOMIC_SEQ_CST))
DEFINE_ATOMICS(128, SWAP_IF(place, 0, 0))
/* NOLINTEND(readability-non-const-parameter) */

void thread_fence(void) EXPORTED_AS("__tsan_atomic_thread_fence");
void thread_fence(void)
{
    atomic_thread_fence(memory_order_seq_cst);
}

void signal_fence(void) EXPORTED_AS("__tsan_atomic_signal_fence");
void signal_fence(void)
{
    atomic_signal_fence(memory_order_seq_cst);
}
