#include "support/node_case.h"

#define LN_3 1.0986123F

/* clang-format off */
static const node_case cases[] = {
    { "large values do not overflow", PLAIT_OP_SOFTMAX, { .beta = LN_3 },
      .in = { FLOATS(SHAPE(3), 1000, 1001, -INFINITY) },
      .out = { FLOATS(SHAPE(3), 0.25F, 0.75F, 0) } },
    { "a negative beta favours the least", PLAIT_OP_SOFTMAX, { .beta = -1 },
      .in = { { TENSOR(PLAIT_I8, SHAPE(3), QUANT(LN_3, 0)), DATA(int8_t, -128, -127, 127) } },
      .out = { { TENSOR(PLAIT_I8, SHAPE(3), QUANT(1 / 256.0F, -128)),
                 DATA(int8_t, 64, -64, -128) } } },
    { "certainty saturates", PLAIT_OP_SOFTMAX, { .beta = 1 },
      .in = { { TENSOR(PLAIT_U8, SHAPE(1), QUANT(1, 0)), DATA(uint8_t, 9) } },
      .out = { { TENSOR(PLAIT_I16, SHAPE(1), QUANT(0x1p-16F, -32768)), DATA(int16_t, 32767) } } },
    { "empty rows", PLAIT_OP_SOFTMAX, { .beta = 1 },
      .in = { BLANK(PLAIT_F32, SHAPE(2, 0)) }, .out = { BLANK(PLAIT_F32, SHAPE(2, 0)) } },
    { "a logarithm stays finite where the probability does not", PLAIT_OP_LOG_SOFTMAX,
      .in = { FLOATS(SHAPE(4), 0, 0, 0, -2000) },
      .out = { FLOATS(SHAPE(4), -LN_3, -LN_3, -LN_3, -2000 - LN_3) } },
    { "a row of zeros stays so", PLAIT_OP_L2_NORMALIZATION,
      .in = { FLOATS(SHAPE(2, 2), 3, -4, 0, 0) }, .out = { FLOATS(SHAPE(2, 2), 0.6F, -0.8F, 0, 0) } },
    { "a scalar", PLAIT_OP_L2_NORMALIZATION,
      .in = { FLOATS(SCALAR, -3) }, .out = { FLOATS(SCALAR, -1) } },
    { "the window reaches equally far both ways", PLAIT_OP_LOCAL_RESPONSE_NORMALIZATION,
      { .radius = 1, .bias = 1, .alpha = 2, .beta = 1 },
      .in = { FLOATS(SHAPE(1, 1, 1, 4), 1, 2, 3, 4) },
      .out = { FLOATS(SHAPE(1, 1, 1, 4), 1 / 11.0F, 2 / 29.0F, 3 / 59.0F, 4 / 51.0F) } },
    { "the largest radius", PLAIT_OP_LOCAL_RESPONSE_NORMALIZATION,
      { .radius = INT32_MAX, .alpha = 1, .beta = 0.5F },
      .in = { FLOATS(SHAPE(1, 1, 1, 2), 3, 4) }, .out = { FLOATS(SHAPE(1, 1, 1, 2), 0.6F, 0.8F) } },
    { "a large mean costs no precision", PLAIT_OP_LAYER_NORM, { .epsilon = 3 },
      .in = { FLOATS(SHAPE(2), 1e6F, 1e6F + 2), FLOATS(SHAPE(2), 2, 4), FLOATS(SHAPE(1), 10) },
      .out = { FLOATS(SHAPE(2), 9, 12) } },
    { "the mean is not removed", PLAIT_OP_RMS_NORM, { .epsilon = 11 },
      .in = { FLOATS(SHAPE(2), 1, 7), FLOATS(SHAPE(2), 6, 12) },
      .out = { FLOATS(SHAPE(2), 1, 14) } },
    { "each channel of each image on its own", PLAIT_OP_INSTANCE_NORM,
      { .activation = PLAIT_ACT_RELU },
      .in = { FLOATS(SHAPE(2, 1, 2, 2), 0, 50, 2, 10, 9, 1, 5, 3), FLOATS(SHAPE(2), 1, 2),
              FLOATS(SHAPE(2), 0, 10) },
      .out = { FLOATS(SHAPE(2, 1, 2, 2), 0, 12, 1, 8, 1, 8, 0, 12) } },

    { "a beta that is NaN", PLAIT_OP_SOFTMAX, { .beta = NAN },
      .in = { BLANK(PLAIT_I8, SHAPE(2), QUANT(1, 0)) }, .out = { BLANK(PLAIT_I8, QUANT(1, 0)) },
      .refusal = "finite" },
    { "a negative radius", PLAIT_OP_LOCAL_RESPONSE_NORMALIZATION, { .radius = -1 },
      .in = { BLANK(PLAIT_F32, SHAPE(1, 1, 1, 2)) }, .out = { BLANK(PLAIT_F32) },
      .refusal = "radius" },
    { "a gamma for other channels", PLAIT_OP_RMS_NORM,
      .in = { BLANK(PLAIT_F32, SHAPE(4)), BLANK(PLAIT_F32, SHAPE(2)) },
      .out = { BLANK(PLAIT_F32) }, .refusal = "must have 4 elements" },
};
/* clang-format on */

REFERENCE_SUITE("normalisations", cases)
