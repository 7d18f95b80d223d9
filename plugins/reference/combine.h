/* The meaning of each operator that combines two numbers, on its own or along an axis. */
#ifndef REFERENCE_COMBINE_H
#define REFERENCE_COMBINE_H

#include "reference/element.h"

/* An element as it is stored: `real` for a float, `integer` for any other type. */
typedef union number {
    double real;
    int64_t integer;
} number;

/* Integers wrap around. MAXIMUM and MINIMUM keep NaN. A right shift must be under 64. */
typedef struct combiner {
    double (*real)(double a, double b);
    int64_t (*integer)(int64_t a, int64_t b);
    /* Optional. Why `b` has no integer result, or NULL if it has. */
    const char *(*refuse)(int64_t b);
    double identity; /* Of the operators that reduce. */
} combiner;

/* For a binary operator, a reduction, CUMSUM, ADD_N, SCATTER_ND or a segment operator. */
const combiner *combiner_of(plait_op op);
/* NULL for PLAIT_COMBINE_REPLACE. */
const combiner *combiner_of_mode(plait_combine mode);

static inline number number_load(plait_dtype dtype, const void *data, size_t i)
{
    if (dtype_is_float(dtype))
        return (number){ .real = ref_load(dtype, data, i) };
    return (number){ .integer = ref_load_integer(dtype, data, i) };
}

static inline void number_store(plait_dtype dtype, void *data, size_t i, number value)
{
    if (dtype_is_float(dtype))
        ref_store(dtype, data, i, value.real);
    else
        ref_store_integer(dtype, data, i, value.integer);
}

/* `total` combined with element `i`. */
static inline number combine(const combiner *how, number total, plait_dtype dtype, const void *data,
                             size_t i)
{
    const number next = number_load(dtype, data, i);
    if (dtype_is_float(dtype))
        return (number){ .real = how->real(total.real, next.real) };
    return (number){ .integer = how->integer(total.integer, next.integer) };
}

/* Combines `count` elements of `from` into as many of `to`, which they do not overlap. */
void combine_run(const combiner *how, plait_dtype dtype, void *to, size_t to_first,
                 const void *from, size_t from_first, size_t count);

/* What combining starts from. For an integer, infinity is the end of its range. */
number combine_identity(const combiner *how, plait_dtype dtype);
/* The result of combining nothing: as in LiteRT, the largest float32 stands for infinity. */
number combine_nothing(const combiner *how, plait_dtype dtype);

#endif
