/* --config: hpcprof-flat's configuration file, plus INPUT and OPTION. See xml/config.xsd. */
#ifndef HPCMEM_CLI_CONFIG_H
#define HPCMEM_CLI_CONFIG_H

#include "commands/request.h"

/* Mixes what the file says into `digest`. */
bool config_read(const char *path, struct request *request, uint64_t *digest, struct error *error);

#endif
