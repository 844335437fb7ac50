/* Cuts a batch's accesses into the pieces that lie in one line each. */
#pragma once

#include "decode/sweep.h"

struct line_piece {
    uint64_t line; /* its address */
    uint64_t first_byte;
    uint64_t last_byte;
};

/* The first piece of the bytes `address` to `last`; next_piece steps to the others. */
static inline struct line_piece piece_from(uint64_t address, uint64_t last, uint64_t line_size)
{
    uint64_t line = address & ~(line_size - 1);
    return (struct line_piece){line, address - line, min_u64(last - line, line_size - 1)};
}

static inline bool next_piece(struct line_piece *piece, uint64_t last, uint64_t line_size)
{
    if (last - piece->line < line_size)
        return false;
    *piece = piece_from(piece->line + line_size, last, line_size);
    return true;
}

struct piece_visitor {
    /* The accesses are hot if they go to one place many times in a row. */
    void (*take)(void *state, enum access_kind kind, struct line_piece piece, uint64_t accesses,
                 bool is_hot);
    void *state;
    uint64_t line_size;
};

/* So that `take` is inlined too. */
#define FOR_ONE_VISITOR __attribute__((always_inline)) static inline

FOR_ONE_VISITOR void visit_access(struct piece_visitor visitor, const struct site *site,
                                  uint64_t address, uint64_t count)
{
    enum { LEAST_HOT = 64 };
    uint64_t last = last_byte(address, site->size);
    struct line_piece piece = piece_from(address, last, visitor.line_size);
    do
        visitor.take(visitor.state, site->kind, piece, count, count >= LEAST_HOT);
    while (next_piece(&piece, last, visitor.line_size));
}

/* For accesses that leave no byte out between them. */
FOR_ONE_VISITOR void visit_sweep(struct piece_visitor visitor, const struct site *site,
                                 const struct sweep *sweep)
{
    uint64_t last = sweep_last_byte(sweep);
    struct line_piece piece = piece_from(sweep->first, last, visitor.line_size);
    do
        visitor.take(visitor.state, site->kind, piece,
                     sweep_count_touching(sweep, piece.line, piece.line + piece.last_byte), false);
    while (next_piece(&piece, last, visitor.line_size));
}

FOR_ONE_VISITOR void visit_run(struct piece_visitor visitor, const struct site *site,
                               const struct run *run)
{
    struct sweep sweep;
    if (run->stride == 0)
        visit_access(visitor, site, run->start, run->count);
    else if (sweep_of(run, site->size, &sweep) && sweep.stride <= site->size)
        visit_sweep(visitor, site, &sweep);
    else
        for (uint32_t i = 0; i < run->count; i++)
            visit_access(visitor, site, run->start + i * run->stride, 1);
}

/* Takes the loads and stores, in no particular order. */
FOR_ONE_VISITOR void visit_pieces(struct piece_visitor visitor, const struct code *code,
                                  const struct batch *batch)
{
    const struct site *sites = code->sites.items;
    for (size_t i = 0; i < batch->run_count; i++)
        if (sites[batch->runs[i].site].kind < ACCESS_PREFETCH)
            visit_run(visitor, &sites[batch->runs[i].site], &batch->runs[i]);
    for (size_t i = 0; i < batch->scatter_count; i++) {
        const struct scatter scatter = batch->scatters[i];
        const struct site site = sites[scatter.site];
        for (uint32_t j = 0; site.kind < ACCESS_PREFETCH && j < scatter.count; j++)
            visit_access(visitor, &site, scatter.base + scatter.offsets[j], 1);
    }
}
