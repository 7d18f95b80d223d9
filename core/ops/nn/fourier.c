/* Fourier transforms. */
#include "ops/check.h"
#include "ops/nn/defs.h"

/* Of the last two axes, each cut or padded to a power of two. */
static plait_status infer_rfft2d(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0], *lengths = call->node->in[1];
    plait_tensor *y = call->out[0];
    PLAIT_TRY(check_type(x, DTYPE(PLAIT_F32), err));
    PLAIT_TRY(check_type(y, DTYPE(PLAIT_C64), err));
    PLAIT_TRY(check_rank(x, 2, PLAIT_MAX_RANK, err));
    PLAIT_TRY(check_indices(lengths, 2, err));
    PLAIT_TRY(shape_append_axes(y, x, 0, x->rank - 2, err));
    for (size_t i = 0; i < 2; i++) {
        const int64_t length = index_at(lengths, call->value[1], i);
        REQUIRE(length > 0 && !(length & (length - 1)), err,
                "the transform's length is %" PRId64 ", but must be a power of two", length);
        PLAIT_TRY(shape_append(y, i ? length / 2 + 1 : length, err));
    }
    return PLAIT_OK;
}

static plait_status infer_fft(const op_call *call, plait_error *err)
{
    const plait_tensor *x = call->node->in[0];
    plait_tensor *y = call->out[0];
    const bool inverse = call->node->attrs->reverse;
    PLAIT_TRY(check_type(inverse ? y : x, DTYPE(PLAIT_F32) | DTYPE(PLAIT_C64), err));
    PLAIT_TRY(check_type(inverse ? x : y, DTYPE(PLAIT_C64), err));
    PLAIT_TRY(check_rank(x, 1, PLAIT_MAX_RANK, err));
    PLAIT_TRY(check_sizes(call, 1, 1, 1, err));
    const int64_t length = value_at(call, 1, 0);
    shape_copy(y, x);
    return shape_resize(y, x->rank - 1, x->dtype == PLAIT_F32 ? length / 2 + 1 : length, err);
}

const op_def op_rfft2d = { OPERANDS(2, 1), .value_inputs = INPUT(1), .infer = infer_rfft2d };
const op_def op_fft = { OPERANDS(2, 1), .value_inputs = INPUT(1), .few_values = true,
                        .infer = infer_fft };
