/* The kernels' side of common/quant.h, and activations. */
#ifndef ACL_CL_NUMERIC_H
#define ACL_CL_NUMERIC_H

#include "acl_cl/arithmetic/rounding.h"
#include "acl_cl/writer/sampler.h"
#include "common/quant.h"

bool is_8_bit(const plait_tensor *tensor);
/* An 8-bit tensor with one scale. */
bool is_quantised_8(const plait_tensor *tensor);
/* Why a node's first input and result are not both float32 or both 8-bit quantised, or NULL. */
const char *unless_float_or_8_bit(const plait_node *node);

/* Any fused activation of a float or a plain integer. NaN stays NaN. */
kw_value activate(kw_writer *kw, kw_value x, plait_activation activation);
kw_value clamp_to(kw_writer *kw, kw_value x, float_range range);

/* quant_round */
kw_value round_quantised(kw_writer *kw, kw_value scaled, quant_output stored);
/* quant_round((float)sum * factor) */
kw_value requantise(kw_writer *kw, kw_value sum, kw_value factor, quant_output stored);

/* The same with quant_mean_factor, for a sum of `count` values of x less their zero point. */
kw_value rescale(kw_writer *kw, const plait_tensor *x, const plait_tensor *y, kw_value sum,
                 size_t count, plait_activation activation);

/* How a tensor stores the real number 0. */
kw_value stored_zero(kw_writer *kw, const plait_tensor *tensor);
/* A stored value less its tensor's one zero point. Floats pass through. */
kw_value less_zero_point(kw_writer *kw, const plait_tensor *tensor, kw_value stored);
/* DEQUANTIZE and QUANTIZE for a tensor with one scale. Floats pass through. */
kw_value real_value(kw_writer *kw, const plait_tensor *tensor, kw_value stored);
kw_value stored_value(kw_writer *kw, const plait_tensor *tensor, kw_value real,
                      plait_activation activation);

/* DEQUANTIZE of the elements at `at`, for a tensor that may have a scale for each channel. */
kw_value dequantised(kw_writer *kw, const plait_tensor *tensor, kw_index at, kw_value stored);

#define LOGISTIC "1 / (1 + exp(-$0))"

/* An integer that sorts as `x` does, with NaN highest and the two zeros equal. */
kw_value sort_key(kw_writer *kw, kw_value x);

/* Formulas of two floats that give NaN if either is. */
#define MAX_KEEPING_NAN "(isnan($0) | ($0 > $1)) ? $0 : $1"
#define MIN_KEEPING_NAN "(isnan($0) | ($0 < $1)) ? $0 : $1"
/* Signed overflow is undefined in OpenCL C too, so these wrap through unsigned integers. */
#define WRAPPING(operator) "as_$T(as_u$T($0) " operator" as_u$T($1))"

/* The scale or the zero point of each lane's channel. */
kw_value channel_scale(kw_writer *kw, const plait_tensor *tensor, kw_index channel, int lanes);
kw_value channel_zero(kw_writer *kw, const plait_tensor *tensor, kw_index channel, int lanes);

#endif
