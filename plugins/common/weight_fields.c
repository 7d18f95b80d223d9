#include "common/weight_fields.h"

#include "base/number.h"
#include "semantics/dtype.h"

enum { GGML_SCALE_BYTES = 2, GGML_BLOCK = 32, WORD_BITS = 32 };

/* A field is a stored value plus `raise`, which makes it unsigned. */
static const struct field_type {
    uint8_t bits, raise;
} field_types[PLAIT_DTYPE_COUNT] = {
    [PLAIT_I2] = { 4, 8 },     [PLAIT_I4] = { 4, 8 },   [PLAIT_U4] = { 4, 0 },
    [PLAIT_Q4_0] = { 4, 8 },   [PLAIT_I8] = { 8, 128 }, [PLAIT_U8] = { 8, 0 },
    [PLAIT_Q8_0] = { 8, 128 },
};

static bool is_ggml(const plait_tensor *w)
{
    return w->dtype == PLAIT_Q4_0 || w->dtype == PLAIT_Q8_0;
}

static const plait_quant *quant_of(const plait_tensor *w)
{
    return w->dtype == PLAIT_F32 ? &w->constant->quant : &w->quant;
}

size_t fields_group_depth(const plait_tensor *w)
{
    const plait_quant *quant = quant_of(w);
    return is_ggml(w) ? GGML_BLOCK : quant->count > 1 ? (size_t)quant->block : 0;
}

unsigned fields_bits(const plait_tensor *w)
{
    const plait_quant *quant = quant_of(w);
    const bool by_rows =
        fields_group_depth(w) || quant->count == 1 || (quant->count && !quant->axis);
    return w->rank == 2 && by_rows ? field_types[w->constant->dtype].bits : 0;
}

bool fields_have_zeros(const plait_tensor *w)
{
    const plait_quant *quant = quant_of(w);
    bool any = !field_types[w->constant->dtype].raise;
    for (size_t i = 0; i < quant->count && !any; i++)
        any = quant->zero_point[i];
    return any;
}

bool fields_scales_fit_bfloat16(const plait_tensor *w)
{
    if (is_ggml(w))
        return false;
    const plait_quant *quant = quant_of(w);
    uint32_t any_bits = 0;
    for (size_t i = 0; i < quant->count; i++)
        any_bits |= bits_of_float(quant->scale[i]);
    return !(any_bits & UINT16_MAX);
}

/* The field of weight `i`. Q4_0 has a block's second half in the high nibbles. */
static uint32_t field_at(const plait_constant *stored, size_t i)
{
    const uint8_t *data = stored->data;
    const size_t block = i / GGML_BLOCK, at = i % GGML_BLOCK;
    switch (stored->dtype) {
    case PLAIT_Q4_0:
        return data[block * (GGML_SCALE_BYTES + 16) + GGML_SCALE_BYTES + at % 16] >> at / 16 * 4 &
               15;
    case PLAIT_Q8_0:
        return data[block * (GGML_SCALE_BYTES + 32) + GGML_SCALE_BYTES + at] ^ 128U;
    case PLAIT_I2:
        return ((data[i / 4] >> i % 4 * 2 & 3U) ^ 2) + 6;
    case PLAIT_I4:
    case PLAIT_U4:
        return (data[i / 2] >> i % 2 * 4 & 15U) ^ field_types[stored->dtype].raise;
    default:
        return data[i] ^ field_types[stored->dtype].raise;
    }
}

/* Whether the fields from `first` on are the stored bytes from some byte on, but for `raises`. */
static bool lie_in_order(const plait_constant *stored, size_t first)
{
    return !dtype_is_ggml(stored->dtype) && stored->dtype != PLAIT_I2 &&
           first * field_types[stored->dtype].bits % 8 == 0;
}

/* The raise of each field of a word. */
static uint32_t raises(struct field_type type)
{
    return type.raise * (type.bits == 4 ? 0x11111111U : 0x01010101U);
}

uint32_t fields_word(const plait_constant *stored, size_t first, size_t count)
{
    const struct field_type type = field_types[stored->dtype];
    uint32_t word = 0;
    if (count * type.bits == WORD_BITS && lie_in_order(stored, first)) {
        memcpy(&word, (const char *)stored->data + first * type.bits / 8, sizeof word);
        return word ^ raises(type);
    }
    for (size_t i = 0; i < count; i++)
        word |= field_at(stored, first + i) << i * type.bits;
    return word;
}

void fields_words(const plait_constant *stored, size_t first, size_t count,
                  uint32_t words[FIELD_WORDS])
{
    const struct field_type type = field_types[stored->dtype];
    if (count * type.bits == FIELD_WORDS * WORD_BITS && lie_in_order(stored, first)) {
        memcpy(words, (const char *)stored->data + first * type.bits / 8,
               FIELD_WORDS * sizeof *words);
        for (size_t i = 0; i < FIELD_WORDS; i++)
            words[i] ^= raises(type);
        return;
    }
    const size_t per_word = WORD_BITS / type.bits;
    for (size_t i = 0, at = 0; i < FIELD_WORDS; i++, at += per_word)
        words[i] = at < count ? fields_word(stored, first + at, MIN(per_word, count - at)) : 0;
}

field_scale fields_scale(const plait_tensor *w, size_t index)
{
    const float raise = field_types[w->constant->dtype].raise;
    if (is_ggml(w)) {
        uint16_t half;
        memcpy(&half,
               (const char *)w->constant->data + plait_dtype_bytes(w->dtype, index * GGML_BLOCK),
               sizeof half);
        return (field_scale){ float_from_half(half), raise };
    }
    const plait_quant *quant = quant_of(w);
    const size_t entry = quant->count > 1 ? index : 0;
    return (field_scale){ quant->scale[entry], raise + (float)quant->zero_point[entry] };
}
