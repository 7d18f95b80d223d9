#include "support/node_case.h"

#define LN_3 1.0986123F
#define IDENTITY FLOATS(SHAPE(2, 2), 1, 0, 0, 1)
#define CACHE(...)                                                                       \
    {                                                                                    \
        TENSOR(PLAIT_F32, SHAPE(1, 3, 1, 2), .variable = true), DATA(float, __VA_ARGS__) \
    }

/* x is (1, 0), and a quarter turn makes q and k (0, 1). The cached key is at right angles to that,
 * so the scores are 0 and 1 / sqrt(2), which the mask turns into weights of 3/4 and 1/4. */
#define DECODING_STEP(position)                                                        \
    FLOATS(SHAPE(1, 1, 2), 1, 0), IDENTITY, IDENTITY, FLOATS(SHAPE(2, 2), 4, 0, 0, 0), \
        FLOATS(SHAPE(2, 2), 0, 1, 1, 0), FLOATS(SHAPE(1, 1, 2), 0, 0),                 \
        FLOATS(SHAPE(1, 1, 2), 1, 1), FLOATS(SHAPE(3), LN_3, -0.70710678F, 0),         \
        CACHE(5, 0, 9, 9, NAN, NAN), CACHE(0, 8, 9, 9, NAN, NAN),                      \
    {                                                                                  \
        TENSOR(PLAIT_I64, SHAPE(1)), DATA(int64_t, position)                           \
    }

/* clang-format off */
static const node_case cases[] = {
    { "scores are scaled, and heads stay apart", PLAIT_OP_SDPA, { .scale = LN_3 },
      .in = { FLOATS(SHAPE(2, 1, 1), 1, -1), FLOATS(SHAPE(2, 2, 1), 0, 1, 5, 6),
              FLOATS(SHAPE(2, 2, 2), 4, 0, 0, 4, 40, 0, 0, 40) },
      .out = { FLOATS(SHAPE(2, 1, 2), 1, 3, 30, 10) } },
    { "a causal mask is shared by the heads", PLAIT_OP_SDPA, { .scale = 1 },
      .in = { BLANK(PLAIT_F32, SHAPE(2, 2, 1)), BLANK(PLAIT_F32, SHAPE(2, 2, 1)),
              FLOATS(SHAPE(2, 2, 1), 2, 4, 20, 40), FLOATS(SHAPE(2, 2), 0, -INFINITY, 0, 0) },
      .out = { FLOATS(SHAPE(2, 2, 1), 2, 3, 20, 30) } },
    { "a mask with one value for each query changes nothing", PLAIT_OP_SDPA, { .scale = 1 },
      .in = { BLANK(PLAIT_F32, SHAPE(2, 1)), BLANK(PLAIT_F32, SHAPE(2, 1)),
              FLOATS(SHAPE(2, 1), 2, 4), FLOATS(SHAPE(2, 1), 7, -7) },
      .out = { FLOATS(SHAPE(2, 1), 3, 3) } },
    { "halves pair up, and each position has its own angle", PLAIT_OP_ROPE,
      .in = { FLOATS(SHAPE(1, 1, 2, 4), 1, 2, 3, 4, 1, 2, 3, 4),
              FLOATS(SHAPE(2, 4), 0, 0, 0, 0, 1, 1, 1, 1),
              FLOATS(SHAPE(2, 4), 1, 1, 1, 1, 0, 0, 0, 0) },
      .out = { FLOATS(SHAPE(1, 1, 2, 4), 1, 2, 3, 4, -3, -4, 1, 2) } },
    { "neighbours pair up", PLAIT_OP_ROPE, { .mode = 1 },
      .in = { FLOATS(SHAPE(1, 1, 1, 4), 1, 2, 3, 4), FLOATS(SHAPE(4), 1, 1, 1, 1),
              FLOATS(SHAPE(4), 0, 0, 0, 0) },
      .out = { FLOATS(SHAPE(1, 1, 1, 4), -2, 1, -4, 3) } },
    { "a step overwrites its own position and reads none after it", PLAIT_OP_ATTENTION,
      .in = { DECODING_STEP(1) }, .out = { FLOATS(SHAPE(1, 1, 2), 6, 1) } },

    { "a position past the cache", PLAIT_OP_ATTENTION,
      .in = { DECODING_STEP(3) }, .out = { BLANK(PLAIT_F32) }, .refusal = "outside a cache of 3" },
    { "a negative position", PLAIT_OP_ATTENTION,
      .in = { DECODING_STEP(-1) }, .out = { BLANK(PLAIT_F32) }, .refusal = "outside a cache of 3" },
    { "fewer values than keys", PLAIT_OP_SDPA,
      .in = { BLANK(PLAIT_F32, SHAPE(1, 2)), BLANK(PLAIT_F32, SHAPE(3, 2)),
              BLANK(PLAIT_F32, SHAPE(2, 2)) },
      .out = { BLANK(PLAIT_F32) }, .refusal = "the shape [3, 2]" },
    { "a value with no partner", PLAIT_OP_ROPE,
      .in = { BLANK(PLAIT_F32, SHAPE(3)), BLANK(PLAIT_F32, SHAPE(3)), BLANK(PLAIT_F32, SHAPE(3)) },
      .out = { BLANK(PLAIT_F32) }, .refusal = "even" },
    { "tables for more positions than there are", PLAIT_OP_ROPE,
      .in = { BLANK(PLAIT_F32, SHAPE(1, 2)), BLANK(PLAIT_F32, SHAPE(3, 2)),
              BLANK(PLAIT_F32, SHAPE(3, 2)) },
      .out = { BLANK(PLAIT_F32) }, .refusal = "larger than" },
};
/* clang-format on */

REFERENCE_SUITE("attention", cases)
