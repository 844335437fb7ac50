#include "tables/publisher.h"

#include "team/mailbox.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct publisher publisher_create(const struct team *team, struct table_sink sink)
{
    return (struct publisher){
        .team = team,
        .sink = sink,
        .totals = table_from(&core_tables[CORE_TOTALS]),
        .notes = table_from(&core_tables[CORE_NOTES]),
        .methods = table_from(&core_tables[CORE_METHODS]),
    };
}

void publisher_finish(struct publisher *publisher)
{
    publish_from_root(publisher, &publisher->totals);
    publish_from_root(publisher, &publisher->notes);
    publish_from_root(publisher, &publisher->methods);
}

void publisher_free(struct publisher *publisher)
{
    table_free(&publisher->totals);
    table_free(&publisher->notes);
    table_free(&publisher->methods);
    string_pool_free(&publisher->texts);
}

uint64_t publisher_text(struct publisher *publisher, const char *text)
{
    return string_pool_number(&publisher->texts, text);
}

void publish_total(struct publisher *publisher, const char *name, uint64_t value)
{
    table_add(&publisher->totals, (uint64_t[]){publisher_text(publisher, name), value});
}

__attribute__((format(printf, 3, 0))) static void
add_sentence(struct publisher *publisher, struct table *table, const char *format, va_list values)
{
    char sentence[1024];
    vsnprintf(sentence, sizeof sentence, format, values);
    table_add(table, (uint64_t[]){publisher_text(publisher, sentence)});
}

void publish_note(struct publisher *publisher, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    add_sentence(publisher, &publisher->notes, format, values);
    va_end(values);
}

void publish_method(struct publisher *publisher, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    add_sentence(publisher, &publisher->methods, format, values);
    va_end(values);
}

static void pack_texts(void *pool, struct buffer *buffer)
{
    const struct text_list *texts = &((struct string_pool *)pool)->strings;
    for (size_t i = 0; i < texts->count; i++)
        pack_text(buffer, texts->items[i]);
}

static void merge_texts(void *pool, struct unpacker *unpacker)
{
    while (unpack_has_more(unpacker))
        string_pool_add(pool, unpack_text(unpacker));
}

uint64_t *publisher_share_texts(struct publisher *publisher, const struct text_list *texts)
{
    struct string_pool all = {0};
    for (size_t i = 0; i < texts->count; i++)
        string_pool_add(&all, texts->items[i]);
    team_fold(publisher->team, &all, pack_texts, merge_texts);
    ARRAY_SORT(&all.strings, compare_texts);
    struct buffer numbered = {0};
    for (size_t i = 0; team_is_root(publisher->team) && i < all.strings.count; i++) {
        pack_text(&numbered, all.strings.items[i]);
        pack_u64(&numbered, publisher_text(publisher, all.strings.items[i]));
    }
    string_pool_free(&all);
    team_broadcast(publisher->team, &numbered);

    struct string_pool known = {0};
    struct u64_array known_numbers = {0};
    for (struct unpacker unpacker = {.buffer = &numbered}; unpack_has_more(&unpacker);) {
        string_pool_add(&known, unpack_text(&unpacker));
        ARRAY_PUSH(&known_numbers, unpack_u64(&unpacker));
    }
    uint64_t *numbers = allocate(texts->count, sizeof *numbers);
    for (size_t i = 0; known_numbers.items && i < texts->count; i++)
        numbers[i] = known_numbers.items[string_pool_number(&known, texts->items[i])];
    string_pool_free(&known);
    free(known_numbers.items);
    free(numbered.items);
    return numbers;
}

void publish_from_root(struct publisher *publisher, struct table *table)
{
    if (team_is_root(publisher->team))
        publisher->sink.append(publisher->sink.context, table, table->cells.items, table->rows);
    table_free(table);
}

void publish_texts(struct publisher *publisher, const struct table_spec *spec,
                   const struct text_list *texts)
{
    struct table table = table_from(spec);
    for (size_t first = 0; first < texts->count; first += table.width) {
        uint64_t *row = table_add(&table, NULL);
        for (size_t i = 0; i < table.width; i++)
            row[i] = publisher_text(publisher, texts->items[first + i]);
    }
    publish_from_root(publisher, &table);
}

/* Sends pieces of bounded size, then an empty one. */
static void send_rows(const struct team *team, const struct table *table)
{
    enum { PIECE_ROWS = 1024 };
    for (size_t first = 0; first < table->rows; first += PIECE_ROWS) {
        size_t rows = min_u64(PIECE_ROWS, table->rows - first);
        team_send(team, 0, table_row(table, first), rows * table->width * sizeof(uint64_t));
    }
    team_send(team, 0, NULL, 0);
}

/* One rank's sorted rows, as rank 0 sees them. */
struct row_stream {
    uint32_t rank;
    const uint64_t *row;
    size_t cells_left;
    struct buffer piece;
};

static void refill(const struct team *team, struct row_stream *stream)
{
    if (stream->cells_left > 0 || stream->rank == 0)
        return;
    team_receive(team, stream->rank, &stream->piece);
    stream->row = (const void *)stream->piece.items;
    stream->cells_left = stream->piece.count / sizeof(uint64_t);
}

