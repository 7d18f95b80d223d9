/* GridSample, and AffineGrid, which makes its grids. */
#include "import/onnx/ops/layer.h"

enum { MAX_TAPS = 4, MAX_SAMPLED_AXES = 3 };
typedef enum border { ZEROS, BORDER, REFLECTION } border;

/* Along one axis: the elements around each place, as offsets in the image, and their weights. */
typedef struct taps {
    int32_t count;
    value offset[MAX_TAPS], weight[MAX_TAPS];
} taps;

static value brought_inside(builder *b, value at, int64_t size, border rule, bool aligned)
{
    value low = scalar(b, at->dtype, aligned ? 0 : -0.5),
          span = scalar(b, at->dtype, (double)MAX(size - aligned, 1));
    if (rule == REFLECTION)
        at = FORMULA(b, "at, low, span: low + span - abs(mod(at - low, 2 * span) - span)", at, low,
                     span);
    return FORMULA(b, "at, last: min(max(at, 0), last)", at,
                   scalar(b, at->dtype, (double)size - 1));
}

static taps taps_along(builder *b, value coordinate, int64_t size, int64_t stride)
{
    static const struct {
        int32_t count, first;
        const char *weight;
    } kernels[] = {
        { 2, 0, "d: 1 - d" },
        { 2, 0, "d: 1 - d" },
        { 1, 0, "d: d * 0 + 1" },
        { 4, -1,
          "d: where(d <= 1, (1.25 * d - 2.25) * d * d + 1, 3 - ((d - 5) * d + 8) * d * 0.75)" },
        { 4, -1,
          "d: where(d <= 1, (1.25 * d - 2.25) * d * d + 1, 3 - ((d - 5) * d + 8) * d * 0.75)" },
    };
    const int32_t mode = choice_attribute(b, "mode", "linear bilinear nearest cubic bicubic");
    const border rule = (border)choice_attribute(b, "padding_mode", "zeros border reflection");
    const bool aligned = integer_attribute(b, "align_corners", 0);
    value n = scalar(b, coordinate->dtype, (double)size);
    value place = FORMULA(
        b, aligned ? "g, n: (g + 1) / 2 * (n - 1)" : "g, n: ((g + 1) * n - 1) / 2", coordinate, n);
    taps made = { kernels[mode].count };
    value first = applied(b, made.count == 1 ? PLAIT_OP_ROUND : PLAIT_OP_FLOOR, VALUES(place));
    for (int32_t i = 0; i < made.count; i++) {
        value at = APPLY(b, ADD, first, scalar(b, first->dtype, kernels[mode].first + i));
        made.weight[i] =
            FORMULA(b, kernels[mode].weight, FORMULA(b, "at, place: abs(at - place)", at, place));
        if (rule == ZEROS)
            made.weight[i] =
                FORMULA(b, "w, at, n: where(at >= 0 & at < n, w, 0)", made.weight[i], at, n);
        made.offset[i] =
            APPLY(b, MUL, cast(b, brought_inside(b, at, size, rule, aligned), PLAIT_I32),
                  scalar(b, PLAIT_I32, (double)stride));
    }
    return made;
}

/* The sum over the taps of the axes from `along` on. `image` is [batch, pixels, channels]. */
static value blended(builder *b, value image, const taps *along, const taps *end, value offset)
{
    if (along == end)
        return NODE(b, GATHER, ATTRS(.axis = 1, .batch_dims = 1), image, offset);
    value sum = NULL;
    for (int32_t i = 0; i < along->count; i++) {
        value inner = blended(b, image, along + 1, end,
                              offset ? APPLY(b, ADD, offset, along->offset[i]) : along->offset[i]);
        value term = APPLY(b, MUL, inner, unsqueezed(b, along->weight[i], 0, 1));
        sum = sum ? APPLY(b, ADD, sum, term) : term;
    }
    return sum;
}

static void expand_grid_sample(builder *b)
{
    value x = ranked_input(b, 0, 3, 2 + MAX_SAMPLED_AXES),
          grid = ranked_input(b, 1, x->rank, x->rank);
    const int32_t count = x->rank - 2;
    NEED(b, grid->dim[grid->rank - 1] == count, "its grid must have %d coordinates", count);
    taps along[MAX_SAMPLED_AXES];
    for (int32_t i = 0; i < count; i++)
        along[i] = taps_along(b, picked(b, grid, -1, count - 1 - i), x->dim[2 + i],
                              (int64_t)elements_between(x, 3 + i, x->rank));
    value image = reshaped(b, moved(b, x, 1, -1),
                           SIZES(x->dim[0], (int64_t)elements_between(x, 2, x->rank), x->dim[1]));
    give(b, 0,
         cast(b,
              moved(b, blended(b, cast(b, image, grid->dtype), along, along + count, NULL), -1, 1),
              x->dtype));
}

static void expand_affine_grid(builder *b)
{
    value theta = ranked_input(b, 0, 3, 3);
    sizes shape;
    NEED(b,
         list_operand(b, NULL, 1, &shape) && shape.count >= 3 &&
             shape.count <= 2 + MAX_SAMPLED_AXES,
         "its size must be that of an image");
    (void)product_of(b, shape);
    const int32_t count = shape.count - 2;
    const char *text = integer_attribute(b, "align_corners", 0) ? "i, n: 2 * i / max(n - 1, 1) - 1"
                                                                : "i, n: (2 * i + 1) / n - 1";
    const sizes column =
        joined(b, joined(b, SIZES(theta->dim[0]), repeated(count, 1)), SIZES(count));
    value grid = reshaped(b, picked(b, theta, 2, count), column);
    for (int32_t i = 0; i < count; i++) {
        const int64_t size = shape.at[shape.count - 1 - i];
        value coordinate = FORMULA(b, text, counting(b, theta->dtype, size, 1 + i),
                                   scalar(b, theta->dtype, (double)size));
        grid = FORMULA(b, "grid, c, factor: grid + c * factor", grid, coordinate,
                       reshaped(b, picked(b, theta, 2, i), column));
    }
    give(b, 0, grid);
}

const onnx_op onnx_sample_ops[] = {
    { "AffineGrid", expand_affine_grid, INPUT(1) },
    { "GridSample", expand_grid_sample },
    { NULL },
};
