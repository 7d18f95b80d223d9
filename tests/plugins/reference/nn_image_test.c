#include "support/node_case.h"

#define IMAGE(height, width) SHAPE(1, height, width, 1)
#define WINDOW(height, width) \
    .filter_h = (height), .filter_w = (width), .stride_h = (height), .stride_w = (width)

/* clang-format off */
static const node_case cases[] = {
    { "padding is left out of the count", PLAIT_OP_AVERAGE_POOL_2D, { WINDOW(1, 2) },
      .in = { FLOATS(IMAGE(1, 3), 1, 2, 8) }, .out = { FLOATS(IMAGE(1, 2), 1.5F, 8) } },
    { "1.5 and 2.5 above the zero point round to even", PLAIT_OP_AVERAGE_POOL_2D, { WINDOW(1, 2) },
      .in = { { TENSOR(PLAIT_I8, IMAGE(1, 4), QUANT(1, 1)), DATA(int8_t, 2, 3, 3, 4) } },
      .out = { { TENSOR(PLAIT_I8, IMAGE(1, 2), QUANT(1, 1)), DATA(int8_t, 3, 3) } } },
    { "padding never wins a maximum", PLAIT_OP_MAX_POOL_2D, { WINDOW(2, 2) },
      .in = { FLOATS(IMAGE(1, 3), -3, -2, -9) }, .out = { FLOATS(IMAGE(1, 2), -2, -9) } },
    { "the largest window costs no more than the image", PLAIT_OP_MAX_POOL_2D,
      { WINDOW(INT32_MAX, INT32_MAX) },
      .in = { FLOATS(IMAGE(2, 2), 1, 4, 3, 2) }, .out = { FLOATS(IMAGE(1, 1), 4) } },
    { "the root of the mean square", PLAIT_OP_L2_POOL_2D, { WINDOW(1, 2) },
      .in = { FLOATS(IMAGE(1, 2), 1, -7) }, .out = { FLOATS(IMAGE(1, 1), 5) } },
    { "the index counts within the window, and the first of equals wins",
      PLAIT_OP_MAX_POOL_WITH_ARGMAX, { WINDOW(2, 2) },
      .in = { FLOATS(IMAGE(2, 4), 1, 2, 0, 7, 5, 3, 7, 7) },
      .out = { FLOATS(IMAGE(1, 2), 5, 7), FLOATS(IMAGE(1, 2), 2.1F, 1.1F) } },
    { "each value goes back where it was", PLAIT_OP_MAX_UNPOOL, { WINDOW(2, 2) },
      .in = { FLOATS(IMAGE(1, 2), 5, 7), FLOATS(IMAGE(1, 2), 2.1F, 1.1F) },
      .out = { FLOATS(IMAGE(2, 4), 0, 0, 0, 7, 5, 0, 0, 0) } },
    { "pixel centres", PLAIT_OP_RESIZE_BILINEAR, { .half_pixel_centers = true },
      .in = { FLOATS(IMAGE(1, 2), 0, 8), INTS(SHAPE(2), 1, 4) },
      .out = { FLOATS(IMAGE(1, 4), 0, 2, 6, 8) } },
    { "aligned corners in integers", PLAIT_OP_RESIZE_BILINEAR, { .align_corners = true },
      .in = { { TENSOR(PLAIT_U8, IMAGE(1, 2), QUANT(1, 9)), DATA(uint8_t, 0, 255) },
              INTS(SHAPE(2), 1, 3) },
      .out = { { TENSOR(PLAIT_U8, IMAGE(1, 3), QUANT(1, 9)), DATA(uint8_t, 0, 128, 255) } } },
    { "nearest values are copied exactly", PLAIT_OP_RESIZE_NEAREST_NEIGHBOR,
      .in = { INTS(IMAGE(1, 2), INT32_MAX, 1), INTS(SHAPE(2), 1, 3) },
      .out = { INTS(IMAGE(1, 3), INT32_MAX, INT32_MAX, 1) } },

    { "an empty window", PLAIT_OP_MAX_POOL_2D,
      .in = { BLANK(PLAIT_F32, IMAGE(2, 2)) }, .out = { BLANK(PLAIT_F32) },
      .refusal = "window's size is 0" },
    { "an index past the window", PLAIT_OP_MAX_UNPOOL, { WINDOW(2, 2) },
      .in = { FLOATS(IMAGE(1, 1), 5), FLOATS(IMAGE(1, 1), 4) }, .out = { BLANK(PLAIT_F32) },
      .refusal = "outside the 2 by 2 window" },
    { "an index that is NaN", PLAIT_OP_MAX_UNPOOL, { WINDOW(2, 2) },
      .in = { FLOATS(IMAGE(1, 1), 5), FLOATS(IMAGE(1, 1), NAN) }, .out = { BLANK(PLAIT_F32) },
      .refusal = "outside the 2 by 2 window" },
    { "nothing to sample", PLAIT_OP_RESIZE_BILINEAR,
      .in = { BLANK(PLAIT_F32, IMAGE(0, 2)), INTS(SHAPE(2), 1, 4) }, .out = { BLANK(PLAIT_F32) },
      .refusal = "must be positive" },
    { "a result past the limit", PLAIT_OP_RESIZE_NEAREST_NEIGHBOR,
      .in = { BLANK(PLAIT_F32, IMAGE(1, 1)), INTS(SHAPE(2), 1 << 16, 1 << 16) },
      .out = { BLANK(PLAIT_F32) }, .refusal = "2^31" },
};
/* clang-format on */

REFERENCE_SUITE("pools and resizes", cases)
