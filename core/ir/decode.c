/* From a constant's stored form to float32. This is on every model's load path. */
#include "ir/tensor.h"

#include "base/number.h"
#include "ir/view.h"

#if defined(__x86_64__)
#include <immintrin.h>

/* Returns how many it converted. */
__attribute__((target("f16c"))) static size_t convert_halves(const uint16_t *from, size_t count,
                                                             float *to)
{
    size_t done = 0;
    for (; done + 8 <= count; done += 8)
        _mm256_storeu_ps(to + done, _mm256_cvtph_ps(_mm_loadu_si128((const void *)(from + done))));
    return done;
}
#define CAN_CONVERT_HALVES __builtin_cpu_supports("avx2")

#elif defined(__aarch64__)
#include <arm_neon.h>

static size_t convert_halves(const uint16_t *from, size_t count, float *to)
{
    size_t done = 0;
    for (; done + 4 <= count; done += 4)
        vst1q_f32(to + done, vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from + done))));
    return done;
}
#define CAN_CONVERT_HALVES true
#endif

/* Elements [first, first + count), which share a scale and a zero point. */
typedef struct stretch {
    const void *data;
    size_t first, count;
    float scale;
    int32_t zero_point;
} stretch;

static void decode_f16(stretch s, float *restrict to)
{
    const uint16_t *from = (const uint16_t *)s.data + s.first;
    size_t done = 0;
#ifdef CAN_CONVERT_HALVES
    if (CAN_CONVERT_HALVES)
        done = convert_halves(from, s.count, to);
#endif
    for (; done < s.count; done++)
        to[done] = float_from_half(from[done]);
}

static void decode_bf16(stretch s, float *restrict to)
{
    const uint16_t *from = (const uint16_t *)s.data + s.first;
    for (size_t i = 0; i < s.count; i++)
        to[i] = float_from_bits((uint32_t)from[i] << 16);
}

/* The inner loop has a fixed length so that compilers vectorise it at -O2. */
#define DECODE_INTEGERS(name, type)                                        \
    static void name(stretch s, float *restrict to)                        \
    {                                                                      \
        const type *from = (const type *)s.data + s.first;                 \
        size_t i = 0;                                                      \
        for (; i + 16 <= s.count; i += 16)                                 \
            for (size_t j = 0; j < 16; j++)                                \
                to[i + j] = s.scale * (float)(from[i + j] - s.zero_point); \
        for (; i < s.count; i++)                                           \
            to[i] = s.scale * (float)(from[i] - s.zero_point);             \
    }
DECODE_INTEGERS(decode_i8, int8_t)
DECODE_INTEGERS(decode_u8, uint8_t)
DECODE_INTEGERS(decode_i16, int16_t)

static inline void decode_packed(stretch s, unsigned bits, int32_t sign_bit, float *restrict to)
{
    const uint8_t *from = s.data;
    for (size_t i = 0; i < s.count; i++) {
        const size_t bit = (s.first + i) * bits;
        const int32_t field = from[bit / 8] >> bit % 8 & ((1 << bits) - 1);
        to[i] = s.scale * (float)((field ^ sign_bit) - sign_bit - s.zero_point);
    }
}

static void decode_i4(stretch s, float *restrict to)
{
    decode_packed(s, 4, 8, to);
}

static void decode_u4(stretch s, float *restrict to)
{
    decode_packed(s, 4, 0, to);
}

static void decode_i2(stretch s, float *restrict to)
{
    decode_packed(s, 2, 2, to);
}

/* A block is a float16 scale and then 32 values. Q4_0 has the first half of them in the low nibbles
 * and the second in the high ones, each raised by 8. */
