#include "features/cache/model/shared_level.h"

#include "team/mailbox.h"

void shared_level_add(struct shared_level *level, struct outer_request request)
{
    struct payer payer = {level->context->thread, request.account};
    uint32_t number = pair_map_number(&level->payer_numbers, payer.thread, payer.account);
    if (number == level->payers.count)
        ARRAY_PUSH(&level->payers, payer);
    ARRAY_PUSH(&level->waiting, ((struct waiting_request){0, request.line, number, request.kind,
                                                          request.is_hidden}));
}

void shared_level_time(struct shared_level *level, uint64_t start, uint64_t length)
{
    size_t count = level->waiting.count - level->first_untimed;
    for (size_t i = 0; i < count; i++)
        level->waiting.items[level->first_untimed + i].time = start + i * length / count;
    level->first_untimed = level->waiting.count;
}

/* A thread's requests, at the owner of its cache. They come from one rank, in their order. */
struct queue {
    uint32_t domain;
    uint32_t thread;
    uint32_t rank;
    size_t next;
    ARRAY(struct waiting_request) requests;
};

struct owner {
    struct shared_level *level;
    struct pair_map queue_numbers;
    ARRAY(struct queue) queues;
    struct pair_map bills; /* how many requests went to memory, by rank and origin */
};

enum { POST_SENDER, POST_TIME, POST_LINE, POST_ORIGIN, POST_WIDTH };

static uint64_t origin_of(const struct waiting_request *request)
{
    return (uint64_t)request->payer << 16 | (uint64_t)request->kind << 8 | request->is_hidden;
}

static struct waiting_request request_from(uint64_t time, uint64_t line, uint64_t origin)
{
    return (struct waiting_request){time, line, (uint32_t)(origin >> 16), (uint8_t)(origin >> 8),
                                    origin & 1};
}

static void receive_request(void *receiver, const uint64_t *row)
{
    struct owner *owner = receiver;
    uint32_t thread = (uint32_t)row[POST_SENDER];
    uint32_t number = pair_map_number(&owner->queue_numbers, thread, 0);
    if (number == owner->queues.count)
        ARRAY_PUSH(&owner->queues, ((struct queue){owner->level->domains->of_thread[thread], thread,
                                                   .rank = (uint32_t)(row[POST_SENDER] >> 32)}));
    ARRAY_PUSH(&owner->queues.items[number].requests,
               request_from(row[POST_TIME], row[POST_LINE], row[POST_ORIGIN]));
}

static void send_requests(struct shared_level *level, struct owner *owner)
{
    const struct team *team = level->context->team;
    struct mailbox mailbox = mailbox_open(team, POST_WIDTH, receive_request, owner);
    FOR_EACH (const struct waiting_request, request, &level->waiting) {
        uint32_t thread = level->payers.items[request->payer].thread;
        mailbox_post(&mailbox, team_owner(team, level->domains->of_thread[thread], 0),
                     (uint64_t[]){(uint64_t)team->rank << 32 | thread, request->time, request->line,
                                  origin_of(request)});
    }
    mailbox_close(&mailbox);
    free(level->waiting.items);
    level->waiting.items = NULL;
    level->waiting.count = level->waiting.capacity = 0;
}

static bool goes_before(const struct queue *a, const struct queue *b)
{
    uint64_t a_time = a->requests.items[a->next].time;
    uint64_t b_time = b->requests.items[b->next].time;
    return a_time < b_time || (a_time == b_time && a->thread < b->thread);
}

static void sift_down(struct queue **heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && goes_before(heap[child + 1], heap[child]);
        if (!goes_before(heap[child], heap[at]))
            return;
        struct queue *moved = heap[at];
        heap[at] = heap[child];
        heap[child] = moved;
    }
}

