/* The operators that draw random numbers. */
#include "ops/math/defs.h"

static plait_status infer_random(const op_call *call, plait_error *err)
{
    PLAIT_TRY(check_type(call->out[0], DTYPE(PLAIT_F32), err));
    return shape_from_values(call->out[0], call, 0, err);
}

static plait_status infer_multinomial(const op_call *call, plait_error *err)
{
    const plait_tensor *logits = call->node->in[0];
    PLAIT_TRY(check_type(logits, DTYPE(PLAIT_F32), err));
    PLAIT_TRY(check_rank(logits, 2, 2, err));
    REQUIRE(logits->dim[1], err, "%s has no classes", describe(logits).text);
    PLAIT_TRY(check_indices(call->node->in[1], 1, err));
    PLAIT_TRY(check_type(call->out[0], TYPES_INDEX, err));
    PLAIT_TRY(shape_append(call->out[0], logits->dim[0], err));
    return shape_append(call->out[0], value_at(call, 1, 0), err);
}

static plait_status infer_random_bits(const op_call *call, plait_error *err)
{
    const plait_tensor *state = call->node->in[0];
    const int32_t algorithm = call->node->attrs->mode;
    REQUIRE(algorithm >= PLAIT_RNG_DEFAULT && algorithm <= PLAIT_RNG_THREEFRY, err,
            "its algorithm %d is unknown", algorithm);
    PLAIT_TRY(check_type(state, DTYPE(PLAIT_U64), err));
    if (algorithm == PLAIT_RNG_THREEFRY || plait_element_count(state) != 3)
        PLAIT_TRY(check_count(state, 2, err));
    PLAIT_TRY(check_same_type(call->out[0], state, err));
    PLAIT_TRY(check_type(call->out[1], TYPES_INDEX | DTYPE(PLAIT_U32) | DTYPE(PLAIT_U64), err));
    shape_copy(call->out[0], state);
    return shape_from_values(call->out[1], call, 1, err);
}

const op_def op_random = { OPERANDS(1, 1), .value_inputs = INPUT(0), .random = true,
                           .infer = infer_random };
const op_def op_multinomial = { OPERANDS(2, 1), .value_inputs = INPUT(1), .random = true,
                                .infer = infer_multinomial };
const op_def op_random_bits = { OPERANDS(2, 2), .value_inputs = INPUT(1),
                                .infer = infer_random_bits };
