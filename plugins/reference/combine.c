#include "reference/combine.h"

#include <float.h>

#define REAL(name, expression)             \
    static double name(double a, double b) \
    {                                      \
        return expression;                 \
    }

#define INTEGER(name, expression)             \
    static int64_t name(int64_t a, int64_t b) \
    {                                         \
        return (int64_t)(expression);         \
    }

/* A remainder has the dividend's sign, but flooring gives it the divisor's. */
#define FLOORED(remainder, b) \
    ((remainder) != 0 && ((remainder) < 0) != ((b) < 0) ? (remainder) + (b) : (remainder))

REAL(real_add, a + b)
REAL(real_subtract, a - b)
REAL(real_multiply, (a * b))
REAL(real_divide, a / b)
REAL(real_floor_divide, floor(a / b))
REAL(real_floor_modulo, FLOORED(fmod(a, b), b))
REAL(real_maximum, a > b || isnan(a) ? a : b)
REAL(real_minimum, a < b || isnan(a) ? a : b)
REAL(real_squared_difference, (a - b) * (a - b))
REAL(real_both, (a != 0 && b != 0))
REAL(real_either, a != 0 || b != 0)
REAL(real_prelu, a >= 0 ? a : a * b)

INTEGER(add, (uint64_t)a + (uint64_t)b)
INTEGER(subtract, (uint64_t)a - (uint64_t)b)
INTEGER(multiply, ((uint64_t)a * (uint64_t)b))
/* Dividing the lowest integer by -1 would trap. */
INTEGER(divide, b == -1 ? subtract(0, a) : a / b)
INTEGER(modulo, b == -1 ? 0 : a % b)
INTEGER(floor_modulo, FLOORED(modulo(a, b), b))
INTEGER(floor_divide, divide(a, b) - (modulo(a, b) != floor_modulo(a, b)))
INTEGER(maximum, MAX(a, b))
INTEGER(minimum, MIN(a, b))
INTEGER(squared_difference, multiply(subtract(a, b), subtract(a, b)))
INTEGER(prelu, a >= 0 ? a : multiply(a, b))
INTEGER(both, (a && b))
INTEGER(either, a || b)
INTEGER(exclusive_or, a ^ b)
INTEGER(bits_of_both, (a & b))
INTEGER(bits_of_either, a | b)
INTEGER(shift_left, b < 0 || b >= 64 ? 0 : (uint64_t)a << b)
INTEGER(shift_right, a >> MAX(b, 0))

static int64_t power(int64_t base, int64_t exponent)
{
    int64_t result = 1;
    for (; exponent > 0; exponent /= 2, base = multiply(base, base))
        result = multiply(result, exponent % 2 ? base : 1);
    return result;
}

static const char *refuse_zero(int64_t b)
{
    return b ? NULL : "integer division by zero";
}

static const char *refuse_negative(int64_t b)
{
    return b < 0 ? "a negative exponent of an integer" : NULL;
}

static const combiner sum = { real_add, add, NULL, 0 };
static const combiner product = { real_multiply, multiply, NULL, 1 };
static const combiner greatest = { real_maximum, maximum, NULL, -INFINITY };
static const combiner least = { real_minimum, minimum, NULL, INFINITY };
static const combiner all = { real_both, both, NULL, 1 };
static const combiner any = { real_either, either, NULL, 0 };

static const combiner *const combiners[PLAIT_OP_COUNT] = {
    [PLAIT_OP_ADD] = &sum,
    [PLAIT_OP_ADD_N] = &sum,
    [PLAIT_OP_SUM] = &sum,
    [PLAIT_OP_MEAN] = &sum,
    [PLAIT_OP_CUMSUM] = &sum,
    [PLAIT_OP_SCATTER_ND] = &sum,
    [PLAIT_OP_SEGMENT_SUM] = &sum,
    [PLAIT_OP_UNSORTED_SEGMENT_SUM] = &sum,
    [PLAIT_OP_MUL] = &product,
    [PLAIT_OP_REDUCE_PROD] = &product,
    [PLAIT_OP_UNSORTED_SEGMENT_PROD] = &product,
    [PLAIT_OP_MAXIMUM] = &greatest,
    [PLAIT_OP_REDUCE_MAX] = &greatest,
    [PLAIT_OP_UNSORTED_SEGMENT_MAX] = &greatest,
    [PLAIT_OP_MINIMUM] = &least,
    [PLAIT_OP_REDUCE_MIN] = &least,
    [PLAIT_OP_UNSORTED_SEGMENT_MIN] = &least,
    [PLAIT_OP_LOGICAL_AND] = &all,
    [PLAIT_OP_REDUCE_ALL] = &all,
    [PLAIT_OP_LOGICAL_OR] = &any,
    [PLAIT_OP_REDUCE_ANY] = &any,
    [PLAIT_OP_SUB] = &(const combiner){ real_subtract, subtract, NULL, 0 },
    [PLAIT_OP_DIV] = &(const combiner){ real_divide, divide, refuse_zero, 0 },
    [PLAIT_OP_FLOOR_DIV] = &(const combiner){ real_floor_divide, floor_divide, refuse_zero, 0 },
    [PLAIT_OP_FLOOR_MOD] = &(const combiner){ real_floor_modulo, floor_modulo, refuse_zero, 0 },
    [PLAIT_OP_POW] = &(const combiner){ pow, power, refuse_negative, 0 },
    [PLAIT_OP_SQUARED_DIFFERENCE] =
        &(const combiner){ real_squared_difference, squared_difference, NULL, 0 },
    [PLAIT_OP_PRELU] = &(const combiner){ real_prelu, prelu, NULL, 0 },
    [PLAIT_OP_ATAN2] = &(const combiner){ .real = atan2 },
    [PLAIT_OP_BITWISE_XOR] = &(const combiner){ .integer = exclusive_or },
    [PLAIT_OP_BITWISE_AND] = &(const combiner){ .integer = bits_of_both },
    [PLAIT_OP_BITWISE_OR] = &(const combiner){ .integer = bits_of_either },
    [PLAIT_OP_LEFT_SHIFT] = &(const combiner){ .integer = shift_left },
    [PLAIT_OP_RIGHT_SHIFT] = &(const combiner){ .integer = shift_right },
};

const combiner *combiner_of(plait_op op)
{
    return combiners[op];
}

const combiner *combiner_of_mode(plait_combine mode)
{
    static const combiner *const modes[] = {
        [PLAIT_COMBINE_ADD] = &sum,   [PLAIT_COMBINE_MUL] = &product,
        [PLAIT_COMBINE_MIN] = &least, [PLAIT_COMBINE_MAX] = &greatest,
        [PLAIT_COMBINE_ALL] = &all,   [PLAIT_COMBINE_ANY] = &any,
    };
    return modes[mode];
}

void combine_run(const combiner *how, plait_dtype dtype, void *to, size_t to_first,
                 const void *from, size_t from_first, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const number total = number_load(dtype, to, to_first + i);
        number_store(dtype, to, to_first + i, combine(how, total, dtype, from, from_first + i));
    }
}

number combine_identity(const combiner *how, plait_dtype dtype)
{
    if (dtype_is_float(dtype))
        return (number){ .real = how->identity };
    return (number){ .integer = dtype == PLAIT_BOOL ? how->identity > 0
                                                    : ref_saturate(dtype, how->identity) };
}

number combine_nothing(const combiner *how, plait_dtype dtype)
{
    if (dtype == PLAIT_F32)
        return (number){ .real = CLAMP(how->identity, -FLT_MAX, FLT_MAX) };
    return combine_identity(how, dtype);
}
