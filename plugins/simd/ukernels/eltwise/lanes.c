/* The elementwise micro-kernels whose operands and results are all 32 bits wide. */
#include "simd/ukernels/eltwise/vectors.h"
#include "simd/ukernels/transcendental.h"

/* One that is a comparison of the vectors a and b. */
#define TRUTH(name, type, comparison)                                                              \
    static void name(const eltwise_instr *instr, const eltwise_call *given)                        \
    {                                                                                              \
        const eltwise_call call = *given;                                                          \
        const bool as_bool = instr->form.dtype == PLAIT_BOOL;                                      \
        FOR_PIECES (at, BLOCK_LANES, call.count) {                                                 \
            ivec masks[BLOCK_VECTORS];                                                             \
            UNROLLED_FOR (i, BLOCK_VECTORS) {                                                      \
                const type a = (type)operand(&call, 0, at, i), b = (type)operand(&call, 1, at, i); \
                masks[i] = (comparison);                                                           \
            }                                                                                      \
            store_truths(call.to, at, masks, as_bool);                                             \
        }                                                                                          \
    }

/* One that is an expression in the numbers a and b. */
#define SCALAR(name, type, expression)                                        \
    static void name(const eltwise_instr *instr, const eltwise_call *call)    \
    {                                                                         \
        for (size_t i = 0; i < call->count; i++) {                            \
            const type a = ((const type *)call->from[0])[i & call->moves[0]]; \
            const type b = ((const type *)call->from[1])[i & call->moves[1]]; \
            (void)b, (void)instr;                                             \
            ((type *)call->to)[i] = (type)(expression);                       \
        }                                                                     \
    }

INLINE vec truth(ivec mask)
{
    return (vec)(mask & (ivec)vec_splat(1));
}

INLINE void store_truths(char *to, size_t at, const ivec masks[BLOCK_VECTORS], bool as_bool)
{
    if (as_bool)
        bvec_store(to + at, bvec_of_bytes(masks) & 1);
    else
        UNROLLED_FOR (i, BLOCK_VECTORS)
            vec_store((float *)to + at + i * VEC_LANES, truth(masks[i]));
}

/* The floats next to 2^31 are 128 apart, so the largest int32 needs a case of its own. */
INLINE ivec truncated(vec x, vec min, vec max)
{
    const vec bounded = vec_clamp((vec)((ivec)x & ~vec_is_nan(x)), min, max);
    const ivec whole = __builtin_convertvector(vec_min(vec_splat(0x1.fffffep30F), bounded), ivec);
    return whole | ((bounded >= 0x1p31F) & INT32_MAX);
}

static __attribute__((noinline)) vec far_sine(vec x, float turn)
{
    for (int i = 0; i < VEC_LANES; i++)
        x[i] = turn != 0 ? cosf(x[i]) : sinf(x[i]);
    return x;
}

INLINE vec any_sine(vec x, float turn)
{
    const ivec far = vec_abs(x) > SINE_REACH;
    const vec near = vec_sine(x, turn);
    return vec_any(far) ? vec_select(far, far_sine(x, turn), near) : near;
}

/* Scaling by a power of two keeps the squares from overflowing or vanishing. */
INLINE vec hypotenuse(vec a, vec b)
{
    const vec size = vec_abs(a) + vec_abs(b);
    const ivec shift = ((size < 0x1p-60F) & (70 << 23)) - ((size > 0x1p60F) & (70 << 23));
    const vec scale = (vec)((ivec)vec_splat(1) + shift), x = a * scale, y = b * scale;
    return vec_sqrt(vec_muladd(x, x, y * y)) * (vec)((ivec)vec_splat(1) - shift);
}

static __attribute__((noinline)) vec far_remainder(vec a, vec b)
{
    for (int i = 0; i < VEC_LANES; i++)
        a[i] = fmodf(a[i], b[i]);
    return a;
}

/* A small quotient is at most one too high, which leaves an exact remainder of the wrong sign. The
 * result has the divisor's sign, unless it is zero. */
INLINE vec modulo(vec a, vec b)
{
    const vec whole = vec_floor(a / b);
    vec rest = vec_fma(-whole, b, a);
    const ivec far = (vec_abs(whole) >= 0x1p23F) | vec_is_nan(rest);
    if (vec_any(far))
        rest = vec_select(far, far_remainder(a, b), rest);
    const vec mended = vec_select(((ivec)rest ^ (ivec)b) < 0, rest + b, rest);
    return vec_select(rest == 0, (vec)((ivec)a & INT32_MIN), mended);
}

