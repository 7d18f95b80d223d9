/* Fourier transforms and their windows. A complex number is a last axis of two reals. */
#include "import/onnx/ops/families.h"

/* `x` ends with the axis to transform, and then one of 1 or 2 parts. So does the result. */
static value transformed(builder *b, value x, int64_t length, bool inverse, bool one_sided)
{
    const bool takes_reals = one_sided && !inverse && x->dim[x->rank - 1] == 1;
    value parts = cast(b, x, PLAIT_F32), y;
    if (takes_reals)
        y = picked(b, parts, -1, 0);
    else
        y = NODE_AS(b, BITCAST, NULL, TYPED(PLAIT_C64),
                    padded_axis(b, parts, -1, 0, 2 - x->dim[x->rank - 1], NULL));
    const bool gives_reals = one_sided && inverse;
    y = NODE_AS(b, FFT, ATTRS(.reverse = inverse), TYPED(gives_reals ? PLAIT_F32 : PLAIT_C64), y,
                int32s(b, SIZES(length)));
    y = gives_reals ? unsqueezed(b, y, 0, 1) : NODE_AS(b, BITCAST, NULL, TYPED(PLAIT_F32), y);
    return cast(b, one_sided && !inverse ? sliced(b, y, -2, 0, length / 2 + 1) : y, x->dtype);
}

static void expand_dft(builder *b)
{
    enum { FIRST_OPSET_WITH_AXIS_INPUT = 20 };
    value x = ranked_input(b, 0, 2, PLAIT_MAX_RANK), given_length = optional(b, 1),
          given_axis = optional(b, 2);
    const int32_t axis =
        given_axis
            ? checked_axis(b, integer_at(b, given_axis, 0), x->rank)
            : axis_attribute(b, b->node->opset < FIRST_OPSET_WITH_AXIS_INPUT ? 1 : -2, x->rank);
    const bool inverse = integer_attribute(b, "inverse", 0),
               one_sided = integer_attribute(b, "onesided", 0);
    const int64_t whole = inverse && one_sided ? 2 * ((int64_t)x->dim[axis] - 1) : x->dim[axis];
    give(b, 0,
         moved(b,
               transformed(b, moved(b, x, axis, -2),
                           given_length ? integer_at(b, given_length, 0) : whole, inverse,
                           one_sided),
               -2, axis));
}

static void expand_stft(builder *b)
{
    enum { SIGNAL, STEP, WINDOW, LENGTH };
    value signal = ranked_input(b, SIGNAL, 2, 3), window = optional(b, WINDOW);
    signal = unsqueezed(b, signal, 0, 3 - signal->rank);
    const int64_t step = integer_at(b, input(b, STEP), 0);
    const int64_t length = optional(b, LENGTH) ? integer_at(b, input(b, LENGTH), 0)
                           : window            ? (int64_t)plait_element_count(window)
                                               : signal->dim[1];
    NEED(b, step > 0 && length > 0 && length <= signal->dim[1],
         "its frames do not fit a signal of %d", signal->dim[1]);
    value sources = FORMULA(b, "frame, step, i: frame * step + i",
                            counting(b, PLAIT_I32, (signal->dim[1] - length) / step + 1, 1),
                            scalar(b, PLAIT_I32, (double)step), counting(b, PLAIT_I32, length, 0));
    value frames = gathered(b, signal, 1, sources);
    frames = window ? APPLY(b, MUL, frames, unsqueezed(b, window, 0, 1)) : frames;
    give(b, 0, transformed(b, frames, length, false, integer_attribute(b, "onesided", 1)));
}

static void expand_window(builder *b)
{
    const int64_t size = integer_at(b, input(b, 0), 0),
                  period = size - !integer_attribute(b, "periodic", 1);
    value angle = APPLY(b, MUL, counting(b, PLAIT_F64, size, 0),
                        scalar(b, PLAIT_F64, 2 * M_PI / (double)MAX(period, 1)));
    const bool has_exact_hamming = b->node->op->code && b->node->opset < 29;
    value y =
        FORMULA(b, has_exact_hamming ? "a: (25 - 21 * cos(a)) / 46" : b->node->op->formula, angle);
    give(b, 0, cast(b, y, type_attribute(b, "output_datatype", PLAIT_F32)));
}

const onnx_op onnx_signal_ops[] = {
    { "BlackmanWindow", expand_window, INPUT(0),
      .formula = "a: 0.42 - 0.5 * cos(a) + 0.08 * cos(2 * a)" },
    { "DFT", expand_dft, INPUT(1) | INPUT(2) },
    { "HammingWindow", expand_window, INPUT(0), .code = 1,
      .formula = "a: {alpha 0.54} - {beta 0.46} * cos(a)" },
    { "HannWindow", expand_window, INPUT(0), .formula = "a: 0.5 - 0.5 * cos(a)" },
    { "STFT", expand_stft, INPUT(1) | INPUT(3) },
    { NULL },
};
