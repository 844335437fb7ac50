/* Publishes the tables of all JVMs, and those of the fleet as a whole. */
#ifndef HPCMEM_GC_FLEET_H
#define HPCMEM_GC_FLEET_H

#include "gc/jvm.h"

/* Collective. */
void gc_tables_publish(struct gc_tables *tables, struct results *results);

#endif
