#include "runtime/lane_writer.h"

#include "runtime/machine.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

void *channel_map(const char *path, uint64_t offset, size_t size)
{
    long file = SYSTEM_CALL(SYS_openat, (uint64_t)AT_FDCWD, address_of(path), O_RDWR | O_CLOEXEC);
    if (call_has_failed(file))
        return NULL;
    long memory =
        SYSTEM_CALL(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, (uint64_t)file, offset);
    SYSTEM_CALL(SYS_close, (uint64_t)file);
    return call_has_failed(memory) ? NULL : pointer_to((uint64_t)memory);
}

bool channel_is_abandoned(const struct channel *channel)
{
    int owner = __atomic_load_n(&channel->life.__data.__lock, __ATOMIC_RELAXED);
    return channel->is_closed || owner & FUTEX_OWNER_DIED;
}

static void ring_doorbell(struct channel *channel)
{
    channel->doorbell++;
    SYSTEM_CALL(SYS_futex, address_of(&channel->doorbell), FUTEX_WAKE, 1);
}

/* Returns the number of lanes if all are taken. */
static uint32_t claim_lane(struct channel *channel)
{
    uint32_t number = 0;
    for (uint32_t state = LANE_FREE; number < channel->lane_count; number++, state = LANE_FREE)
        if (channel->lanes[number].state == LANE_FREE &&
            atomic_compare_exchange_strong(&channel->lanes[number].state, &state, LANE_CLAIMED))
            break;
    return number;
}

bool lane_open(struct lane_writer *writer, struct channel *channel, const char *path,
               const struct lane *owner)
{
    /* The path of a recorder that has died may lead to another process's file. */
    uint32_t number = channel_is_abandoned(channel) ? channel->lane_count : claim_lane(channel);
    if (number == channel->lane_count)
        return false;
    struct lane *lane = &channel->lanes[number];
    uint64_t *words = channel_map(path, lane_offset(number), LANE_BYTES);
    if (!words) {
        lane->state = LANE_FREE;
        return false;
    }
    lane->written = lane->consumed = lane->is_waiting = lane->is_unwanted = 0;
    lane->process = owner->process;
    lane->pid = owner->pid;
    lane->tid = owner->tid;
    for (uint32_t used = channel->lanes_in_use; used <= number;)
        atomic_compare_exchange_weak(&channel->lanes_in_use, &used, number + 1);
    lane->state = LANE_OPEN;
    *writer = (struct lane_writer){channel, lane, words, 0};
    return true;
}

void lane_close(struct lane_writer *writer)
{
    lane_publish(writer);
    writer->lane->state = LANE_CLOSED;
    ring_doorbell(writer->channel);
    lane_forget(writer);
}

void lane_forget(struct lane_writer *writer)
{
    if (writer->lane)
        SYSTEM_CALL(SYS_munmap, address_of(writer->words), LANE_BYTES);
    *writer = (struct lane_writer){0};
}

void lane_publish(struct lane_writer *writer)
{
    struct lane *lane = writer->lane;
    uint32_t consumed = lane->consumed;
    bool was_short = lane->written - consumed < TURN_WORDS;
    atomic_store_explicit(&lane->written, writer->position, memory_order_release);
    if (was_short && writer->position - consumed >= TURN_WORDS)
        ring_doorbell(writer->channel);
}

static bool wait_for_room(struct lane_writer *writer, size_t words, uint64_t deadline)
{
    static const struct timespec patience = {.tv_nsec = 5000000};
    struct lane *lane = writer->lane;
    for (;;) {
        uint32_t consumed = lane->consumed;
        if (writer->position - consumed + words <= LANE_WORDS)
            return true;
        if (channel_is_abandoned(writer->channel) || channel_now() >= deadline)
            return false;
        lane_publish(writer);
        lane->is_waiting = true;
        ring_doorbell(writer->channel);
        SYSTEM_CALL(SYS_futex, address_of(&lane->consumed), FUTEX_WAIT, consumed,
                    address_of(&patience));
    }
}

static void write_head(struct lane_writer *writer, enum record_kind kind, size_t words)
{
    struct record_head head = {.number = (uint32_t)words, .kind = (uint16_t)kind};
    memcpy(lane_cursor(writer), &head, sizeof head);
}

bool lane_reserve(struct lane_writer *writer, size_t words, uint64_t deadline)
{
    /* One word always stays free at the end, for the record that wraps. */
    uint32_t left = LANE_WORDS - writer->position % LANE_WORDS;
    uint32_t skipped = words < left ? 0 : left;
    if (!wait_for_room(writer, skipped + words + 1, deadline))
        return false;
    if (skipped > 0)
        write_head(writer, RECORD_WRAP, skipped - 1);
    writer->position += skipped;
    return true;
}

void *lane_add(struct lane_writer *writer, enum record_kind kind, size_t bytes, uint64_t deadline)
{
    size_t words = words_for(bytes);
    if (!lane_reserve(writer, 1 + words, deadline))
        return NULL;
    write_head(writer, kind, words);
    uint64_t *content = lane_cursor(writer) + 1;
    writer->position += (uint32_t)(1 + words);
    return content;
}

void lane_add_sign(struct lane_writer *writer, enum record_kind kind)
{
    lane_add(writer, kind, 0, shortly_after_burst(writer->channel));
}

void lane_add_word(struct lane_writer *writer, enum record_kind kind, uint64_t word)
{
    uint64_t *content = lane_add(writer, kind, sizeof word, shortly_after_burst(writer->channel));
    if (content)
        *content = word;
}
