/* --config: hpcprof-flat's configuration file, plus INPUT and OPTION. See xml/config.xsd. */
#ifndef HPCMEM_CLI_CONFIG_H
#define HPCMEM_CLI_CONFIG_H

#include "pipeline/job.h"

bool config_read(const char *path, struct job *job, struct error *error);

#endif
