#include "x86/amx/split.h"

#include "simd/ukernels/block.h"
#include "simd/ukernels/convert/convert.h"

#include <float.h>

enum { HALF_STEP = SPLIT_STEP / 2 };

INLINE vec upper_part(vec x)
{
    return (vec)((uvec)x & 0xffff0000);
}

/* Raised so that it is rounded when it is cut. That of an infinity or a NaN is 0. */
INLINE uvec lower_part(vec x)
{
    const __mmask16 has_rest = _mm512_cmp_ps_mask(x, upper_part(x), _CMP_NEQ_OQ);
    return (uvec)_mm512_maskz_sub_ps(has_rest, x, upper_part(x)) + 0x8000;
}

/* It has the weight's sign and is 0 only with it, so that an infinite input stays infinite. */
INLINE uvec lower_weight(vec w)
{
    const uvec least = ((uvec)w & 0x80000000) | (uvec)vec_splat(FLT_MIN);
    const ivec lacks_rest = ((lower_part(w) & 0x7f800000) == 0) & (w != 0);
    return (uvec)vec_select(lacks_rest, (vec)least, (vec)lower_part(w));
}

INLINE void store_units(char *to, uvec first, uvec second)
{
    vec_store(to, (vec)(first >> 16 | (uvec)upper_part((vec)second)));
}

INLINE void store_step(char *to, vec first, vec second)
{
    store_units(to, (uvec)first, (uvec)second);
    store_units(to + VEC_BYTES, lower_part(first), lower_part(second));
}

void amx_split_row(char *to, const char *from, size_t depth)
{
    for (; depth >= SPLIT_STEP; depth -= SPLIT_STEP, from += 2 * VEC_BYTES, to += 2 * VEC_BYTES)
        store_step(to, vec_load(from), vec_load(from + VEC_BYTES));
    const uint32_t rest = (1U << depth) - 1;
    if (rest)
        store_step(to, _mm512_maskz_loadu_ps((__mmask16)rest, from),
                   _mm512_maskz_loadu_ps((__mmask16)(rest >> HALF_STEP), from + VEC_BYTES));
}

/* The gap after the depth holds zeros already. */
void amx_split_columns(const gemm_plan *plan, const void *columns, size_t stride, char *to,
                       size_t step)
{
    const size_t depth = plan->segments * plan->units;
    plan->convert->pack_columns(columns, stride, VEC_LANES, depth, to, step, false);
    for (size_t start = 0; start < depth; start += SPLIT_STEP)
        for (size_t unit = start; unit < start + HALF_STEP; unit++) {
            char *upper = to + unit * step, *lower = upper + HALF_STEP * step;
            const vec first = vec_load(upper), second = vec_load(lower);
            store_units(upper, (uvec)first, (uvec)second);
            store_units(lower, lower_weight(first), lower_weight(second));
        }
}
