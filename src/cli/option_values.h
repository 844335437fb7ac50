/* Reads the value of each option into the job. A usage error says what to write instead. */
#ifndef HPCMEM_CLI_OPTION_VALUES_H
#define HPCMEM_CLI_OPTION_VALUES_H

#include "commands/request.h"

typedef bool option_reader(struct job *job, const char *value, struct error *error);

option_reader set_output;
option_reader set_rank_pattern;
option_reader set_title;
option_reader set_sort;
option_reader set_ranks;
option_reader set_threads;
option_reader set_start;
option_reader set_stop;
option_reader add_category;
option_reader add_growth_limit;
option_reader set_tracer;
option_reader set_skip;
option_reader set_length;
option_reader set_period;
option_reader set_max_size;
option_reader set_memory;
option_reader set_analyses;
option_reader set_formats;
option_reader set_sections;
option_reader set_metric_mode;
option_reader set_line_size;
option_reader set_region_size;
option_reader set_i1;
option_reader set_d1;
option_reader set_ll;
option_reader set_reuse;
option_reader set_sharing_minimum;
option_reader set_top;
option_reader set_hot_threshold;
option_reader set_unroll;
option_reader set_scale;
option_reader add_weight;
option_reader add_mmu_windows;
option_reader add_structure;
option_reader add_search_folder;
option_reader add_replacement;
option_reader add_derivation;

/* Checks the formula's syntax, and adds a copy of the derivation to the job. */
bool job_add_derivation(struct job *job, struct derivation derivation, struct error *error);

#endif
