/* The table "settings": how a profile was scanned. */
#ifndef HPCMEM_COMMANDS_SCAN_SETTINGS_H
#define HPCMEM_COMMANDS_SCAN_SETTINGS_H

#include "commands/request.h"

void scan_settings_publish(const struct job *job, struct publisher *publisher);

/* A profile cannot be scanned again, so a job may give only the scan options that it was made with.
 */
bool scan_settings_check(const struct job *job, const struct profile *profile, struct error *error);

#endif
