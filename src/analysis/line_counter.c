#include "analysis/line_counter.h"

#include "base/mailbox.h"

#include <string.h>

enum {
    LEAST_PAGE_LIMIT = 8192,
    /* With fewer lines than this, a page takes more memory than their entries in the map. */
    DENSE_LINES = 64,
    /* One in this many counts without a page makes one: a busy page soon has its turn. */
    COUNTS_PER_NEW_PAGE = 31,
};

enum { MAIL_SPACE, MAIL_LINE, MAIL_COUNT, MAIL_IS_DENSE, MAIL_WIDTH };

struct line_counter line_counter_create(void)
{
    return (struct line_counter){
        .dense = page_table_create(PAGE_LINES),
        .page_limit = LEAST_PAGE_LIMIT,
    };
}

void line_counter_free(struct line_counter *counter)
{
    page_table_destroy(counter->dense);
    pair_map_free(&counter->scattered);
}

void line_counter_add(struct line_counter *counter, uint64_t space, uint64_t line, uint64_t count)
{
    *pair_map_slot(&counter->scattered, space, line) += count;
}

void line_counter_count(struct line_counter *counter, uint64_t line, uint64_t count)
{
    struct page_table *dense = counter->dense;
    if (line_counter_peek(dense, line) ||
        page_table_peek(dense, dense->space, line >> PAGE_LINE_BITS) ||
        ++counter->pageless % COUNTS_PER_NEW_PAGE == 0) {
        page_table_find(dense, line >> PAGE_LINE_BITS)[line % PAGE_LINES] += count;
    } else {
        dense->front_misses++;
        line_counter_add(counter, dense->space, line, count);
    }
}

static bool is_dense(const struct page *page)
{
    size_t used = 0;
    for (size_t i = 0; i < PAGE_LINES; i++)
        used += page->cells[i] != 0;
    return used >= DENSE_LINES;
}

static void visit_page(const struct page *page, line_visitor *visit, void *context)
{
    for (uint64_t i = 0; i < PAGE_LINES; i++)
        if (page->cells[i])
            visit(context, page->space, page->number << PAGE_LINE_BITS | i, page->cells[i]);
}

static void add_scattered(void *counter, uint64_t space, uint64_t line, uint64_t count)
{
    line_counter_add(counter, space, line, count);
}

void line_counter_compact(struct line_counter *counter)
{
    struct page_table *old = counter->dense;
    if (old->pages.count < counter->page_limit)
        return;
    struct page_table *kept = page_table_create(PAGE_LINES);
    kept->space = old->space;
    kept->front_misses = old->front_misses;
    for (size_t i = 0; i < old->pages.count; i++) {
        const struct page *page = &old->pages.items[i];
        if (is_dense(page))
            memcpy(page_table_get(kept, page->space, page->number), page->cells,
                   PAGE_LINES * sizeof *page->cells);
        else
            visit_page(page, add_scattered, counter);
    }
    page_table_destroy(old);
    counter->dense = kept;
    /* The last term lets a table that is filled in random order become dense in the end. */
    counter->page_limit =
        LEAST_PAGE_LIMIT + 2 * kept->pages.count + counter->scattered.count / DENSE_LINES;
}

static void receive_line(void *receiver, const uint64_t *row)
{
    struct line_counter *counter = receiver;
    uint64_t line = row[MAIL_LINE];
    if (row[MAIL_IS_DENSE]) {
        uint64_t *cells = page_table_get(counter->dense, row[MAIL_SPACE], line >> PAGE_LINE_BITS);
        cells[line % PAGE_LINES] += row[MAIL_COUNT];
    } else {
        line_counter_add(counter, row[MAIL_SPACE], line, row[MAIL_COUNT]);
    }
}

struct sender {
    struct mailbox mailbox;
    bool from_dense_page;
};

static void send_line(void *context, uint64_t space, uint64_t line, uint64_t count)
{
    struct sender *sender = context;
    uint32_t owner = team_owner(sender->mailbox.team, space, line >> PAGE_LINE_BITS);
    uint64_t row[MAIL_WIDTH] = {space, line, count, sender->from_dense_page};
    mailbox_post(&sender->mailbox, owner, row);
}

static void replace(struct line_counter *counter, struct line_counter replacement)
{
    line_counter_free(counter);
    *counter = replacement;
}

static void hand_to_owners(struct line_counter *counter, const struct team *team)
{
    struct line_counter owned = line_counter_create();
    struct sender sender = {.mailbox = mailbox_open(team, MAIL_WIDTH, receive_line, &owned)};
    size_t cursor = 0;
    for (const struct pair_entry *entry; (entry = pair_map_next(&counter->scattered, &cursor));)
        send_line(&sender, entry->first, entry->second, entry->value);
    for (size_t i = 0; i < counter->dense->pages.count; i++) {
        sender.from_dense_page = is_dense(&counter->dense->pages.items[i]);
        visit_page(&counter->dense->pages.items[i], send_line, &sender);
    }
    mailbox_close(&sender.mailbox);
    replace(counter, owned);
}

void line_counter_reduce(struct line_counter *counter, const struct team *team, line_visitor *visit,
                         void *context)
{
    if (team->size > 1)
        hand_to_owners(counter, team);
    size_t cursor = 0;
    for (const struct pair_entry *entry; (entry = pair_map_next(&counter->scattered, &cursor));) {
        uint64_t *cells =
            page_table_peek(counter->dense, entry->first, entry->second >> PAGE_LINE_BITS);
        if (cells)
            cells[entry->second % PAGE_LINES] += entry->value;
        else
            visit(context, entry->first, entry->second, entry->value);
    }
    for (size_t i = 0; i < counter->dense->pages.count; i++)
        visit_page(&counter->dense->pages.items[i], visit, context);
    replace(counter, line_counter_create());
}
