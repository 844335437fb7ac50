#include "features/sharing/detail.h"

#include "features/sharing/pieces.h"

#include <string.h>

struct sharing_detail sharing_detail_create(const struct scan_context *context, uint64_t minimum)
{
    return (struct sharing_detail){
        .context = context,
        .minimum = minimum,
        .map = object_map_create(context),
        .charges = table_from(&sharing_tables[SHARER_CHARGES]),
    };
}

void sharing_detail_free(struct sharing_detail *detail)
{
    object_map_free(&detail->map);
    free(detail->latest.items);
    pair_map_free(&detail->lines);
    pair_map_free(&detail->processes);
    pair_map_free(&detail->touchers);
    pair_map_free(&detail->rows);
    table_free(&detail->charges);
}

void sharing_detail_watch(struct sharing_detail *detail, const struct table *top)
{
    uint64_t line_size = detail->context->settings->line_size;
    for (size_t i = 0; i < top->rows; i++) {
        const uint64_t *row = table_row(top, i);
        *pair_map_slot(&detail->lines, row[SHARING_PROCESS], row[SHARING_ADDRESS]) = i + 1;
        *pair_map_slot(&detail->processes, row[SHARING_PROCESS], 0) = 1;
        /* An access can begin in the line before. */
        uint64_t line = row[SHARING_ADDRESS] / line_size;
        detail->may_be_watched[line % WATCH_SLOTS] = true;
        detail->may_be_watched[(line - 1) % WATCH_SLOTS] = true;
    }
}

/* Returns the row of the charges, or NO_INDEX if the line is not watched. */
static uint32_t find_charge(struct sharing_detail *detail, const struct site *site,
                            struct line_piece piece)
{
    uint64_t line = pair_map_get(&detail->lines, detail->context->process, piece.line);
    if (line-- == 0)
        return NO_INDEX;
    const struct scan_context *context = detail->context;
    uint32_t object = object_map_find(&detail->map, piece.line + piece.first_byte).object;
    uint64_t toucher = pair_map_number(&detail->touchers, site->account, object);
    uint32_t number = pair_map_number(&detail->rows, line << 32 | context->thread,
                                      toucher << 32 | piece.first_byte << 16 | piece.last_byte);
    if (number == detail->charges.rows) {
        const struct account *account = &context->ledger->accounts.items[site->account];
        uint64_t row[SHARER_WIDTH] = {
            [SHARER_LINE] = line,
            [SHARER_THREAD] = context->thread,
            [SHARER_MODULE] = account->module,
            [SHARER_CODE] = account->address,
            [SHARER_FIRST_BYTE] = piece.first_byte,
            [SHARER_LAST_BYTE] = piece.last_byte,
        };
        memcpy(row + SHARER_OBJECT, table_row(&detail->map.objects, object),
               OBJECT_WIDTH * sizeof *row);
        table_add(&detail->charges, row);
    }
    return number;
}

static inline void charge(struct sharing_detail *detail, const struct site *site, uint32_t row)
{
    if (row == NO_INDEX)
        return;
    table_row(&detail->charges, row)[SHARER_READS] += site->kind != ACCESS_STORE;
    table_row(&detail->charges, row)[SHARER_WRITES] += site->kind != ACCESS_LOAD;
}

static void count_access(struct sharing_detail *detail, const struct site *site,
                         struct latest_access *latest, uint64_t address)
{
    if (latest->address == address && latest->stretch == detail->stretches) {
        charge(detail, site, latest->row);
        return;
    }
    uint64_t line_size = detail->context->settings->line_size;
    uint64_t last = last_byte(address, site->size);
    struct line_piece piece = piece_from(address, last, line_size);
    *latest = (struct latest_access){address, detail->stretches, find_charge(detail, site, piece)};
    charge(detail, site, latest->row);
    while (next_piece(&piece, last, line_size)) {
        latest->stretch = 0;
        charge(detail, site, find_charge(detail, site, piece));
    }
}

void sharing_detail_feed(struct sharing_detail *detail, const struct batch *batch)
{
    const struct code *code = detail->context->code;
    uint64_t line_size = detail->context->settings->line_size;
    unsigned line_bits = log2_exact(line_size);
    while (detail->latest.count < code->sites.count)
        ARRAY_PUSH(&detail->latest, (struct latest_access){0});
    for (struct stretch stretch = {0}; object_map_next_stretch(&detail->map, batch, &stretch);) {
        detail->stretches++;
        for (size_t i = stretch.first; i < stretch.end; i++) {
            const struct site *site = &code->sites.items[batch->sites[i]];
            uint64_t address = batch->addresses[i];
            bool may_count = detail->may_be_watched[(address >> line_bits) % WATCH_SLOTS] ||
                             site->size > line_size;
            if (may_count && site->kind < ACCESS_PREFETCH)
                count_access(detail, site, &detail->latest.items[batch->sites[i]], address);
        }
    }
}

void sharing_detail_publish(struct sharing_detail *detail, struct publisher *publisher)
{
    struct table *sites = &detail->charges;
    table_reduce(publisher->team, sites, SHARER_OBJECT, SHARER_READS);
    struct pair_map touches = {0};
    for (size_t i = 0; i < sites->rows; i++) {
        const uint64_t *row = table_row(sites, i);
        *pair_map_slot(&touches, row[SHARER_LINE], row[SHARER_THREAD]) +=
            row[SHARER_READS] + row[SHARER_WRITES];
    }
    size_t kept = 0;
    for (size_t i = 0; i < sites->rows; i++) {
        const uint64_t *row = table_row(sites, i);
        if (pair_map_get(&touches, row[SHARER_LINE], row[SHARER_THREAD]) >= detail->minimum)
            memmove(table_row(sites, kept++), row, SHARER_WIDTH * sizeof *row);
    }
    sites->rows = kept;
    pair_map_free(&touches);
    publish_table(publisher, sites, order_by_keys(SHARER_READS), NO_VALUE);
}
