/* Writes program structure in hpcstruct's format, version 4.9. xml/structure.xsd describes it. */
#pragma once

#include "structure/module_structure.h"

#include <stdio.h>

void write_structure_xml(const struct module_structure *structure, FILE *stream);

/* Whether a file begins as those do, or is empty. hpcstruct's own begin otherwise. */
bool is_own_structure_file(const char *path);
