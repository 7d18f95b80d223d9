/* Dynamic range: float32 activations meet integer weights, and are quantised to 8 bits on each run.
 *
 * Each span of the input gets a dynamic_quant from its least and greatest values. The sum of
 * (dynamic_round(x) - zero_point) * w is exact, with padding as 0, and dynamic_result scales it
 * back. The rules are TensorFlow Lite's, which its converter's accuracy figures assume. */
#ifndef COMMON_DYNAMIC_RANGE_H
#define COMMON_DYNAMIC_RANGE_H

#include <math.h>
#include <plait/node.h>

/* Whether `x` is quantised on the fly to meet `w`. The core has dequantised weights that have a
 * zero point, unless they are blockwise, and uint8 weights that remain hold int8 bits. GGML's
 * weights are multiplied as the floats that they stand for. */
bool dynamic_range_applies(const plait_tensor *x, const plait_tensor *w);

/* For a convolution, the span is one whole image of the batch. For FULLY_CONNECTED and BATCH_MATMUL
 * it is one row of the product's left side, and for recurrent operators one vector. */
bool dynamic_range_is_asymmetric(const plait_node *node);

/* Against uint4 weights, which only a FULLY_CONNECTED has and always in blocks, the span is instead
 * each block of a row, with no zero point. That is ONNX's MatMulNBits. */
static inline bool dynamic_range_is_by_block(const plait_tensor *w)
{
    return w->dtype == PLAIT_U4;
}

typedef struct dynamic_quant {
    float scale, inverse;
    int32_t zero_point;
    int32_t lowest; /* -127 if symmetric, else -128. The highest is 127. */
} dynamic_quant;

/* `min` and `max` are taken over the span and 0, passing over NaN. */
dynamic_quant dynamic_quant_of(float min, float max, bool asymmetric);

/* Ties round away from zero. NaN gives the lower bound. */
static inline int32_t dynamic_round(float x, dynamic_quant quant)
{
    const float scaled = x * quant.inverse + (float)quant.zero_point;
    return (int32_t)roundf(fminf(fmaxf(scaled, (float)quant.lowest), INT8_MAX));
}

/* Blockwise weights are scaled within the sum, block by block, and `weight_scale` is 1. */
static inline float dynamic_result(float sum, dynamic_quant quant, float weight_scale, float bias)
{
    return sum * (quant.scale * weight_scale) + bias;
}

#endif
