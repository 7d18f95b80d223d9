/* The kernels that compute on elements, one by one or along axes. */
#ifndef REFERENCE_MATH_KERNELS_H
#define REFERENCE_MATH_KERNELS_H

#include "common/view.h"
#include "reference/element.h"
#include "semantics/element.h"

/* Walks input `input` in step with the output that it is broadcast to. */
static inline view_cursor ref_broadcast_cursor(const ref_call *call, int input)
{
    const view stretched = view_stretched(call->node->in[input], call->node->out[0]);
    return view_cursor_of(&stretched);
}

/* How many of `count` sorted elements do not exceed `value`: all of them, if it is NaN. */
static inline size_t ref_upper_bound(plait_dtype dtype, const void *sorted, size_t count,
                                     double value)
{
    size_t low = 0;
    for (size_t half; count; count = half) {
        half = count / 2;
        low += (count - half) * !(value < element_number(dtype, sorted, low + half));
    }
    return low;
}

/* One block of Philox-4x32-10, for a key and the two halves of a counter. */
enum { PHILOX_WORDS = 4 };
void ref_philox(uint64_t key, uint64_t low, uint64_t high, uint32_t word[PHILOX_WORDS]);

/* Applies formula_quantised to each element. */
void ref_map_quantised(const ref_call *call);

/* unary.c */
extern const ref_kernel ref_unary, ref_logical_not, ref_fake_quant, ref_bucketize;
/* binary.c */
extern const ref_kernel ref_binary, ref_add_n;
/* compare.c */
extern const ref_kernel ref_compare, ref_select;
/* convert.c */
extern const ref_kernel ref_cast, ref_quantize, ref_dequantize, ref_complex_part;
/* reduce.c */
extern const ref_kernel ref_reduce, ref_reduce_window, ref_cumsum, ref_segment;
/* rank.c */
extern const ref_kernel ref_arg_extreme, ref_top_k;
/* random.c */
extern const ref_kernel ref_random_uniform, ref_random_normal, ref_multinomial;
/* random_bits.c */
extern const ref_kernel ref_random_bits;

#endif
