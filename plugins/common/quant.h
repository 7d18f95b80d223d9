/* The integer rules that every backend follows, so that all give the same bits.
 *
 * Sums are exact. Each result is then one float32 product, rounded to the nearest integer with
 * ties to even, moved by the zero point and clamped. The functions here compute the factors, and
 * quant_round is the definition that vector and GPU code must match. */
#ifndef COMMON_QUANT_H
#define COMMON_QUANT_H

#include <math.h>
#include <plait/node.h>

typedef struct float_range {
    float min, max;
} float_range;

/* How a result is stored: its zero point, and the bounds set by its type and activation. */
typedef struct quant_output {
    int32_t zero_point, min, max;
} quant_output;

/* Whether it is an 8- or 16-bit integer tensor with a scale. */
bool quant_is(const plait_tensor *tensor);

/* The entry for `channel`, or the only one. A tensor without scales has scale 1 and zero 0. */
float quant_scale(const plait_tensor *tensor, size_t channel);
int32_t quant_zero(const plait_tensor *tensor, size_t channel);

/* The clamp of a fused ReLU. For any other activation it is unbounded. */
float_range activation_range(plait_activation activation);
bool activation_is_clamp(plait_activation activation);

quant_output quant_output_of(const plait_tensor *y, plait_activation activation);

/* NaN gives the lower bound. */
static inline int32_t quant_round(float scaled, quant_output y)
{
    const float low = (float)(y.min - y.zero_point), high = (float)(y.max - y.zero_point);
    return (int32_t)nearbyintf(fminf(fmaxf(scaled, low), high)) + y.zero_point;
}

/* Convolutions, matrix products and MUL: quant_round((float)sum * factor), where the sum is of
 * (x - its zero) * (w - its zero), plus the bias. */
float quant_product_factor(const plait_tensor *x, const plait_tensor *w, size_t channel,
                           const plait_tensor *y);

/* Means and average pools over `count` values; with a count of 1, sums, requantisation and the
 * ReLUs: quant_round((float)sum * factor), where the sum is of (x - its zero). */
float quant_mean_factor(const plait_tensor *x, const plait_tensor *y, size_t count);

/* ADD and SUB: quant_round(fmaf(a, a_factor, fmaf(b, b_factor, offset))) on the stored values. */
typedef struct quant_sum {
    float a_factor, b_factor, offset;
} quant_sum;
quant_sum quant_sum_of(const plait_node *node);

/* QUANTIZE from float32 is quant_round(x * quant_inverse_scale(y)), and DEQUANTIZE is
 * (float)(x - zero) * scale. */
float quant_inverse_scale(const plait_tensor *y, size_t channel);

/* An 8-bit SOFTMAX. With e = table[row maximum - x] and the exact sum of a row's e, the result is
 * quant_round((float)e * (quant_inverse_scale(y) / (float)sum)). */
void quant_softmax_table(const plait_node *node, uint32_t table[256]);

#endif
