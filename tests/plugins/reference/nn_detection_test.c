#include "support/node_case.h"

/* The second box covers half of the first and has its corners swapped. The third lies apart. */
#define BOXES FLOATS(SHAPE(3, 4), 0, 0, 2, 2, 2, 1, 0, 0, 5, 5, 6, 6)
#define RULE(limit, overlap, floor) \
    INTS(SCALAR, limit), FLOATS(SCALAR, overlap), FLOATS(SCALAR, floor)

/* Two boxes that coincide, each best for another class, after a background that scores highest. */
#define DETECTOR                                                                               \
    .max_detections = 2, .detections_per_class = 2, .class_count = 2, .score_threshold = 0.5F, \
    .iou_threshold = 0.5F, .scale_y = 10, .scale_x = 5, .scale_h = 1, .scale_w = 1
#define TWINS                                                                                   \
    FLOATS(SHAPE(1, 2, 4), 5, 5, 0, 0, 5, 5, 0, 0),                                             \
        { TENSOR(PLAIT_U8, SHAPE(1, 2, 3), QUANT(0.25F, 1)), DATA(uint8_t, 9, 3, 1, 9, 2, 4) }, \
        FLOATS(SHAPE(2, 4), 0, 0, 2, 2, 0, 0, 2, 2)
#define FOUR_RESULTS BLANK(PLAIT_F32), BLANK(PLAIT_F32), BLANK(PLAIT_F32), BLANK(PLAIT_F32)

/* clang-format off */
static const node_case cases[] = {
    { "an overlap at the threshold suppresses, and spare room is 0", PLAIT_OP_NON_MAX_SUPPRESSION_V4,
      .in = { BOXES, FLOATS(SHAPE(3), 0.8F, 0.9F, 0.5F), RULE(3, 0.5F, 0) },
      .out = { INTS(SHAPE(3), 1, 2, 0), INTS(SCALAR, 2) } },
    { "a score at the threshold, or NaN, is passed over", PLAIT_OP_NON_MAX_SUPPRESSION_V4,
      .in = { BOXES, FLOATS(SHAPE(3), NAN, 0.5F, 0.6F), RULE(2, 0.9F, 0.5F) },
      .out = { INTS(SHAPE(2), 2, 0), INTS(SCALAR, 1) } },
    { "a soft overlap lowers the score by 1 / e and changes the order",
      PLAIT_OP_NON_MAX_SUPPRESSION_V5,
      .in = { BOXES, FLOATS(SHAPE(3), 2, 1, 0.5F), RULE(3, 1, 0), FLOATS(SCALAR, 0.125F) },
      .out = { INTS(SHAPE(3), 0, 2, 1), FLOATS(SHAPE(3), 2, 0.5F, 0.36787944F), INTS(SCALAR, 3) } },
    { "no boxes", PLAIT_OP_NON_MAX_SUPPRESSION_V4,
      .in = { BLANK(PLAIT_F32, SHAPE(0, 4)), BLANK(PLAIT_F32, SHAPE(0)), RULE(1, 0.5F, 0) },
      .out = { INTS(SHAPE(1), 0), INTS(SCALAR, 0) } },
    { "boxes of different classes suppress each other", PLAIT_OP_DETECTION_POSTPROCESS,
      { DETECTOR, .max_classes_per_detection = 1 }, .in = { TWINS },
      .out = { FLOATS(SHAPE(1, 2, 4), 0, 1, 2, 3, 0, 0, 0, 0), FLOATS(SHAPE(1, 2), 1, 0),
               FLOATS(SHAPE(1, 2), 0.75F, 0), FLOATS(SHAPE(1), 1) } },
    { "unless classes are kept apart; here a score at the threshold counts",
      PLAIT_OP_DETECTION_POSTPROCESS,
      { DETECTOR, .max_classes_per_detection = 1, .regular_nms = true }, .in = { TWINS },
      .out = { FLOATS(SHAPE(1, 2, 4), 0, 1, 2, 3, 0, 1, 2, 3), FLOATS(SHAPE(1, 2), 1, 0),
               FLOATS(SHAPE(1, 2), 0.75F, 0.5F), FLOATS(SHAPE(1), 2) } },

    { "a negative limit", PLAIT_OP_NON_MAX_SUPPRESSION_V4,
      .in = { BOXES, BLANK(PLAIT_F32, SHAPE(3)), RULE(-1, 0.5F, 0) },
      .out = { BLANK(PLAIT_I32), BLANK(PLAIT_I32) }, .refusal = "the size -1" },
    { "fewer scores than boxes", PLAIT_OP_NON_MAX_SUPPRESSION_V4,
      .in = { BOXES, BLANK(PLAIT_F32, SHAPE(2)), RULE(1, 0.5F, 0) },
      .out = { BLANK(PLAIT_I32), BLANK(PLAIT_I32) }, .refusal = "the shape [3]" },
    { "room past 32 bits", PLAIT_OP_DETECTION_POSTPROCESS,
      { DETECTOR, .max_classes_per_detection = INT32_MAX }, .in = { TWINS },
      .out = { FOUR_RESULTS }, .refusal = "would have the size" },
    { "more classes than scores", PLAIT_OP_DETECTION_POSTPROCESS,
      { .max_classes_per_detection = 1, .class_count = 4, .iou_threshold = 1 }, .in = { TWINS },
      .out = { FOUR_RESULTS }, .refusal = "must score 4 classes" },
};
/* clang-format on */

REFERENCE_SUITE("detection", cases)
