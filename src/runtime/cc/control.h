/* What a program that was built with `hpcmem cc` tells the tracer, if that is there. */
#pragma once

enum program_wish { WISH_WHOLE, WISH_LATE_START, WISH_START, WISH_STOP };

void hpcmem_tracer_wish(enum program_wish wish);
