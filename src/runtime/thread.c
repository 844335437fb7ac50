#include "runtime/thread.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

_Thread_local struct thread this_thread = {.frame_stack = UINT64_MAX};

static pthread_key_t exit_key;

static void give_up(struct thread *self)
{
    self->is_finished = true;
    self->is_on = false;
    self->limit = self->written;
}

static void resize_ring(struct thread *self)
{
    uint32_t size = atomic_load(&channel->lanes_in_use) > 1 ? LANE_EVENTS : LONE_LANE_EVENTS;
    while (size != self->size && atomic_load(&self->lane->consumed) != self->written)
        if (!process_flush())
            return;
    self->size = size;
    atomic_store(&self->lane->size, size);
}

bool thread_make_room(struct thread *self)
{
    if (self->is_finished)
        return false;
    resize_ring(self);
    process_ring();
    uint32_t half = self->size / 2;
    for (;;) {
        uint32_t consumed = atomic_load(&self->lane->consumed);
        bool has_room = self->written - consumed <= half;
        if (atomic_load(&channel->is_closed) ||
            (!has_room && !process_wait(&self->lane->consumed, consumed))) {
            give_up(self);
            return false;
        }
        if (has_room) {
            self->limit = self->written + half;
            return true;
        }
    }
}

static void close_lane(void *unused)
{
    (void)unused;
    struct thread *self = thread_acquire();
    if (!self)
        return;
    /* A later thread may get the same id, and so continue this trace. */
    self->depth = self->kept = 0;
    thread_show_frames(self);
    give_up(self);
    munmap(self->frames, MOST_FRAMES * sizeof *self->frames);
    self->frames = NULL;
    atomic_store(&self->lane->state, LANE_CLOSED);
    process_ring();
    thread_release(self);
}

static void create_exit_key(void)
{
    pthread_key_create(&exit_key, close_lane);
}

static bool claim_lane(struct thread *self)
{
    for (uint32_t i = 0; i < LANE_COUNT; i++) {
        uint32_t state = LANE_FREE;
        if (!atomic_compare_exchange_strong(&channel->lanes[i].state, &state, LANE_OPEN))
            continue;
        self->lane = &channel->lanes[i];
        self->lane->tid = (uint32_t)syscall(SYS_gettid);
        self->events = channel->events[i];
        self->written = self->limit = atomic_load(&self->lane->written);
        uint32_t in_use = atomic_load(&channel->lanes_in_use);
        while (in_use <= i && !atomic_compare_exchange_weak(&channel->lanes_in_use, &in_use, i + 1))
            continue;
        return true;
    }
    return false;
}

static void find_stack(struct thread *self)
{
    pthread_attr_t attributes;
    void *bottom = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    self->stack_bottom = (uint64_t)(uintptr_t)bottom;
    self->stack_lowest = self->stack_top = self->stack_bottom + size;
    thread_put(self, event_make(EVENT_STACK, 0, 0, self->stack_top - 1));
}

static void open_lane(struct thread *self)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved = errno;
    bool has_lane = claim_lane(self);
    /* The lanes of finished threads come back once they are emptied. */
    if (!has_lane)
        has_lane = process_flush() && claim_lane(self);
    void *frames = has_lane ? mmap(NULL, MOST_FRAMES * sizeof *self->frames, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                            : MAP_FAILED;
    if (frames == MAP_FAILED) {
        atomic_fetch_add(&channel->lost_threads, !atomic_load(&channel->is_closed));
        give_up(self);
    } else {
        self->frames = frames;
        pthread_once(&once, create_exit_key);
        pthread_setspecific(exit_key, self);
        find_stack(self);
    }
    errno = saved;
}

/* Sets the quota for a thread that has made `count` accesses. Returns whether they are recorded. */
static bool place_in_window(const struct recording_window *window, uint64_t count, uint64_t *quota)
{
    if (count < window->skip) {
        *quota = window->skip - count;
        return false;
    }
    count -= window->skip;
    if (window->period)
        count %= window->period;
    bool is_inside = window->length == 0 || count < window->length;
    uint64_t end = is_inside ? window->length : window->period;
    *quota = end ? end - count : INT64_MAX;
    return is_inside;
}

static void put_time(struct thread *self, uint64_t time)
{
    if (time > self->time)
        thread_put(self, event_make(EVENT_TIME, 0, 0, time));
    self->time = time;
}

void thread_renew(struct thread *self)
{
    if (!self->lane && !self->is_finished)
        open_lane(self);
    bool was_on = self->is_on;
    uint64_t count = self->quota_end - (self->is_counting ? self->quota : 0);
    self->epoch = atomic_load(&process_epoch);
    self->is_counting = !self->is_finished && !atomic_load(&process_is_stopped);
    self->quota = INT64_MAX;
    self->is_on = self->is_counting && place_in_window(&channel->window, count, &self->quota);
    self->quota_end = count + (self->is_counting ? self->quota : 0);
    if (!self->is_on)
        return;

    /* Odd times follow the even one of the thread that made the change. */
    put_time(self, 2 * self->epoch + 1);
    if (!was_on && count > 0)
        thread_put(self, event_make(EVENT_WINDOW, 0, 0, 0));
    if (!was_on)
        thread_show_frames(self);
}

void thread_advance_epoch(struct thread *self)
{
    uint64_t epoch = atomic_fetch_add(&process_epoch, 1) + 1;
    if (epoch == self->epoch + 1)
        self->epoch = epoch;
    put_time(self, 2 * epoch);
}

void thread_record(struct event event, uint64_t stack)
{
    struct thread *self = thread_acquire();
    if (!self) {
        atomic_fetch_add(&channel->lost_accesses, 1);
        return;
    }
    thread_keep_up(self);
    self->quota--;
    if (self->is_on && stack > self->frame_stack)
        thread_unwind(self, stack);
    if (self->is_on)
        thread_put(self, event);
    thread_release(self);
}
