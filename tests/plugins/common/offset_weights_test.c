/* Zero points where they are rare, as on weights that meet floats, on the reference and the CPU. */
#include "support/node_case.h"

#define BY_CHANNEL(axis) \
    .quant = { 2, (const float[]){ 1, 0.5F }, (const int32_t[]){ 0, 200 }, axis, 0 }
/* The real values are 3 and 130 in channel 0, and -50 and 2 in channel 1. */
#define ROWS(...) UINT8S(SHAPE(__VA_ARGS__), BY_CHANNEL(0), 3, 130, 100, 204)
#define COLUMNS(axis, ...) UINT8S(SHAPE(__VA_ARGS__), BY_CHANNEL(axis), 3, 100, 130, 204)
#define NO_BIAS FLOATS(SHAPE(2), 0, 0)
#define STATE(...) BLANK(PLAIT_F32, SHAPE(__VA_ARGS__), .variable = true)

/* clang-format off */
static const node_case cases[] = {
    { "a dense layer", PLAIT_OP_FULLY_CONNECTED,
      .in = { FLOATS(SHAPE(1, 2), 10, 1), ROWS(2, 2) }, .out = { FLOATS(SHAPE(1, 2), 160, -498) } },
    { "one scale", PLAIT_OP_FULLY_CONNECTED,
      .in = { FLOATS(SHAPE(1, 2), 10, 1), UINT8S(SHAPE(1, 2), QUANT(2, 128), 255, 0) },
      .out = { FLOATS(SHAPE(1, 1), 2284) } },
    { "signed weights", PLAIT_OP_FULLY_CONNECTED,
      .in = { FLOATS(SHAPE(1, 2), 10, 1), INT8S(SHAPE(1, 2), QUANT(1, -100), 100, -99) },
      .out = { FLOATS(SHAPE(1, 1), 2001) } },
    { "int16 weights", PLAIT_OP_FULLY_CONNECTED,
      .in = { FLOATS(SHAPE(1, 2), 10, 1), INT16S(SHAPE(1, 2), QUANT(2, 0), 1000, -3) },
      .out = { FLOATS(SHAPE(1, 1), 19994) } },
    { "uint4 weights", PLAIT_OP_FULLY_CONNECTED,
      .in = { FLOATS(SHAPE(1, 2), 10, 1),
              { TENSOR(PLAIT_U4, SHAPE(1, 2), QUANT(2, 0)), DATA(uint8_t, 0x3f) } },
      .out = { FLOATS(SHAPE(1, 1), 306) } },
    { "one zero point of 0 means int8 bits", PLAIT_OP_FULLY_CONNECTED,
      .in = { FLOATS(SHAPE(1, 2), 127, 1), UINT8S(SHAPE(1, 2), QUANT(1, 0), 255, 2) },
      .out = { FLOATS(SHAPE(1, 1), -125) } },
    { "weights that are fed", PLAIT_OP_FULLY_CONNECTED,
      .in = { FLOATS(SHAPE(1, 2), 10, 1), BLANK(PLAIT_U8, SHAPE(1, 2), QUANT(1, 3)) },
      .out = { FLOATS(SHAPE(1, 1), -33) } },
    { "a convolution", PLAIT_OP_CONV_2D,
      .in = { FLOATS(SHAPE(1, 1, 1, 2), 10, 1), ROWS(2, 1, 1, 2), NO_BIAS },
      .out = { FLOATS(SHAPE(1, 1, 1, 2), 160, -498) } },
    { "a depthwise one", PLAIT_OP_DEPTHWISE_CONV_2D, { .padding = PLAIT_PAD_VALID },
      .in = { FLOATS(SHAPE(1, 1, 2, 2), 10, 10, 1, 1), COLUMNS(3, 1, 1, 2, 2), NO_BIAS },
      .out = { FLOATS(SHAPE(1, 1, 1, 2), 160, -498) } },
    { "a batch product", PLAIT_OP_BATCH_MATMUL,
      .in = { FLOATS(SHAPE(1, 2), 10, 1), COLUMNS(1, 2, 2) },
      .out = { FLOATS(SHAPE(1, 2), 160, -498) } },
    { "a cell, one of whose matrices has a zero point of 0", PLAIT_OP_RNN,
      .in = { FLOATS(SHAPE(1, 2), 10, 1), ROWS(2, 2),
              UINT8S(SHAPE(2, 2), QUANT(1, 0), 200, 0, 0, 0), NO_BIAS, STATE(1, 2) },
      .out = { FLOATS(SHAPE(1, 2), 160 * 201, -498) }, .earlier_runs = 1 },
    { "a table whose first zero point is 0", PLAIT_OP_EMBEDDING_LOOKUP,
      .in = { INTS(SHAPE(2), 1, 0), ROWS(2, 2) },
      .out = { FLOATS(SHAPE(2, 2), -50, 2, 3, 130) } },
    { "an int16 product of bytes", PLAIT_OP_BATCH_MATMUL,
      .in = { INT8S(SHAPE(1, 2), QUANT(1, 0), 10, 1), INT8S(SHAPE(2, 1), QUANT(1, 0), 3, 4) },
      .out = { INT16S(SHAPE(1, 1), QUANT(1, 100), 134) } },
    { "a vector's worth of int16", PLAIT_OP_BATCH_MATMUL,
      .in = { INT16S(SHAPE(1, 16), QUANT(1, 5), 7, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 8),
              INT16S(SHAPE(16, 1), QUANT(1, 0), 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3) },
      .out = { INT16S(SHAPE(1, 1), QUANT(1, 0), 13) } },
};
/* clang-format on */

START_TEST(zero_points_are_subtracted)
{
    assert_node_case(&cases[_i], "backends=reference strict=true");
    assert_node_case(&cases[_i], "backends=cpu");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("offset_weights");
    ADD_TABLE_TEST(suite, zero_points_are_subtracted, cases);
    return suite;
}
