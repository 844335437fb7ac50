/* Machines as hwloc sees them. */
#pragma once

#include "machine/machine.h"

/* The node that this process runs on, and its place there. False if its caches are not known. */
bool machine_of_this_node(struct machine *machine);

/* From a file that `lstopo` has written. */
bool machine_from_xml(struct machine *machine, const char *path, struct error *error);
