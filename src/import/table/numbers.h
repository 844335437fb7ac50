/* Whole numbers as spreadsheets, R and Python write them into tables. */
#pragma once

#include "base/number.h"

/* Accepts "12", "0xc", "12.0", "12,00" and "1e+05", but neither "1,000" nor a rounded number. */
bool table_parse_number(const char *text, uint64_t *value);

/* What to do about a text that is not accepted. */
const char *table_number_remedy(const char *text);
