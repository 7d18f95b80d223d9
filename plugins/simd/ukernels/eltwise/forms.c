/* The elementwise micro-kernels that read and write any form, so that each is a single pass. */
#include "simd/ukernels/block.h"
#include "simd/ukernels/eltwise/parts.h"

#include <math.h>

/* An instruction's numbers as vectors, out of reach of the stores. */
typedef struct numbers {
    vec k[3], min, max;
    wvec zero;         /* An int8 is made as a uint8, */
    bvec lowest, flip; /* and then has its top bit turned over. */
    ivec i16_zero;     /* Only with it does an int16 fit its type. */
    bool rounds, clamps;
    plait_dtype dtype;
} numbers;

INLINE numbers numbers_of(const eltwise_instr *instr)
{
    const uint8_t flip = instr->form.dtype == PLAIT_I8 ? 0x80 : 0;
    const int16_t zero = (int16_t)(instr->form.zero + flip);
    return (numbers){ { vec_splat(instr->k[0]), vec_splat(instr->k[1]), vec_splat(instr->k[2]) },
                      vec_splat(instr->min),
                      vec_splat(instr->max),
                      (wvec){ 0 } + zero,
                      (bvec){ 0 } + (uint8_t)((int32_t)MAX(instr->min, INT16_MIN) + zero),
                      (bvec){ 0 } + flip,
                      (ivec){ 0 } + instr->form.zero,
                      instr->rounds,
                      instr->min > -INFINITY || instr->max < INFINITY,
                      instr->form.dtype };
}

INLINE vec compute(eltwise_code code, const numbers *n, vec a, vec b)
{
    if (code == ELTWISE_BLEND) {
        if (n->rounds)
            return vec_round(vec_fma(b - a, n->k[0], a)) + n->k[1];
        return vec_muladd(b - a, n->k[0], a);
    }
    if (code == ELTWISE_EXTREME)
        return vec_max(a * n->k[0], b * n->k[0]) * n->k[0];
    if (code == ELTWISE_SCALE)
        return a * n->k[0];
    if (code == ELTWISE_SUM)
        return vec_fma(a, n->k[0], vec_fma(b, n->k[1], n->k[2]));
    const vec product = a * b * n->k[0];
    return code == ELTWISE_PRODUCT ? product : vec_select(a >= 0, a * n->k[1], product);
}

INLINE void epilogue(const numbers *n, char *to, size_t at, vec values[BLOCK_VECTORS])
{
    if (!n->rounds) {
        if (n->clamps)
            UNROLLED_FOR (i, BLOCK_VECTORS)
                values[i] = vec_clamp(values[i], n->min, n->max);
        UNROLLED_FOR (i, BLOCK_VECTORS)
            vec_store((float *)to + at + i * VEC_LANES, values[i]);
        return;
    }
    if (n->dtype != PLAIT_F32 && n->dtype != PLAIT_I16) {
        UNROLLED_FOR (i, BLOCK_VECTORS)
            values[i] = vec_min(n->max, values[i]);
        bvec_store(to + at, bvec_max(bvec_of_reals(values, n->zero), n->lowest) ^ n->flip);
        return;
    }
    UNROLLED_FOR (i, BLOCK_VECTORS)
        values[i] = vec_min(n->max, vec_max_number(values[i], n->min));
    if (n->dtype == PLAIT_F32) {
        UNROLLED_FOR (i, BLOCK_VECTORS)
            vec_store((float *)to + at + i * VEC_LANES, vec_round(values[i]));
        return;
    }
    UNROLLED_FOR (i, 2) {
        const ivec whole[] = { vec_to_int(values[2 * i]) + n->i16_zero,
                               vec_to_int(values[2 * i + 1]) + n->i16_zero };
        bvec_store(to + at * 2 + i * VEC_BYTES, bvec_of_i16(whole));
    }
}

/* Integers are shifted as they are, since the conversions keep the float adders busy. */
INLINE void load_shifted(vec to[BLOCK_VECTORS], const eltwise_instr *instr,
                         const eltwise_call *call, int which, size_t at)
{
    const bool shifts = bits_of_float(instr->shift[which]) << 1;
    const uint32_t shift = (uint32_t)(int32_t)instr->shift[which];
    at &= call->moves[which];
    if (instr->in[which] == PLAIT_F32) {
        UNROLLED_FOR (i, BLOCK_VECTORS)
            to[i] = vec_load((const float *)call->from[which] + at + i * VEC_LANES);
        if (shifts)
            UNROLLED_FOR (i, BLOCK_VECTORS)
                to[i] += instr->shift[which];
        return;
    }
    ivec whole[BLOCK_VECTORS];
    block_load_ints(whole, BLOCK_VECTORS, instr->in[which], call->from[which], at);
    if (shifts)
        UNROLLED_FOR (i, BLOCK_VECTORS)
            whole[i] = (ivec)((uvec)whole[i] + shift);
    UNROLLED_FOR (i, BLOCK_VECTORS)
        to[i] = vec_from_int(whole[i]);
}

