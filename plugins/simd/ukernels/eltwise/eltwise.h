/* Elementwise micro-kernels. Each is one instruction of an expression, applied to a run of
 * elements. */
#ifndef SIMD_UKERNELS_ELTWISE_ELTWISE_H
#define SIMD_UKERNELS_ELTWISE_ELTWISE_H

#include "simd/types.h"
#include "simd/ukernels/eltwise/formulas.h"

#include <math.h>

/* A micro-kernel touches at least this many elements of each operand, whatever the count. */
enum { ELTWISE_BLOCK = 64, ELTWISE_OPERANDS = 3 };

#define ELTWISE_FORMULA_CODE(op, code, formula) code,

/* The operands are a, b and c. A truth is the float 1 or 0, and any other number counts as 1. */
typedef enum eltwise_code {
    /* These read and write any form. They add each operand's shift, a whole number, and clamp. */
    ELTWISE_SCALE,   /* a * k0 */
    ELTWISE_SUM,     /* fma(a, k0, fma(b, k1, k2)) */
    ELTWISE_PRODUCT, /* a * b * k0 */
    ELTWISE_RECTIFY, /* a >= 0 ? a * k1 : a * b * k0 */
    ELTWISE_EXTREME, /* Of integers with one zero point: max(a * k0, b * k0) * k0; k0 is 1 or -1 */
    ELTWISE_BLEND,   /* Of unshifted floats: fma(b - a, k0, a); if it rounds, rounded, plus k1 */
    ELTWISE_LOOK_UP, /* table[a's low byte]; in a form wider than a byte, as an int8 plus k0 */
    ELTWISE_LAST_ANY_FORM = ELTWISE_LOOK_UP,

    /* These clamp. */
    ELTWISE_ADD,
    ELTWISE_SUBTRACT,
    ELTWISE_MULTIPLY,
    ELTWISE_DIVIDE,
    ELTWISE_MULTIPLY_ADD, /* a * b + c, rounded twice */
    ELTWISE_CLAMP,

    ELTWISE_FORMULAS(ELTWISE_FORMULA_CODE) /* These and the rest do not. */
    ELTWISE_COPY,
    ELTWISE_ABS,
    ELTWISE_NEGATE,
    ELTWISE_SIGN,
    ELTWISE_SILU,
    ELTWISE_GELU,
    ELTWISE_GELU_BY_TANH,
    ELTWISE_MAXIMUM,
    ELTWISE_MINIMUM,
    ELTWISE_SQUARED_DIFFERENCE,
    ELTWISE_HYPOT,
    ELTWISE_POW,
    ELTWISE_ATAN2,
    ELTWISE_FLOOR_DIVIDE,
    ELTWISE_FLOOR_MODULO,
    ELTWISE_SELECT,     /* a ? b : c, bit for bit */
    ELTWISE_LOOK_UP_16, /* table[a + k0], of int16 */
    ELTWISE_TRUNCATE,   /* To int32, within the clamp. NaN gives 0. */

    /* On int32, wrapping around. */
    ELTWISE_INT_ADD,
    ELTWISE_INT_SUBTRACT,
    ELTWISE_INT_MULTIPLY,
    ELTWISE_INT_DIVIDE,
    ELTWISE_INT_FLOOR_DIVIDE,
    ELTWISE_INT_FLOOR_MODULO,
    ELTWISE_INT_POWER,
    ELTWISE_INT_MAXIMUM,
    ELTWISE_INT_MINIMUM,
    ELTWISE_INT_XOR,
    ELTWISE_INT_SHIFT_RIGHT,
    ELTWISE_INT_ABS,
    ELTWISE_INT_CLAMP, /* a, between b and c */
    ELTWISE_INT_SQUARED_DIFFERENCE,

    /* These give truths, which they can also store as bool. */
    ELTWISE_FIRST_TRUTH,
    ELTWISE_LESS = ELTWISE_FIRST_TRUTH,
    ELTWISE_LESS_EQUAL,
    ELTWISE_EQUAL,
    ELTWISE_NOT_EQUAL,
    ELTWISE_AND,
    ELTWISE_OR,
    ELTWISE_INT_LESS,
    ELTWISE_INT_LESS_EQUAL,
    ELTWISE_INT_EQUAL,
    ELTWISE_INT_NOT_EQUAL,
    ELTWISE_CODE_COUNT
} eltwise_code;

typedef struct eltwise_instr {
    eltwise_code code;
    plait_dtype in[ELTWISE_OPERANDS];
    float shift[ELTWISE_OPERANDS], k[3];
    float min, max;
    bool rounds; /* To whole numbers, after the clamp, where NaN then gives `min`. */
    cpu_form form;
    const void *table;
    bool extras; /* It may use what this CPU has beyond the instruction set. */
} eltwise_instr;

/* What the lowest byte of an operand stands for. */
static inline float eltwise_lowest_byte(const eltwise_instr *instr, int operand)
{
    return (instr->in[operand] == PLAIT_I8 ? INT8_MIN : 0) + instr->shift[operand];
}

/* Whether the factors of a sum or a product of 8-bit values suit the micro-kernels for bytes: no
 * result nears 2^15, and scaling those of a sum by 2^-24 is exact. */
static inline bool eltwise_suits_bytes(const eltwise_instr *instr)
{
    const float a = fabsf(instr->k[0]), b = fabsf(instr->k[1]);
    if (instr->code == ELTWISE_SUM)
        return MIN(a, b) > 0x1p-40F && MAX(a, b) < 32;
    return instr->code == ELTWISE_PRODUCT && a < 0.49F;
}

/* `to` overlaps no operand. */
typedef struct eltwise_call {
    char *to;
    const char *from[ELTWISE_OPERANDS];
    size_t moves[ELTWISE_OPERANDS]; /* All ones; or 0 for a block of one value, read again and
                                       again. */
    size_t count;
    const char **fault; /* Receives a static message if an operand has a bad value. */
} eltwise_call;

typedef void eltwise_ukernel(const eltwise_instr *instr, const eltwise_call *call);

#endif
