/* The readers and the word lists of the core's options. */
#pragma once

#include "commands/request.h"

option_reader read_numbers;
option_reader read_line_size;
option_reader read_top;
option_reader read_skip;
option_reader read_amount;
option_reader read_overhead;
option_reader read_burst;
option_reader read_memory;
option_reader add_category;
option_reader add_growth_limit;
option_reader add_text;
option_reader add_search_folder;
option_reader add_replacement;
option_reader add_derivation;

struct choices list_analyses(const struct features *features);
struct choices list_formats(const struct features *features);
struct choices list_modes(const struct features *features);
