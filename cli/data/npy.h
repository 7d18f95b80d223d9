/* NumPy's .npy format, versions 1 to 3. */
#ifndef CLI_DATA_NPY_H
#define CLI_DATA_NPY_H

#include "data/array.h"
#include "media/file.h"

bool npy_recognised(span content);
/* Gives row-major elements in this machine's byte order, and unicode strings as UTF-8. They may
 * point into `content`. */
plait_status npy_parse(arena *pool, span content, array *values, plait_error *err);
/* Types under a byte wide are widened to int8, and strings are written as bytes. */
plait_status npy_write(arena *pool, const char *path, const array *values, plait_error *err);

#endif