/* What the caller has just set in `kept` is a constant here, and costs no branch in the loop. */
INLINE void run(eltwise_code code, eltwise_instr kept, const eltwise_call *given)
{
    const eltwise_call call = *given;
    const numbers n = numbers_of(&kept);
    FOR_PIECES (at, BLOCK_LANES, call.count) {
        vec a[BLOCK_VECTORS], b[BLOCK_VECTORS] = { 0 };
        load_shifted(a, &kept, &call, 0, at);
        if (code != ELTWISE_SCALE)
            load_shifted(b, &kept, &call, 1, at);
        UNROLLED_FOR (i, BLOCK_VECTORS)
            a[i] = compute(code, &n, a[i], b[i]);
        epilogue(&n, call.to, at, a);
    }
}

#define UKERNEL(name, code)                                                \
    static void name(const eltwise_instr *instr, const eltwise_call *call) \
    {                                                                      \
        run(code, *instr, call);                                           \
    }

INLINE eltwise_instr scaling(const eltwise_instr *instr, plait_dtype from, float shift,
                             plait_dtype to)
{
    return (eltwise_instr){ .in = { from },
                            .shift = { shift },
                            .k = { instr->k[0] },
                            .min = instr->min,
                            .max = instr->max,
                            .rounds = to != PLAIT_F32,
                            .form = { to, instr->form.zero } };
}

/* Whether it only moves the zero point of bytes, as from uint8 to int8 of one scale. */
INLINE bool moves_zero(const eltwise_instr *instr)
{
    const float least = eltwise_lowest_byte(instr, 0);
    return cpu_is_byte(instr->in[0]) && cpu_is_byte(instr->form.dtype) && instr->k[0] == 1 &&
           least >= instr->min && least + UINT8_MAX <= instr->max;
}

INLINE void move_zero(eltwise_call call, uint8_t move)
{
    FOR_PIECES (at, VEC_BYTES, call.count)
        bvec_store(call.to + at, bvec_load(call.from[0] + (at & call.moves[0])) + move);
}

/* Conversions do so little that the branches would be a fifth of their time. */
static void scale(const eltwise_instr *instr, const eltwise_call *call)
{
    if (moves_zero(instr))
        move_zero(*call, (uint8_t)((int32_t)instr->shift[0] + instr->form.zero));
    else if (instr->in[0] == PLAIT_I8 && !instr->rounds)
        run(ELTWISE_SCALE, scaling(instr, PLAIT_I8, instr->shift[0], PLAIT_F32), call);
    else if (instr->in[0] == PLAIT_U8 && !instr->rounds)
        run(ELTWISE_SCALE, scaling(instr, PLAIT_U8, instr->shift[0], PLAIT_F32), call);
    else if (instr->in[0] == PLAIT_I32 && !instr->rounds)
        run(ELTWISE_SCALE, scaling(instr, PLAIT_I32, instr->shift[0], PLAIT_F32), call);
    else if (instr->in[0] == PLAIT_F32 && instr->form.dtype == PLAIT_I8 && instr->shift[0] == 0)
        run(ELTWISE_SCALE, scaling(instr, PLAIT_F32, 0, PLAIT_I8), call);
    else
        run(ELTWISE_SCALE, *instr, call);
}

INLINE bool is_on_bytes(const eltwise_instr *instr)
{
    return cpu_is_byte(instr->form.dtype) && cpu_is_byte(instr->in[0]) &&
           cpu_is_byte(instr->in[1]) && eltwise_suits_bytes(instr);
}

/* The micro-kernel for bytes adds two int8 or two uint8, however they are stored. */
static void sum(const eltwise_instr *instr, const eltwise_call *call)
{
    const float lowest = eltwise_lowest_byte(instr, 0);
    if (is_on_bytes(instr) && lowest == eltwise_lowest_byte(instr, 1) &&
        (lowest == 0 || lowest == INT8_MIN))
        ISA_NAME(eltwise_byte_sum)(instr, call);
    else
        run(ELTWISE_SUM, *instr, call);
}

static void product(const eltwise_instr *instr, const eltwise_call *call)
{
    if (is_on_bytes(instr))
        ISA_NAME(eltwise_byte_product)(instr, call);
    else
        run(ELTWISE_PRODUCT, *instr, call);
}

UKERNEL(rectify, ELTWISE_RECTIFY)
UKERNEL(extreme, ELTWISE_EXTREME)

static void blend(const eltwise_instr *instr, const eltwise_call *call)
{
    eltwise_instr of_reals = *instr;
    of_reals.in[0] = of_reals.in[1] = PLAIT_F32;
    of_reals.shift[0] = of_reals.shift[1] = 0;
    run(ELTWISE_BLEND, of_reals, call);
}

eltwise_ukernel *const ISA_NAME(eltwise_forms)[ELTWISE_LAST_ANY_FORM + 1] = {
    [ELTWISE_SCALE] = scale,
    [ELTWISE_SUM] = sum,
    [ELTWISE_PRODUCT] = product,
    [ELTWISE_RECTIFY] = rectify,
    [ELTWISE_EXTREME] = extreme,
    [ELTWISE_BLEND] = blend,
    [ELTWISE_LOOK_UP] = ISA_NAME(eltwise_look_up),
};
