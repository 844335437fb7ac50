/* Well-known processors. */
#pragma once

#include "machine/machine.h"

/* In any letter case. False if there is none of that name. */
bool machine_preset(struct machine *machine, const char *name);

/* Their names, separated by commas. The caller frees. */
char *machine_preset_names(void);

/* hwloc knows no TLB, so this takes that of the preset with the same private caches, or a usual
 * one. */
uint64_t machine_guess_tlb_entries(const struct machine *machine);
