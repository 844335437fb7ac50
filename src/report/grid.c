#include "report/grid.h"

#include "base/number.h"
#include "system/escape.h"

void grid_add_column(struct grid *grid, const char *heading, bool is_text)
{
    ARRAY_PUSH(&grid->columns, (struct grid_column){.is_text = is_text});
    grid_add(grid, heading);
}

void grid_add(struct grid *grid, const char *cell)
{
    text_list_add(&grid->cells, cell);
}

void grid_take(struct grid *grid, char *cell)
{
    ARRAY_PUSH(&grid->cells, cell);
}

static size_t count_characters(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static void measure(struct grid *grid)
{
    size_t columns = grid->columns.count;
    for (size_t i = grid->cells.count; i-- > 0;) {
        struct grid_column *column = &grid->columns.items[i % columns];
        if (i >= columns || column->width > 0)
            column->width = max_u64(column->width, count_characters(grid->cells.items[i]));
    }
}

static void print_row(const struct grid *grid, char *const *cells, FILE *stream)
{
    enum { GAP = 2 };
    /* Spaces wait for the next text, so that no line ends with any. */
    size_t spaces = 0;
    for (size_t i = 0; i < grid->columns.count; i++) {
        const struct grid_column *column = &grid->columns.items[i];
        if (column->width == 0)
            continue;
        size_t padding = column->width - count_characters(cells[i]);
        spaces += GAP + (column->is_text ? 0 : padding);
        for (; *cells[i] && spaces > 0; spaces--)
            putc_unlocked(' ', stream);
        write_plain_text(stream, cells[i]);
        spaces += column->is_text ? padding : 0;
    }
    putc_unlocked('\n', stream);
}

void grid_print(struct grid *grid, FILE *stream)
{
    size_t columns = grid->columns.count;
    if (stream && grid->cells.count > columns) {
        measure(grid);
        for (size_t first = 0; first < grid->cells.count; first += columns)
            print_row(grid, grid->cells.items + first, stream);
    } else if (stream) {
        fputs("  (none)\n", stream);
    }
    free(grid->columns.items);
    text_list_free(&grid->cells);
}
