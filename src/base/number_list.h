/* Lists of numbers as users write them, such as "0,4-7". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool number_list_is_valid(const char *list);
bool number_list_holds(const char *list, uint64_t number);
