/* With one cell and gates held at a half or three quarters, the results can be found by hand. */
#include "support/node_case.h"

#define LN_3 1.0986123F
#define ONE_BY_ONE(value) FLOATS(SHAPE(1, 1), value)
#define ONE(value) FLOATS(SHAPE(1), value)
#define STATE(...) BLANK(PLAIT_F32, SHAPE(__VA_ARGS__), .variable = true)

/* The candidate is x. The gates, in the order input, forget and output, are 1/2, 3/4 and 1/2. */
#define LSTM_WITHOUT_INPUT_GATE                                                            \
    [2] = ONE_BY_ONE(0), ONE_BY_ONE(1), ONE_BY_ONE(0), [6] = ONE_BY_ONE(0), ONE_BY_ONE(0), \
    ONE_BY_ONE(0), [13] = ONE(LN_3), ONE(0), ONE(0), [18] = STATE(1, 1), STATE(1, 1)
#define INPUT_GATE [1] = ONE_BY_ONE(0), [5] = ONE_BY_ONE(0), [12] = ONE(0)
#define RNN_PASS(recurrent) ONE_BY_ONE(1), ONE_BY_ONE(recurrent), ONE(0), STATE(1, 1)

/* clang-format off */
static const node_case cases[] = {
    { "the state lasts from run to run", PLAIT_OP_RNN,
      .in = { ONE_BY_ONE(1), RNN_PASS(10) }, .out = { ONE_BY_ONE(111) }, .earlier_runs = 2 },
    { "time first", PLAIT_OP_UNIDIRECTIONAL_SEQUENCE_RNN, { .time_major = true },
      .in = { FLOATS(SHAPE(2, 2, 1), 1, 2, 3, 4), ONE_BY_ONE(1), ONE_BY_ONE(10), ONE(0),
              STATE(2, 1) },
      .out = { FLOATS(SHAPE(2, 2, 1), 1, 2, 13, 24) } },
    { "both directions, merged", PLAIT_OP_BIDIRECTIONAL_SEQUENCE_RNN, { .merge_outputs = true },
      .in = { FLOATS(SHAPE(1, 2, 1), 1, 2), RNN_PASS(10), RNN_PASS(100) },
      .out = { FLOATS(SHAPE(1, 2, 2), 1, 201, 12, 2) } },
    { "an auxiliary input with no weights feeds the backward pass",
      PLAIT_OP_BIDIRECTIONAL_SEQUENCE_RNN,
      .in = { FLOATS(SHAPE(1, 2, 1), 1, 2), RNN_PASS(10), RNN_PASS(100),
              FLOATS(SHAPE(1, 2, 1), 3, 4) },
      .out = { FLOATS(SHAPE(1, 2, 1), 1, 12), FLOATS(SHAPE(1, 2, 1), 403, 4) } },
    { "the cell goes to 4, then 3 + 4", PLAIT_OP_UNIDIRECTIONAL_SEQUENCE_LSTM,
      .in = { FLOATS(SHAPE(1, 2, 1), 8, 8), INPUT_GATE, LSTM_WITHOUT_INPUT_GATE },
      .out = { FLOATS(SHAPE(1, 2, 1), 2, 3.5F) } },
    { "a coupled input gate is one less the forget gate", PLAIT_OP_LSTM,
      .in = { ONE_BY_ONE(8), LSTM_WITHOUT_INPUT_GATE }, .out = { ONE_BY_ONE(1) } },
    { "the cell is clipped before its projection", PLAIT_OP_LSTM,
      { .cell_clip = 3, .projection_clip = 20 },
      .in = { ONE_BY_ONE(8), INPUT_GATE, [2] = ONE_BY_ONE(0), ONE_BY_ONE(1), ONE_BY_ONE(0),
              [6] = ONE_BY_ONE(0), ONE_BY_ONE(0), ONE_BY_ONE(0), [13] = ONE(0), ONE(0), ONE(0),
              ONE_BY_ONE(10), ONE(1), STATE(1, 1), STATE(1, 1) },
      .out = { ONE_BY_ONE(16) } },
    { "the basic cell's gates come as input, candidate, forget, output", PLAIT_OP_LSTM, { .mode = 1 },
      .in = { ONE_BY_ONE(1), ONE_BY_ONE(2), FLOATS(SHAPE(4, 2), 0, 0, 0, 50, LN_3, 0, 0, 0),
              FLOATS(SHAPE(4), 0, 0, 0, 0), ONE_BY_ONE(40) },
      .out = { ONE_BY_ONE(0.5F), ONE_BY_ONE(30.5F), FLOATS(SHAPE(1, 2), 1, 2),
               FLOATS(SHAPE(1, 4), 0, 100, LN_3, 0) } },
    { "the update gate keeps 3/4 of the state, and the candidate is 1", PLAIT_OP_GRU,
      { .return_sequences = true },
      .in = { FLOATS(SHAPE(1, 2, 1), 1, 1), FLOATS(SHAPE(3, 1), LN_3, 0, 50),
              [3] = FLOATS(SHAPE(3, 1), 0, 0, 0), [5] = ONE_BY_ONE(17) },
      .out = { FLOATS(SHAPE(1, 2, 1), 13, 10) } },
    { "time comes first if the state says so, and reset scales the state's bias too", PLAIT_OP_GRU,
      .in = { FLOATS(SHAPE(2, 1, 1), 0, 0), FLOATS(SHAPE(3, 1), 0, 0, 0), FLOATS(SHAPE(3), 0, 0, -1),
              FLOATS(SHAPE(3, 1), 0, 0, 0), FLOATS(SHAPE(3), 0, 0, 2), ONE_BY_ONE(8) },
      .out = { FLOATS(SHAPE(1, 1, 1), 2) } },
    { "filters are summed by rank, oldest step first", PLAIT_OP_SVDF, { .svdf_rank = 2 },
      .in = { ONE_BY_ONE(1), FLOATS(SHAPE(2, 1), 1, 2), FLOATS(SHAPE(2, 3), 9, 10, 1, 9, 1000, 100),
              ONE(0.5F), STATE(1, 6) },
      .out = { ONE_BY_ONE(2211.5F) }, .earlier_runs = 1 },
    { "an integer memory saturates", PLAIT_OP_SVDF, { .svdf_rank = 1 },
      .in = { { TENSOR(PLAIT_I8, SHAPE(1, 1), QUANT(1, 0)), DATA(int8_t, 100) },
              { TENSOR(PLAIT_I8, SHAPE(1, 1), QUANT(1, 0)), DATA(int8_t, 100) },
              { TENSOR(PLAIT_I16, SHAPE(1, 1), QUANT(1, 0)), DATA(int16_t, 1) }, INTS(SHAPE(1), 4097),
              BLANK(PLAIT_I16, SHAPE(1, 1), QUANT(0.125F, 0), .variable = true) },
      .out = { { TENSOR(PLAIT_I8, SHAPE(1, 1), QUANT(512, 1)), DATA(int8_t, 10) } } },

    { "a state for another batch", PLAIT_OP_RNN,
      .in = { BLANK(PLAIT_F32, SHAPE(2, 1)), RNN_PASS(1) }, .out = { BLANK(PLAIT_F32) },
      .refusal = "a batch of 2" },
    { "weights for another width", PLAIT_OP_RNN,
      .in = { BLANK(PLAIT_F32, SHAPE(1, 3)), RNN_PASS(1) }, .out = { BLANK(PLAIT_F32) },
      .refusal = "the shape [1, 3]" },
    { "one output for two directions", PLAIT_OP_BIDIRECTIONAL_SEQUENCE_RNN,
      .in = { BLANK(PLAIT_F32, SHAPE(1, 1, 1)), RNN_PASS(1), RNN_PASS(1) },
      .out = { BLANK(PLAIT_F32) }, .refusal = "needs 2" },
    { "half an input gate", PLAIT_OP_LSTM,
      .in = { ONE_BY_ONE(8), ONE_BY_ONE(0), LSTM_WITHOUT_INPUT_GATE }, .out = { BLANK(PLAIT_F32) },
      .refusal = "input 5 must be given" },
    { "a full cell with a basic one's operands", PLAIT_OP_LSTM,
      .in = { ONE_BY_ONE(1), RNN_PASS(1) }, .out = { BLANK(PLAIT_F32) }, .refusal = "must be given" },
    { "integers with no scales inside", PLAIT_OP_LSTM,
      .in = { BLANK(PLAIT_I8, SHAPE(1, 1), QUANT(1, 0)), LSTM_WITHOUT_INPUT_GATE },
      .out = { BLANK(PLAIT_I8, QUANT(1, 0)) }, .refusal = "intermediates" },
    { "a rank of 0", PLAIT_OP_SVDF,
      .in = { ONE_BY_ONE(1), RNN_PASS(1) }, .out = { BLANK(PLAIT_F32) }, .refusal = "the rank, 0" },
};
/* clang-format on */

REFERENCE_SUITE("recurrent layers", cases)
