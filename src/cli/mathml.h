/* Rewrites content MathML, as it streams by, into the syntax of --derive. */
#pragma once

#include "base/text.h"

struct mathml_level {
    const struct mathml_operator *operation; /* NULL until it is seen, and for <math> itself */
    struct text_list operands;
};

/* Zeroed outside a <math> element. */
struct mathml {
    ARRAY(struct mathml_level) levels;
};

/* For <math> and everything in it. At </math>, `formula` gets the text, which the caller frees. */
bool mathml_start(struct mathml *mathml, const char *name, struct error *error);
bool mathml_end(struct mathml *mathml, const char *name, const char *text, char **formula,
                struct error *error);
void mathml_free(struct mathml *mathml);
