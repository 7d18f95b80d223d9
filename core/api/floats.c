/* Float input and output for quantised tensors. */
#include "api/objects.h"

#include "base/float_mode.h"
#include "ir/tensor.h"

/* As quant_round in plugins/common, so NaN gives the lowest value. Adding and taking away 1.5 *
 * 2^23 rounds to even. The inner loop has a fixed length so that compilers vectorise it at -O2. */
#define QUANTIZER(name, type, lowest, highest)                                             \
    static inline type name##_one(float scaled, int32_t zero)                              \
    {                                                                                      \
        const float low = (float)((lowest)-zero), high = (float)((highest)-zero);          \
        const float rounded = scaled + 0x1.8p23F - 0x1.8p23F;                              \
        const float raised = rounded > low ? rounded : low;                                \
        return (type)((int32_t)(raised < high ? raised : high) + zero);                    \
    }                                                                                      \
    static void name(const float *restrict from, size_t count, float factor, int32_t zero, \
                     void *restrict to)                                                    \
    {                                                                                      \
        size_t i = 0;                                                                      \
        for (; i + 16 <= count; i += 16)                                                   \
            for (size_t j = 0; j < 16; j++)                                                \
                ((type *)to)[i + j] = name##_one(from[i + j] * factor, zero);              \
        for (; i < count; i++)                                                             \
            ((type *)to)[i] = name##_one(from[i] * factor, zero);                          \
    }
QUANTIZER(quantize_i8, int8_t, INT8_MIN, INT8_MAX)
QUANTIZER(quantize_u8, uint8_t, 0, UINT8_MAX)
QUANTIZER(quantize_i16, int16_t, INT16_MIN, INT16_MAX)

typedef void quantizer(const float *from, size_t count, float factor, int32_t zero, void *to);

static quantizer *const quantizers[PLAIT_DTYPE_COUNT] = {
    [PLAIT_I8] = quantize_i8,
    [PLAIT_U8] = quantize_u8,
    [PLAIT_I16] = quantize_i16,
};

static plait_status check_convertible(const plait_tensor *tensor, plait_error *err)
{
    if (tensor->dtype == PLAIT_F32 || (quantizers[tensor->dtype] && tensor->quant.count == 1))
        return PLAIT_OK;
    return plait_fail(err, PLAIT_UNSUPPORTED,
                      "'%.200s' is %s with %zu scales, and only int8, uint8 and int16 with one "
                      "scale convert to and from float32",
                      tensor->name ? tensor->name : "", plait_dtype_name(tensor->dtype),
                      tensor->quant.count);
}

plait_status plait_quantize(const plait_tensor *tensor, const float *from, void *to,
                            plait_error *err)
{
    PLAIT_TRY(check_convertible(tensor, err));
    if (tensor->dtype == PLAIT_F32)
        return plait_dequantize(tensor, from, to, err);
    const float_mode callers = float_mode_enter();
    quantizers[tensor->dtype](from, plait_element_count(tensor), 1 / tensor->quant.scale[0],
                              tensor->quant.zero_point[0], to);
    float_mode_leave(callers);
    return PLAIT_OK;
}

plait_status plait_dequantize(const plait_tensor *tensor, const void *from, float *to,
                              plait_error *err)
{
    PLAIT_TRY(check_convertible(tensor, err));
    plait_tensor decoded = *tensor;
    decoded.dtype = PLAIT_F32;
    decoded.constant =
        &(plait_constant){ .data = from, .dtype = tensor->dtype, .quant = tensor->quant };
    const float_mode callers = float_mode_enter();
    tensor_decode(&decoded, 0, plait_element_count(tensor), to);
    float_mode_leave(callers);
    return PLAIT_OK;
}
