#include "trace/stretch.h"

#include "base/number.h"

struct amounts segment_amounts(const struct segment_row *row)
{
    return (struct amounts){
        .segments = 1,
        .chunks = row->chunks,
        .marks = row->marks,
        .heap_events = row->heap_events,
        .blocks = row->blocks,
        .instructions = row->instructions,
        .addresses = row->addresses,
    };
}

void amounts_add(struct amounts *sum, struct amounts more)
{
    sum->segments += more.segments;
    sum->chunks += more.chunks;
    sum->marks += more.marks;
    sum->heap_events += more.heap_events;
    sum->blocks += more.blocks;
    sum->instructions += more.instructions;
    sum->addresses += more.addresses;
}

struct segment_order segment_order_of(const struct segment_row *row)
{
    return (struct segment_order){row->order_time, row->order_file, row->order_piece};
}

int segment_order_compare(struct segment_order a, struct segment_order b)
{
    int order = compare_u64(a.time, b.time);
    order = order ? order : compare_u64(a.file, b.file);
    return order ? order : compare_u64(a.piece, b.piece);
}

void stretch_add(struct part_stretch *stretch, const struct segment_row *row, uint64_t number)
{
    struct segment_order order = segment_order_of(row);
    if (stretch->amounts.segments == 0)
        *stretch = (struct part_stretch){
            .process = row->process,
            .tid = row->tid,
            .first_row = number,
            .earliest = order,
            .timestamp = NO_VALUE,
            .stack_low = NO_VALUE,
        };
    stretch->end_row = number + 1;
    if (segment_order_compare(order, stretch->earliest) < 0)
        stretch->earliest = order;
    if (segment_order_compare(order, stretch->latest) > 0)
        stretch->latest = order;
    amounts_add(&stretch->amounts, segment_amounts(row));
    if (row->chunks > 0) {
        stretch->windows += stretch->windows == 0 || row->order_file != stretch->latest_window;
        stretch->first_window = stretch->windows == 1 ? row->order_file : stretch->first_window;
        stretch->latest_window = row->order_file;
    }
    stretch->timestamp = min_u64(stretch->timestamp, row->timestamp);
    if (row->timestamp != NO_VALUE)
        stretch->latest_timestamp = max_u64(stretch->latest_timestamp, row->timestamp);
    stretch->stack_low = min_u64(stretch->stack_low, row->stack_low);
    stretch->stack_high = max_u64(stretch->stack_high, row->stack_high);
}
