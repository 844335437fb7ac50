/* A table's column of addresses. Without 0x they may be decimal or hexadecimal, which one cell
 * seldom shows: so the column decides, and rows that were read too early are corrected. */
#pragma once

#include "import/table/columns.h"
#include "tables/table.h"

struct address_column {
    const struct table_reader *reader;
    enum column_role role;
    struct table *rows; /* that hold the addresses read so far */
    size_t field;       /* of those rows */

    bool is_hex;
    bool has_letters; /* other than the e of a possible exponent */
    bool has_padding;
    bool is_fixed;      /* cells of plain digits can only be decimal */
    struct error doubt; /* names a cell whose value depends on the base */
};

/* The current row's address. An absent column, and an empty pc, give 0. */
uint64_t address_column_read(struct address_column *column);

/* Call this before using the rows. It fails if their base is in doubt. `other` is the table's
 * second column of addresses, or NULL. */
bool address_column_settle(struct address_column *column, const struct address_column *other);
