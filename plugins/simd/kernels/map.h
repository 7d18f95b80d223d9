/* Elementwise kernels. Each is one step of an expression, applied to a run of elements. */
#ifndef SIMD_KERNELS_MAP_H
#define SIMD_KERNELS_MAP_H

#include "simd/stage.h"

#include <math.h>

/* A kernel touches at least this many elements of each operand, whatever the count. */
enum { MAP_BLOCK = 64, MAP_OPERANDS = 3 };

/* The operands are a, b and c. A truth is the float 1 or 0, and any other number counts as 1. */
typedef enum map_code {
    /* These read and write any form. They add each operand's shift, a whole number, and clamp. */
    MAP_SCALE,   /* a * k0 */
    MAP_SUM,     /* fma(a, k0, fma(b, k1, k2)) */
    MAP_PRODUCT, /* a * b * k0 */
    MAP_RECTIFY, /* a >= 0 ? a * k1 : a * b * k0 */
    MAP_EXTREME, /* Of integers with one zero point: max(a * k0, b * k0) * k0, for k0 of 1 or -1 */
    MAP_BLEND,   /* Of unshifted floats: fma(b - a, k0, a); if it rounds, rounded, plus k1 */
    MAP_LOOK_UP, /* table[a's low byte]; in a form wider than a byte, as an int8 plus k0 */
    MAP_LAST_ANY_FORM = MAP_LOOK_UP,

    /* These clamp. */
    MAP_ADD,
    MAP_SUBTRACT,
    MAP_MULTIPLY,
    MAP_DIVIDE,
    MAP_MULTIPLY_ADD, /* a * b + c, rounded twice */
    MAP_CLAMP,

    MAP_COPY,
    MAP_ABS,
    MAP_NEGATE,
    MAP_SIGN,
    MAP_FLOOR,
    MAP_CEIL,
    MAP_ROUND,
    MAP_SQRT,
    MAP_RSQRT,
    MAP_EXP,
    MAP_LOG,
    MAP_SIN,
    MAP_COS,
    MAP_TANH,
    MAP_LOGISTIC,
    MAP_SILU,
    MAP_ELU,
    MAP_GELU,
    MAP_GELU_BY_TANH,
    MAP_HARD_SWISH,
    MAP_PRELU,
    MAP_MAXIMUM,
    MAP_MINIMUM,
    MAP_SQUARED_DIFFERENCE,
    MAP_HYPOT,
    MAP_POW,
    MAP_ATAN2,
    MAP_FLOOR_DIVIDE,
    MAP_FLOOR_MODULO,
    MAP_SELECT,     /* a ? b : c, bit for bit */
    MAP_LOOK_UP_16, /* table[a + k0], of int16 */
    MAP_TRUNCATE,   /* To int32, within the clamp. NaN gives 0. */

    /* On int32, wrapping around. */
    MAP_INT_ADD,
    MAP_INT_SUBTRACT,
    MAP_INT_MULTIPLY,
    MAP_INT_DIVIDE,
    MAP_INT_FLOOR_DIVIDE,
    MAP_INT_FLOOR_MODULO,
    MAP_INT_POWER,
    MAP_INT_MAXIMUM,
    MAP_INT_MINIMUM,
    MAP_INT_XOR,
    MAP_INT_SHIFT_RIGHT,
    MAP_INT_ABS,
    MAP_INT_CLAMP, /* a, between b and c */
    MAP_INT_SQUARED_DIFFERENCE,

    /* These give truths, which they can also store as bool. */
    MAP_FIRST_TRUTH,
    MAP_LESS = MAP_FIRST_TRUTH,
    MAP_LESS_EQUAL,
    MAP_EQUAL,
    MAP_NOT_EQUAL,
    MAP_AND,
    MAP_OR,
    MAP_INT_LESS,
    MAP_INT_LESS_EQUAL,
    MAP_INT_EQUAL,
    MAP_INT_NOT_EQUAL,
    MAP_CODE_COUNT
} map_code;

/* A table that is two lines meeting at a pivot, as for a leaky ReLU, and so quicker to compute than
 * to read. With d = (index - first) mod 256 - pivot, an entry is lowest + y mod 256, where y is
 * level + d * unit * slope[d >= 0] / 2^15, rounded with halves up and held to 0 to 255. */
typedef struct map_bend {
    uint8_t first, lowest;
    int16_t unit, pivot, slope[2], level;
} map_bend;

typedef struct map_step {
    map_code code;
    plait_dtype in[MAP_OPERANDS];
    float shift[MAP_OPERANDS], k[3];
    float min, max;
    bool rounds; /* To whole numbers, after the clamp, where NaN then gives `min`. */
    cpu_form form;
    const void *table;
    const map_bend *bend; /* NULL unless it gives the same as the table. */
    bool extras;          /* It may use what this CPU has beyond the instruction set. */
} map_step;

/* A sum of unshifted bytes of one type, into bytes. Within the bounds on its factors, scaling them
 * by 2^-24 is exact, and no sum nears 2^15. */
static inline bool map_is_byte_sum(const map_step *step)
{
    bool suits = step->code == MAP_SUM && cpu_is_byte(step->form.dtype) &&
                 cpu_is_byte(step->in[0]) && step->in[1] == step->in[0];
    for (int i = 0; suits && i < 2; i++)
        suits = step->shift[i] == 0 && fabsf(step->k[i]) > 0x1p-40F && fabsf(step->k[i]) < 32;
    return suits;
}

/* `to` overlaps no operand. */
typedef struct map_call {
    char *to;
    const char *from[MAP_OPERANDS];
    size_t moves[MAP_OPERANDS]; /* All ones; or 0 for a block of one value, read again and again. */
    size_t count;
    const cpu_task *task; /* For a fault. */
} map_call;

typedef void map_kernel(const map_step *step, const map_call *call);

/* A float32 step from MAP_ADD to MAP_DIVIDE or a byte sum, on rows that fill a vector. Operand
 * `same` has one value for each row, and the other has dense rows. Strides count elements. */
typedef struct map_rows {
    char *to;
    const char *from[2];
    ptrdiff_t row_stride[2];
    size_t rows, columns;
    int same;
} map_rows;

#endif
