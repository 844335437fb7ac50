/* Who can read a file, so that no copy of it reaches more people than the original. */
#pragma once

/* Shuts those out of an open copy who cannot read `original`. Its folders count, except those that
 * the copy lies in too. */
void limit_readers(int descriptor, const char *copy_path, const char *original);
