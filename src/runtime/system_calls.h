/* The system calls of translated code, which the dispatcher sees before they are made. */
#pragma once

#include "runtime/machine.h"

enum call_plan {
    CALL_IN_COPY,
    CALL_IN_SPAWNING_COPY,
    CALL_NATIVELY,
    CALL_IS_DONE, /* the dispatcher has made it, and `result` is set */
};

enum call_plan system_call_plan(struct system_call call, long *result);
