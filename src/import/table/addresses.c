#include "import/table/addresses.h"

#include <string.h>

enum { MOST_HEX_DIGITS = 16 };

static const char DIGITS[] = "0123456789";
static const char IN_DOUBT[] = "that may be hexadecimal or decimal; write every address with 0x, "
                               "or in decimal without leading zeros";
static const char MIXED[] = "the column mixes ways to write addresses; write all with 0x";

static void note_doubt(struct address_column *column)
{
    struct table_reader aside = *column->reader;
    aside.error = &column->doubt;
    table_reject(&aside, aside.columns[column->role], IN_DOUBT);
}

static void switch_to_hex(struct address_column *column)
{
    for (size_t i = 0; i < column->rows->rows; i++) {
        uint64_t *address = &table_row(column->rows, i)[column->field];
        *address = strtoull(format_integer(*address).text, NULL, 16);
    }
    column->is_hex = true;
}

static bool resembles_exponent(const char *text)
{
    const char *mark = text + strspn(text, DIGITS);
    return mark > text && (*mark == 'e' || *mark == 'E') && mark[1] &&
           !mark[1 + strspn(mark + 1, DIGITS)];
}

static uint64_t read_bare(struct address_column *column, const char *text)
{
    const struct table_reader *reader = column->reader;
    bool is_decimal = !text[strspn(text, DIGITS)];
    if (is_decimal && strlen(text + strspn(text, "0")) <= 1)
        return strtoull(text, NULL, 10);

    /* The first padded cell explains a doubt best. */
    if (text[0] == '0' && !column->has_padding) {
        column->has_padding = true;
        column->doubt = (struct error){0};
    }
    if (!error_is_set(&column->doubt))
        note_doubt(column);

    column->has_letters |= !is_decimal && !resembles_exponent(text);
    if (!is_decimal && !column->is_hex && column->is_fixed)
        table_reject(reader, reader->columns[column->role], MIXED);
    else if (!is_decimal && !column->is_hex)
        switch_to_hex(column);
    return strtoull(text, NULL, column->is_hex ? 16 : 10);
}

uint64_t address_column_read(struct address_column *column)
{
    const struct table_reader *reader = column->reader;
    size_t index = reader->columns[column->role];
    if (index == NO_INDEX)
        return 0;
    const struct user_cell *cell = &reader->cells[index];
    if (cell->may_be_rounded)
        table_reject(reader, index,
                     "its type has too few bits for it; store addresses as integers");

    const char *text = cell->text;
    size_t length = text ? strspn(text, "0123456789abcdefABCDEF") : 0;
    if (length > 0 && !text[length] && length - strspn(text, "0") <= MOST_HEX_DIGITS)
        return read_bare(column, text);

    uint64_t address = table_number(reader, index, column->role == ROLE_PC);
    if (address > 0 && column->is_hex)
        table_reject(reader, index, MIXED);
    column->is_fixed |= address > 0;
    return address;
}

bool address_column_settle(struct address_column *column, const struct address_column *other)
{
    bool follows_letters = other && other->has_letters;
    if (follows_letters && column->has_padding && !column->is_hex && !column->is_fixed)
        switch_to_hex(column);

    bool is_sure = column->is_hex ? column->has_letters || column->has_padding || follows_letters
                                  : !column->has_padding && !follows_letters;
    struct error *error = column->reader->error;
    if (!is_sure && !error_is_set(error))
        *error = column->doubt;
    column->is_fixed = true;
    return !error_is_set(error);
}