#define FORMULA_UKERNEL(op, code, formula) VECTOR(run_##code, vec, formula)
ELTWISE_FORMULAS(FORMULA_UKERNEL)

VECTOR(add, vec, vec_clamp(a + b, min, max))
VECTOR(subtract, vec, vec_clamp(a - b, min, max))
VECTOR(multiply, vec, vec_clamp((a * b), min, max))
VECTOR(divide, vec, vec_clamp(a / b, min, max))
VECTOR(multiply_add, vec, vec_clamp((a * b) + c, min, max))
VECTOR(clamp, vec, vec_clamp(a, min, max))
VECTOR(copy, vec, a)
VECTOR(absolute, vec, vec_abs(a))
VECTOR(negate, vec, -a)
VECTOR(sign, vec, truth(a > 0) - truth(a < 0))
VECTOR(silu, vec, vec_times_logistic(a, a))
VECTOR(gelu_by_tanh, vec, vec_gelu_by_tanh(a))
VECTOR(maximum, vec, vec_max_strict(a, b))
VECTOR(minimum, vec, vec_min_strict(a, b))
VECTOR(squared_difference, vec, (a - b) * (a - b))
VECTOR(magnitude, vec, hypotenuse(a, b))
VECTOR(floor_modulo, vec, modulo(a, b))
TRUTH(less, vec, a < b)
TRUTH(less_equal, vec, a <= b)
TRUTH(equal, vec, a == b)
TRUTH(not_equal, vec, a != b)
TRUTH(both, vec, (a != 0) & (b != 0))
TRUTH(either, vec, (a != 0) | (b != 0))
VECTOR(choose, vec, vec_select(a != 0, b, c))
VECTOR(to_whole, vec, truncated(a, min, max))

VECTOR(int_add, uvec, a + b)
VECTOR(int_subtract, uvec, a - b)
VECTOR(int_multiply, uvec, (a * b))
VECTOR(int_maximum, ivec, ivec_max(a, b))
VECTOR(int_minimum, ivec, ivec_min(a, b))
VECTOR(int_xor, ivec, a ^ b)
VECTOR(int_shift_right, ivec, a >> ivec_min(ivec_max(b, ivec_splat(0)), ivec_splat(31)))
VECTOR(int_absolute, uvec, ivec_max((ivec)a, (ivec)-a))
VECTOR(int_clamp, ivec, ivec_min(ivec_max(a, b), c))
VECTOR(int_squared_difference, uvec, (a - b) * (a - b))
TRUTH(int_less, ivec, a < b)
TRUTH(int_less_equal, ivec, a <= b)
TRUTH(int_equal, ivec, a == b)
TRUTH(int_not_equal, ivec, a != b)

/* In one loop, the chain of dependence is too long to overlap, and the constants too many. */
static void gelu(const eltwise_instr *instr, const eltwise_call *given)
{
    enum { VECTORS = ELTWISE_BLOCK / VEC_LANES, PASS = TOGETHER > 2 ? TOGETHER : 1 };
    const eltwise_call call = *given;
    (void)instr;
    FOR_PIECES (at, ELTWISE_BLOCK, call.count) {
        vec exponents[VECTORS], results[PASS];
        for (int first = 0; first < VECTORS; first += PASS)
            UNROLLED_FOR (i, PASS)
                exponents[first + i] = gelu_exponent(operand(&call, 0, at, first + i));
        for (int first = 0; first < VECTORS; first += PASS) {
            UNROLLED_FOR (i, PASS)
                results[i] = vec_gelu(operand(&call, 0, at, first + i), exponents[first + i]);
            UNROLLED_FOR (i, PASS)
                vec_store((float *)call.to + at + (first + i) * VEC_LANES, results[i]);
        }
    }
}

static void int_power(const eltwise_instr *instr, const eltwise_call *call)
{
    (void)instr;
    FOR_PIECES (at, VEC_LANES, call->count) {
        uvec base = (uvec)operand(call, 0, at, 0), result = (uvec)ivec_splat(1);
        ivec exponent = (ivec)operand(call, 1, at, 0) & lanes_below(call->count);
        if (vec_any(exponent < 0))
            *call->fault = "a negative exponent of an integer";
        for (; vec_any(exponent > 0); exponent >>= 1, base *= base)
            result *= ((base - 1) & (uvec) - (exponent & 1)) + 1;
        vec_store((float *)call->to + at, (vec)result);
    }
}

