/* Publishes the tables of all JVMs, and those of the fleet as a whole. */
#ifndef HPCMEM_FEATURES_JVM_STATISTICS_FLEET_H
#define HPCMEM_FEATURES_JVM_STATISTICS_FLEET_H

#include "features/jvm/statistics/jvm.h"

/* Collective. */
void gc_tables_publish(struct gc_tables *tables, struct publisher *publisher);

#endif
