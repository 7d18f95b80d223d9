/* Operators whose results are as long as the data decides. Each marks a mask, whose marks WHERE
 * finds, so the graph is compiled again only for a new number of them. */
#include "import/onnx/ops/families.h"

/* The positions of the marks in a mask of one axis. */
static value marked(builder *b)
{
    return picked(b, extra_input(b, ONNX_MARKED), 1, 0);
}

static void expand_non_zero(builder *b)
{
    give(b, 0, swapped(b, extra_input(b, ONNX_MARKED), 0, 1));
}

static void mark_compress(builder *b)
{
    give(b, 0, flattened(b, input(b, 1)));
    give(b, 1, scalar(b, PLAIT_I32, 0));
}

static void expand_compress(builder *b)
{
    value x = attribute(b, "axis") ? input(b, 0) : flattened(b, input(b, 0));
    give(b, 0, gathered(b, x, axis_attribute(b, 0, x->rank), marked(b)));
}

/* The candidates are the elements' positions in rising order, and each new value is marked. */
static void mark_unique(builder *b)
{
    implemented(b, !attribute(b, "axis") || input(b, 0)->rank == 1, "an axis");
    value x = flattened(b, input(b, 0)), order = ranked_positions(b, x, x->dim[0], false),
          sorted = gathered(b, x, 0, order);
    const int64_t pairs = MAX(x->dim[0] - 1, 0);
    value changes = APPLY(b, NOT_EQUAL, sliced(b, sorted, 0, 0, pairs),
                          sliced(b, sorted, 0, x->dim[0] - pairs, pairs));
    give(b, 0, padded_axis(b, changes, 0, x->dim[0] - pairs, 0, scalar(b, PLAIT_BOOL, 1)));
    give(b, 1, cast(b, order, PLAIT_I64));
}

/* Zeros of int64, but for these elements. */
static value placed(builder *b, int64_t count, value positions, value elements)
{
    return scattered_flat(b, filled(b, SIZES(count), scalar(b, PLAIT_I64, 0)), positions, elements,
                          PLAIT_COMBINE_REPLACE);
}

static void expand_unique(builder *b)
{
    value x = flattened(b, input(b, 0)), order = extra_input(b, ONNX_CANDIDATES),
          starts = marked(b);
    const int64_t count = x->dim[0], kinds = starts->dim[0];
    value firsts = gathered(b, order, 0, starts);
    value ends =
        kinds ? padded_axis(b, starts, 0, -1, 1, scalar(b, PLAIT_I64, (double)count)) : starts;
    value counts = APPLY(b, SUB, ends, starts),
          marks = placed(b, count, starts, filled(b, SIZES(kinds), scalar(b, PLAIT_I64, 1)));
    value kind_of =
        placed(b, count, order,
               FORMULA(b, "n: n - 1", NODE(b, CUMSUM, NULL, marks, scalar(b, PLAIT_I32, 0))));
    if (!integer_attribute(b, "sorted", 1)) {
        value by_first = ranked_positions(b, firsts, kinds, false);
        firsts = gathered(b, firsts, 0, by_first);
        counts = gathered(b, counts, 0, by_first);
        kind_of =
            gathered(b, placed(b, kinds, by_first, counting(b, PLAIT_I64, kinds, 0)), 0, kind_of);
    }
    give(b, 0, gathered(b, x, 0, firsts));
    give(b, 1, firsts);
    give(b, 2, kind_of);
    give(b, 3, counts);
}

static value corners_of(builder *b, value boxes)
{
    if (!integer_attribute(b, "center_point_box", 0))
        return boxes;
    value centres = sliced(b, boxes, 2, 0, 2),
          halves = FORMULA(b, "size: size / 2", sliced(b, boxes, 2, 2, 2));
    return CONCATENATED(b, 2, APPLY(b, SUB, centres, halves), APPLY(b, ADD, centres, halves));
}

static float threshold(builder *b, int32_t i, float otherwise)
{
    return optional(b, i) ? (float)real_at(b, input(b, i), 0) : otherwise;
}

/* The candidates are [batch, classes, most]: each class's chosen boxes, of which the real ones are
 * marked. plait's operator drops a box whose overlap reaches the threshold, and the file's one
 * whose overlap passes it. */
static void mark_suppression(builder *b)
{
    enum { BOXES, SCORES, MOST, OVERLAP, LEAST_SCORE };
    value boxes = corners_of(b, ranked_input(b, BOXES, 3, 3)),
          scores = ranked_input(b, SCORES, 3, 3);
    const int64_t most =
        optional(b, MOST) ? CLAMP(integer_at(b, input(b, MOST), 0), 0, scores->dim[2]) : 0;
    const int32_t lists = (int32_t)elements_between(scores, 0, 2);
    const sizes shape = SIZES(scores->dim[0], scores->dim[1], most);
    if (!product_of(b, shape)) {
        give(b, 0, constant(b, PLAIT_BOOL, shape, &shape));
        give(b, 1, constant(b, PLAIT_I32, shape, &shape));
        return;
    }
    value overlap =
        scalar(b, PLAIT_F32, MIN(nextafterf(MAX(threshold(b, OVERLAP, 0), 1e-30F), 2), 1));
    value least_score = scalar(b, PLAIT_F32, threshold(b, LEAST_SCORE, -INFINITY)),
          limit = scalar(b, PLAIT_I32, (double)most);
    value *chosen = scratch(b, 2 * (size_t)lists, sizeof(value)), *counts = chosen + lists;
    for (int32_t i = 0; i < lists; i++) {
        const int32_t image = i / scores->dim[1];
        value out[] = { TYPED(PLAIT_I32), TYPED(PLAIT_I32) };
        add_results(b, PLAIT_OP_NON_MAX_SUPPRESSION_V4, NULL,
                    VALUES(picked(b, boxes, 0, image),
                           picked(b, picked(b, scores, 0, image), 0, i % scores->dim[1]), limit,
                           overlap, least_score),
                    out, 2);
        chosen[i] = out[0];
        counts[i] = unsqueezed(b, out[1], 1, 0);
    }
    value lengths = reshaped(b, concatenated(b, (values){ lists, counts }, 0),
                             SIZES(shape.at[0], shape.at[1], 1));
    give(b, 0, APPLY(b, LESS, counting(b, PLAIT_I32, most, 0), lengths));
    give(b, 1, reshaped(b, concatenated(b, (values){ lists, chosen }, 0), shape));
}

static void expand_suppression(builder *b)
{
    value places = extra_input(b, ONNX_MARKED),
          boxes = NODE(b, GATHER_ND, NULL, extra_input(b, ONNX_CANDIDATES), places);
    give(b, 0,
         CONCATENATED(b, 1, sliced(b, places, 1, 0, 2),
                      unsqueezed(b, cast(b, boxes, PLAIT_I64), 0, 1)));
}

static const onnx_op compress_marks = { "Compress", mark_compress };
static const onnx_op unique_marks = { "Unique", mark_unique };
static const onnx_op suppression_marks = { "NonMaxSuppression", mark_suppression,
                                           INPUT(2) | INPUT(3) | INPUT(4) };

const onnx_op onnx_select_ops[] = {
    { "Compress", expand_compress, .traits = ONNX_SELECTS, .marks = &compress_marks },
    { "NonMaxSuppression", expand_suppression, .traits = ONNX_SELECTS,
      .marks = &suppression_marks },
    { "NonZero", expand_non_zero, .traits = ONNX_SELECTS },
    { "Unique", expand_unique, .traits = ONNX_SELECTS, .marks = &unique_marks },
    { NULL },
};
