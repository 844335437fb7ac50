/* --config: hpcprof-flat's configuration file, plus INPUT and OPTION. See xml/config.xsd. */
#pragma once

#include "commands/request.h"

/* Mixes what the file says into `digest`. */
bool config_read(const char *path, struct request *request, uint64_t *digest, struct error *error);
