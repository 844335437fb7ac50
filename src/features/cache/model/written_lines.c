#include "features/cache/model/written_lines.h"

#include "decode/sweep.h"

enum { RECENT_LINES = 256 };

struct lister {
    struct written_lines *written;
    uint64_t recent[RECENT_LINES]; /* plus 1 */
};

static inline bool writes(const struct site *site)
{
    return site->kind == ACCESS_STORE || site->kind == ACCESS_MODIFY;
}

static inline void add_bytes(struct lister *lister, uint64_t first, uint64_t last, uint32_t account)
{
    struct written_lines *written = lister->written;
    for (uint64_t line = first >> written->line_bits; line <= last >> written->line_bits; line++) {
        uint64_t *recent = &lister->recent[line % RECENT_LINES];
        if (*recent != line + 1)
            ARRAY_PUSH(&written->lines, ((struct written_line){line, account}));
        *recent = line + 1;
    }
}

static inline void add_run(struct lister *lister, const struct site *site, struct run run)
{
    struct written_lines *written = lister->written;
    uint32_t account = written->accounts.of_site.items[run.site];
    /* The first levels see no more of an access than this, either. */
    uint32_t size = (uint32_t)min_u64(site->size, UINT64_C(1) << written->line_bits);
    struct sweep sweep;
    if (site->bypasses_caches)
        ARRAY_PUSH(&written->streamed,
                   ((struct streamed_bytes){(uint64_t)site->size * run.count, account}));
    else if (sweep_of(&run, size, &sweep) && sweep.stride >> written->line_bits == 0)
        add_bytes(lister, sweep.first, sweep_last_byte(&sweep), account);
    else
        for (uint64_t i = 0, at = run.start; i < (run.stride ? run.count : 1);
             i++, at += run.stride)
            add_bytes(lister, at, last_byte(at, size), account);
}

static void add_loop(struct lister *lister, const struct site *sites, const struct batch *batch,
                     const struct loop *loop)
{
    site_accounts_pass(&lister->written->accounts, batch, loop->first + loop->sites - 1);
    for (uint32_t i = 0; i < loop->sites; i++) {
        uint32_t site = batch->sites[loop->first + i];
        if (writes(&sites[site]))
            add_run(lister, &sites[site],
                    (struct run){batch->addresses[loop->first + i], loop->strides[i],
                                 loop->iterations, site});
    }
}

static void add_accesses(struct lister *lister, const struct site *sites, const struct batch *batch,
                         struct passage passage)
{
    /* Picking them out first spares a branch that no processor could foresee. */
    uint32_t *stores = ARRAY_RESERVE(&lister->written->stores, passage.end - passage.first);
    size_t count = 0;
    for (size_t i = passage.first; i < passage.end; i++) {
        stores[count] = (uint32_t)i;
        count += writes(&sites[batch->sites[i]]);
    }
    unsigned line_bits = lister->written->line_bits;
    for (size_t i = 0; i < count; i++) {
        uint32_t site = batch->sites[stores[i]];
        uint64_t address = batch->addresses[stores[i]];
        uint64_t line = address >> line_bits;
        bool is_listed = lister->recent[line % RECENT_LINES] == line + 1 &&
                         (address + sites[site].size - 1) >> line_bits == line &&
                         !sites[site].bypasses_caches;
        if (is_listed)
            continue;
        site_accounts_pass(&lister->written->accounts, batch, stores[i]);
        add_run(lister, &sites[site], (struct run){address, 0, 1, site});
    }
}

void written_lines_list(struct written_lines *written, const struct code *code,
                        const struct batch *batch)
{
    struct lister lister = {.written = written};
    written->lines.count = written->streamed.count = 0;
    site_accounts_begin(&written->accounts, code);
    for (struct passage passage = {0}; batch_next_passage(batch, batch->access_count, &passage);) {
        if (passage.loop)
            add_loop(&lister, code->sites.items, batch, passage.loop);
        else
            add_accesses(&lister, code->sites.items, batch, passage);
    }
    site_accounts_pass(&written->accounts, batch, SIZE_MAX);
}

void written_lines_free(struct written_lines *written)
{
    free(written->accounts.of_site.items);
    free(written->lines.items);
    free(written->streamed.items);
    free(written->stores.items);
}
