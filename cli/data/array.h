/* A tensor with its elements, and reading them whatever their type. */
#ifndef CLI_DATA_ARRAY_H
#define CLI_DATA_ARRAY_H

#include "base/arena.h"
#include "media/numbers.h"

typedef struct array {
    plait_tensor tensor;
    const void *data; /* At any alignment, unless it holds strings. */
} array;

bool is_float(plait_dtype dtype);

/* Points `values` at a copy of its elements in `pool`. */
plait_status array_keep(arena *pool, array *values, plait_error *err);

/* Element `index` as stored; of a complex number, the real part. A long double holds any int64. */
long double array_stored(const array *values, size_t index);
/* 0 unless the array is complex. */
long double array_imaginary(const array *values, size_t index);
/* Element `index` after dequantising. */
double array_real(const array *values, size_t index);
const char *array_element_text(arena *pool, const array *values, size_t index);

/* "float32 [1, 224, 224, 3]" */
const char *tensor_text(arena *pool, const plait_tensor *tensor);
/* The coordinates of element `index`, as in "[0, 7, 2]". */
const char *position_text(arena *pool, const plait_tensor *tensor, size_t index);

#endif