static inline void decode_ggml(stretch s, plait_dtype dtype, float *restrict to)
{
    for (size_t i = s.first; i < s.first + s.count; i++) {
        const size_t at = i % 32;
        const uint8_t *block = (const uint8_t *)s.data + plait_dtype_bytes(dtype, i - at),
                      *values = block + 2;
        const int value =
            dtype == PLAIT_Q8_0 ? (int8_t)values[at] : (values[at % 16] >> at / 16 * 4 & 15) - 8;
        *to++ = float_from_half((uint16_t)(block[0] | block[1] << 8)) * (float)value;
    }
}

static void decode_q4_0(stretch s, float *restrict to)
{
    decode_ggml(s, PLAIT_Q4_0, to);
}

static void decode_q8_0(stretch s, float *restrict to)
{
    decode_ggml(s, PLAIT_Q8_0, to);
}

static const struct decoder {
    void (*decode)(stretch s, float *restrict to);
    bool scaled;
} decoders[PLAIT_DTYPE_COUNT] = {
    [PLAIT_F16] = { decode_f16, false },   [PLAIT_BF16] = { decode_bf16, false },
    [PLAIT_I8] = { decode_i8, true },      [PLAIT_U8] = { decode_u8, true },
    [PLAIT_I16] = { decode_i16, true },    [PLAIT_I4] = { decode_i4, true },
    [PLAIT_U4] = { decode_u4, true },      [PLAIT_I2] = { decode_i2, true },
    [PLAIT_Q4_0] = { decode_q4_0, false }, [PLAIT_Q8_0] = { decode_q8_0, false },
};

bool tensor_can_dequantize(const plait_tensor *tensor)
{
    const struct decoder *decoder = &decoders[tensor->dtype];
    return decoder->decode && (!decoder->scaled || tensor->quant.count);
}

/* How many elements in a row share a scale. */
static size_t scale_period(const plait_tensor *tensor, const plait_quant *quant)
{
    if (quant->count == 1)
        return plait_element_count(tensor);
    if (quant->block)
        return (size_t)quant->block;
    size_t period = 1;
    for (int32_t i = quant->axis + 1; i < tensor->rank; i++)
        period *= (size_t)tensor->dim[i];
    return period;
}

static void decode_scaled(const plait_tensor *tensor, size_t first, size_t count, float *to)
{
    const plait_constant *stored = tensor->constant;
    const plait_quant *quant = &stored->quant;
    const size_t period = scale_period(tensor, quant), end = first + count;
    size_t entry = first / period % quant->count, left = period - first % period;
    for (size_t at = first; at < end; at += left, left = period) {
        decoders[stored->dtype].decode((stretch){ stored->data, at, MIN(left, end - at),
                                                  quant->scale[entry], quant->zero_point[entry] },
                                       to + (at - first));
        entry = entry + 1 < quant->count ? entry + 1 : 0;
    }
}

static void decode_view(const plait_constant *stored, size_t first, size_t count, float *to)
{
    const plait_view *view = stored->view;
    if (view->dtype == PLAIT_F32) {
        view_gather(view, stored->data, first, count, to);
        return;
    }
    uint16_t halves[256];
    for (size_t done = 0; done < count; done += COUNT_OF(halves)) {
        const size_t piece = MIN(count - done, COUNT_OF(halves));
        view_gather(view, stored->data, first + done, piece, halves);
        decoders[view->dtype].decode((stretch){ halves, 0, piece, 1, 0 }, to + done);
    }
}

void tensor_decode(const plait_tensor *tensor, size_t first, size_t count, void *to)
{
    const plait_constant *stored = tensor->constant;
    if (!count)
        return;
    if (stored->dtype == tensor->dtype)
        memcpy(to, (const char *)stored->data + plait_dtype_bytes(stored->dtype, first),
               plait_dtype_bytes(stored->dtype, count));
    else if (stored->dtype == STORED_AS_VIEW)
        decode_view(stored, first, count, to);
    else if (decoders[stored->dtype].scaled)
        decode_scaled(tensor, first, count, to);
    else
        decoders[stored->dtype].decode((stretch){ stored->data, first, count, 1, 0 }, to);
}
