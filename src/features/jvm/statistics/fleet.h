/* Publishes the tables of all JVMs, and those of the fleet as a whole. */
#pragma once

#include "features/jvm/statistics/jvm.h"

/* Collective. */
void gc_tables_publish(struct gc_tables *tables, struct publisher *publisher);
