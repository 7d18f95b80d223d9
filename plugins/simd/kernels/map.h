/* Elementwise kernels. Each is one step of an expression, applied to a run of elements. */
#ifndef SIMD_KERNELS_MAP_H
#define SIMD_KERNELS_MAP_H

#include "simd/stage.h"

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
    MAP_BLEND,   /* fma(b - a, k0, a); if it rounds, rounded, plus k1 */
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
    MAP_LESS,
    MAP_LESS_EQUAL,
    MAP_EQUAL,
    MAP_NOT_EQUAL,
    MAP_AND,
    MAP_OR,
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
    MAP_INT_LESS,
    MAP_INT_LESS_EQUAL,
    MAP_INT_EQUAL,
    MAP_INT_NOT_EQUAL,
    MAP_CODE_COUNT
} map_code;

typedef struct map_step {
    map_code code;
    plait_dtype in[MAP_OPERANDS];
    float shift[MAP_OPERANDS], k[3];
    float min, max;
    bool rounds; /* To whole numbers, after the clamp, where NaN then gives `min`. */
    cpu_form form;
    const void *table;
    bool extras; /* It may use what this CPU has beyond the instruction set. */
} map_step;

/* `to` overlaps no operand. */
typedef struct map_call {
    char *to;
    const char *from[MAP_OPERANDS];
    size_t moves[MAP_OPERANDS]; /* All ones; or 0 for a block of one value, read again and again. */
    size_t count;
    const cpu_task *task; /* For a fault. */
} map_call;

typedef void map_kernel(const map_step *step, const map_call *call);

/* A float32 step from MAP_ADD to MAP_DIVIDE, on rows of at least a vector. Operand `same` has one
 * value for each row, and the other has dense rows. Strides count floats. */
typedef struct map_rows {
    float *to;
    const float *from[2];
    ptrdiff_t row_stride[2];
    size_t rows, columns;
    int same;
} map_rows;

#endif