/* A double holds the quotient of two int32 closely enough to round it either way. */
static double quotient(const eltwise_call *call, int32_t a, int32_t b)
{
    if (b)
        return (double)a / b;
    *call->fault = "integer division by zero";
    return 0;
}

SCALAR(power, float, powf(a, b))
SCALAR(angle, float, atan2f(a, b))
SCALAR(floor_divide, float, floor((double)a / b))
SCALAR(look_up_16, float, ((const int16_t *)instr->table)[(int32_t)(a + instr->k[0])])
SCALAR(int_divide, int32_t, (int64_t)quotient(call, a, b))
SCALAR(int_floor_divide, int32_t, (int64_t)floor(quotient(call, a, b)))
SCALAR(int_floor_modulo, int32_t, a - (int64_t)floor(quotient(call, a, b)) * b)

#define FORMULA_ROW(op, code, formula) [code] = run_##code,

eltwise_ukernel *const ISA_NAME(eltwise_lanes)[ELTWISE_CODE_COUNT] = {
    [ELTWISE_ADD] = add,
    [ELTWISE_SUBTRACT] = subtract,
    [ELTWISE_MULTIPLY] = multiply,
    [ELTWISE_DIVIDE] = divide,
    [ELTWISE_MULTIPLY_ADD] = multiply_add,
    [ELTWISE_CLAMP] = clamp,
    [ELTWISE_COPY] = copy,
    [ELTWISE_ABS] = absolute,
    [ELTWISE_NEGATE] = negate,
    [ELTWISE_SIGN] = sign,
    [ELTWISE_SILU] = silu,
    [ELTWISE_GELU] = gelu,
    [ELTWISE_GELU_BY_TANH] = gelu_by_tanh,
    [ELTWISE_MAXIMUM] = maximum,
    [ELTWISE_MINIMUM] = minimum,
    [ELTWISE_SQUARED_DIFFERENCE] = squared_difference,
    [ELTWISE_HYPOT] = magnitude,
    [ELTWISE_POW] = power,
    [ELTWISE_ATAN2] = angle,
    [ELTWISE_FLOOR_DIVIDE] = floor_divide,
    [ELTWISE_FLOOR_MODULO] = floor_modulo,
    [ELTWISE_LESS] = less,
    [ELTWISE_LESS_EQUAL] = less_equal,
    [ELTWISE_EQUAL] = equal,
    [ELTWISE_NOT_EQUAL] = not_equal,
    [ELTWISE_AND] = both,
    [ELTWISE_OR] = either,
    [ELTWISE_SELECT] = choose,
    [ELTWISE_LOOK_UP_16] = look_up_16,
    [ELTWISE_TRUNCATE] = to_whole,
    [ELTWISE_INT_ADD] = int_add,
    [ELTWISE_INT_SUBTRACT] = int_subtract,
    [ELTWISE_INT_MULTIPLY] = int_multiply,
    [ELTWISE_INT_DIVIDE] = int_divide,
    [ELTWISE_INT_FLOOR_DIVIDE] = int_floor_divide,
    [ELTWISE_INT_FLOOR_MODULO] = int_floor_modulo,
    [ELTWISE_INT_POWER] = int_power,
    [ELTWISE_INT_MAXIMUM] = int_maximum,
    [ELTWISE_INT_MINIMUM] = int_minimum,
    [ELTWISE_INT_XOR] = int_xor,
    [ELTWISE_INT_SHIFT_RIGHT] = int_shift_right,
    [ELTWISE_INT_ABS] = int_absolute,
    [ELTWISE_INT_CLAMP] = int_clamp,
    [ELTWISE_INT_SQUARED_DIFFERENCE] = int_squared_difference,
    [ELTWISE_INT_LESS] = int_less,
    [ELTWISE_INT_LESS_EQUAL] = int_less_equal,
    [ELTWISE_INT_EQUAL] = int_equal,
    [ELTWISE_INT_NOT_EQUAL] = int_not_equal,
    ELTWISE_FORMULAS(FORMULA_ROW) /* And those of formulas.h. */
};