static void run_request(struct owner *owner, struct outer_cache *cache, const struct queue *queue)
{
    struct shared_level *level = owner->level;
    const struct waiting_request *request = &queue->requests.items[queue->next];
    uint8_t lookup = LOOKUP_HIT;
    if (request->kind != WRITE_BACK)
        outer_cache_fetch(cache, &request->line, 1, &lookup);
    if (request->kind == WRITE_BACK ? !outer_cache_write(cache, request->line)
                                    : lookup == LOOKUP_HIT)
        return;
    uint64_t weight = UINT64_C(1) << cache->shape.sampling_bits;
    *pair_map_slot(&owner->bills, queue->rank, origin_of(request)) += weight;
    uint32_t process = level->context->catalog->threads.items[queue->thread].process;
    uint64_t *row = timeline_row(level->timeline, process, request->time);
    row[request->kind == WRITE_BACK ? TIMELINE_BYTES_WRITTEN : TIMELINE_BYTES_READ] +=
        weight * level->line_size;
}

static void run_domain(struct owner *owner, struct queue *queues, size_t count)
{
    struct outer_cache *cache =
        outer_cache_create(owner->level->domains->list.items[queues->domain].shape);
    struct queue **heap = allocate(count, sizeof *heap);
    for (size_t i = 0; i < count; i++)
        heap[i] = &queues[i];
    for (size_t at = count / 2; at-- > 0;)
        sift_down(heap, count, at);
    while (count > 0) {
        struct queue *first = *heap;
        run_request(owner, cache, first);
        if (++first->next == first->requests.count) {
            free(first->requests.items);
            *heap = heap[--count];
        }
        sift_down(heap, count, 0);
    }
    free(heap);
    outer_cache_destroy(cache);
}

static int compare_domains(const void *left, const void *right)
{
    return compare_u64(((const struct queue *)left)->domain, ((const struct queue *)right)->domain);
}

static void receive_bill(void *receiver, const uint64_t *row)
{
    table_add(receiver, row);
}

/* Payers are numbered thread by thread, so sorted bills change the thread seldom. */
static void pay_bills(struct shared_level *level, const struct pair_map *owed)
{
    enum { BILL_ORIGIN, BILL_WEIGHT, BILL_WIDTH };
    struct table bills = table_of_width(BILL_WIDTH);
    struct mailbox mailbox = mailbox_open(level->context->team, BILL_WIDTH, receive_bill, &bills);
    size_t cursor = 0;
    for (const struct pair_entry *bill; (bill = pair_map_next(owed, &cursor));)
        mailbox_post(&mailbox, (uint32_t)bill->first, (uint64_t[]){bill->second, bill->value});
    mailbox_close(&mailbox);
    table_sort(&bills, order_by_keys(BILL_WEIGHT));
    uint32_t thread = NO_INDEX;
    FOR_ROWS (const uint64_t, bill, &bills) {
        struct waiting_request request = request_from(0, 0, bill[BILL_ORIGIN]);
        struct payer payer = level->payers.items[request.payer];
        if (payer.thread != thread)
            ledger_select_thread(level->ledger.ledger, thread = payer.thread);
        charge_memory(level->ledger,
                      (struct outer_request){0, payer.account, request.kind, request.is_hidden},
                      bill[BILL_WEIGHT], level->line_size);
    }
    table_free(&bills);
}

void shared_level_settle(struct shared_level *level)
{
    struct owner owner = {.level = level};
    send_requests(level, &owner);
    ARRAY_SORT(&owner.queues, compare_domains);
    for (size_t first = 0, end = 1; end <= owner.queues.count; end++) {
        if (end < owner.queues.count &&
            owner.queues.items[end].domain == owner.queues.items[first].domain)
            continue;
        run_domain(&owner, owner.queues.items + first, end - first);
        first = end;
    }
    pay_bills(level, &owner.bills);
    pair_map_free(&owner.queue_numbers);
    pair_map_free(&owner.bills);
    free(owner.queues.items);
}

void shared_level_free(struct shared_level *level)
{
    pair_map_free(&level->payer_numbers);
    free(level->payers.items);
    free(level->waiting.items);
}
