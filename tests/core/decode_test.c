/* Stored constants become the right floats, from any starting element. */
#include "support/graphs.h"
#include "support/suite.h"

#include "base/number.h"
#include "ir/tensor.h"

#include <math.h>

static const float scales[] = { 1, 10, 100 };
static const int32_t zeros[] = { 0, 1, 2 };

static const struct stored {
    const char *why;
    plait_dtype dtype;
    plait_quant quant;
    const void *data;
    float wanted[6];
} cases[] = {
    { "one scale",
      PLAIT_U8,
      { 1, scales + 1, zeros + 1, 0, 0 },
      (const uint8_t[]){ 0, 1, 2, 3, 4, 255 },
      { -10, 0, 10, 20, 30, 2540 } },
    { "first axis",
      PLAIT_I8,
      { 2, scales, zeros, 0, 0 },
      (const int8_t[]){ -1, 0, 1, -1, 0, 1 },
      { -1, 0, 1, -20, -10, 0 } },
    { "last axis",
      PLAIT_I16,
      { 3, scales, zeros, 1, 0 },
      (const int16_t[]){ 300, 3, 3, 4, 4, 4 },
      { 300, 20, 100, 4, 30, 200 } },
    { "signed nibbles in blocks",
      PLAIT_I4,
      { 3, scales, zeros, 0, 2 },
      (const uint8_t[]){ 0x78, 0x2f, 0x32 },
      { -8, 7, -20, 10, 0, 100 } },
    { "signed pairs of bits",
      PLAIT_I2,
      { 1, scales, zeros, 0, 0 },
      (const uint8_t[]){ 0xe4, 0x07 },
      { 0, 1, -2, -1, -1, 1 } },
    { "bfloat16",
      PLAIT_BF16,
      { 0 },
      (const uint16_t[]){ 0, 0x3f80, 0xc000, 0x3f00, 0, 0x4040 },
      { 0, 1, -2, 0.5F, 0, 3 } },
};

START_TEST(every_stretch_decodes)
{
    const struct stored *row = &cases[_i];
    const plait_constant constant = { .data = row->data, .dtype = row->dtype, .quant = row->quant };
    for (size_t first = 0; first < 6; first++) {
        for (size_t count = 0; first + count <= 6; count++) {
            float got[7] = { 0 };
            tensor_decode(TENSOR(PLAIT_F32, SHAPE(2, 3), .constant = &constant), first, count, got);
            ck_assert_msg(memcmp(got, row->wanted + first, count * sizeof *got) == 0 &&
                              got[count] == 0,
                          "%s: %zu from %zu", row->why, count, first);
        }
    }
}
END_TEST

START_TEST(vector_halves_match_scalar_ones)
{
    static uint16_t halves[1 << 16];
    static float got[1 << 16];
    for (size_t i = 0; i < COUNT_OF(halves); i++)
        halves[i] = (uint16_t)i;
    const plait_constant constant = { .data = halves, .dtype = PLAIT_F16 };
    tensor_decode(TENSOR(PLAIT_F32, SHAPE(1 << 16), .constant = &constant), 1, COUNT_OF(got) - 1,
                  got + 1);
    size_t wrong = 0;
    for (size_t i = 1; i < COUNT_OF(halves); i++)
        wrong += isnan(float_from_half(halves[i])) ? !isnan(got[i])
                                                   : got[i] != float_from_half(halves[i]);
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("decode");
    ADD_TABLE_TEST(suite, every_stretch_decodes, cases);
    ADD_TEST(suite, vector_halves_match_scalar_ones);
    return suite;
}