static bool precedes(struct row_order order, const struct row_stream *a, const struct row_stream *b)
{
    return a->cells_left > 0 && (b->cells_left == 0 || compare_rows(order, a->row, b->row) < 0);
}

static void sift_down(struct row_stream *heap, size_t count, size_t at, struct row_order order)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && precedes(order, &heap[child + 1], &heap[child]))
            child++;
        if (!precedes(order, &heap[child], &heap[at]))
            return;
        struct row_stream moved = heap[at];
        heap[at] = heap[child];
        heap[child] = moved;
    }
}

static void merge_rows(struct publisher *publisher, const struct table *table,
                       struct row_order order, uint64_t limit)
{
    const struct team *team = publisher->team;
    struct row_stream *heap = allocate(team->size, sizeof *heap);
    heap[0].row = table->cells.items;
    heap[0].cells_left = table->rows * table->width;
    for (uint32_t rank = 1; rank < team->size; rank++) {
        heap[rank].rank = rank;
        refill(team, &heap[rank]);
    }
    for (size_t at = team->size / 2; at-- > 0;)
        sift_down(heap, team->size, at, order);

    /* Rows past the limit are still taken, or their senders would wait for ever. */
    publisher->sink.append(publisher->sink.context, table, NULL, 0);
    for (uint64_t merged = 0; heap->cells_left > 0; merged++) {
        if (merged < limit)
            publisher->sink.append(publisher->sink.context, table, heap->row, 1);
        heap->row += table->width;
        heap->cells_left -= table->width;
        refill(team, heap);
        sift_down(heap, team->size, 0, order);
    }
    for (uint32_t rank = 0; rank < team->size; rank++)
        free(heap[rank].piece.items);
    free(heap);
}

void publish_table(struct publisher *publisher, struct table *table, struct row_order order,
                   uint64_t limit)
{
    table_sort(table, order);
    table->rows = min_u64(table->rows, limit);
    if (publisher->team->size == 1)
        publisher->sink.append(publisher->sink.context, table, table->cells.items, table->rows);
    else if (team_is_root(publisher->team))
        merge_rows(publisher, table, order, limit);
    else
        send_rows(publisher->team, table);
    table_free(table);
}

void table_sum_over_first_key(const struct table *table, size_t keys, struct table *sums)
{
    ARRAY(struct row_stream) heap = {0};
    FOR_ROWS (const uint64_t, row, table) {
        if (heap.count == 0 || *row != *(row - table->width))
            ARRAY_PUSH(&heap, (struct row_stream){.row = row + 1});
        ARRAY_LAST(&heap)->cells_left += table->width;
    }
    struct row_order order = order_by_keys(keys);
    for (size_t at = heap.count / 2; at-- > 0;)
        sift_down(heap.items, heap.count, at, order);

    uint64_t *sum = NULL;
    for (struct row_stream *least = heap.items; least && least->cells_left > 0;) {
        if (sum && compare_rows(order, sum, least->row) == 0)
            for (size_t column = keys; column < sums->width; column++)
                sum[column] += least->row[column];
        else
            sum = table_add(sums, least->row);
        least->cells_left -= table->width;
        if (least->cells_left > 0)
            least->row += table->width;
        sift_down(heap.items, heap.count, 0, order);
    }
    free(heap.items);
}

static void add_row(void *table, const uint64_t *row)
{
    table_add(table, row);
}

void table_reduce(const struct team *team, struct table *table, size_t owner_keys, size_t keys)
{
    table_sum_by_key(table, keys);
    if (team->size == 1)
        return;
    struct table owned = table_create(table->name, table->title, table->declaration);
    struct mailbox mailbox = mailbox_open(team, table->width, add_row, &owned);
    FOR_ROWS (const uint64_t, row, table) {
        uint64_t hash = 0;
        for (size_t key = 0; key < owner_keys; key++)
            hash = hash_pair(hash, row[key]);
        mailbox_post(&mailbox, team_owner(team, hash, 0), row);
    }
    mailbox_close(&mailbox);
    table_free(table);
    *table = owned;
    table_sum_by_key(table, keys);
}

static void pack_rows(void *state, struct buffer *buffer)
{
    const struct table *table = state;
    buffer_append(buffer, table->cells.items, table->rows * table->width * sizeof(uint64_t));
}

static void append_rows(void *state, struct unpacker *unpacker)
{
    struct table *table = state;
    for (size_t at = 0; at < unpacker->buffer->count; at += table->width * sizeof(uint64_t))
        table_add(table, (const void *)(unpacker->buffer->items + at));
}

void table_gather(const struct team *team, struct table *table)
{
    team_fold(team, table, pack_rows, append_rows);
}

void top_rows_share(const struct team *team, struct top_rows *top)
{
    top_rows_trim(top);
    struct table *table = &top->table;
    struct buffer all = {0};
    buffer_append(&all, table->cells.items, table->rows * table->width * sizeof(uint64_t));
    team_gather_all(team, &all);
    free(table->cells.items);
    table->cells = (struct u64_array){(void *)all.items, 0, all.count / sizeof(uint64_t)};
    table->rows = table->cells.capacity / table->width;
    top_rows_trim(top);
}
