/* A last level that several threads share. Their requests wait until the scan is over. Then one
 * rank gets all those of a cache, and runs them in the order of their times. */
#pragma once

#include "features/cache/model/domains.h"
#include "features/cache/model/metrics.h"
#include "features/cache/model/timeline.h"
#include "scan/analysis.h"

/* What a thread asks of its last level. */
struct outer_request {
    uint64_t line;
    uint32_t account;
    uint8_t kind;   /* enum request, or WRITE_BACK */
    bool is_hidden; /* by a prefetcher, should it miss */
};

enum { WRITE_BACK = REQUEST_COUNT };

struct waiting_request {
    uint64_t time;
    uint64_t line;
    uint32_t payer;
    uint8_t kind;
    bool is_hidden;
};

struct payer {
    uint32_t thread;
    uint32_t account;
};

struct shared_level {
    const struct scan_context *context;
    const struct domains *domains;
    struct model_ledger ledger;
    struct timeline *timeline;
    uint64_t line_size;
    struct pair_map payer_numbers;
    ARRAY(struct payer) payers;
    ARRAY(struct waiting_request) waiting;
    size_t first_untimed;
};

/* For the current thread, and a line that its domain samples. */
void shared_level_add(struct shared_level *level, struct outer_request request);

/* Spreads the requests since the last call evenly over a time. */
void shared_level_time(struct shared_level *level, uint64_t start, uint64_t length);

/* Collective. */
void shared_level_settle(struct shared_level *level);
void shared_level_free(struct shared_level *level);

/* Books a request that went to memory, and that stands for `weight` such. */
static inline void charge_memory(struct model_ledger ledger, struct outer_request request,
                                 uint64_t weight, uint64_t line_size)
{
    if (request.kind == WRITE_BACK) {
        model_charge(ledger, request.account, MODEL_BYTES_WRITTEN, weight * line_size);
        return;
    }
    model_charge(ledger, request.account, MODEL_LL_MISSES + (size_t)request.kind, weight);
    if (!request.is_hidden)
        model_charge(ledger, request.account, MODEL_UNHIDDEN_MISSES, weight);
}
