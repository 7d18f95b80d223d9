/* Resize. Where plait's own operators sample the same places they do it. Otherwise each axis is a
 * weighted sum of gathered elements. */
#include "import/onnx/ops/families.h"

typedef enum method { NEAREST, LINEAR, CUBIC } method;
typedef enum mapping {
    HALF_PIXEL,
    SYMMETRIC,
    PYTORCH,
    ALIGN_CORNERS,
    ASYMMETRIC,
    FOR_NEAREST,
    CROP
} mapping;
typedef enum rounding { PREFER_FLOOR, PREFER_CEIL, FLOOR, CEIL } rounding;

typedef struct stretch {
    int64_t in, out;
    float scale, start, end; /* The last two are the part to crop, as fractions. */
} stretch;

typedef struct resizer {
    method method;
    mapping mapping;
    rounding rounding;
    bool antialias, excludes_outside;
    double cubic_a;
    stretch along[PLAIT_MAX_RANK];
} resizer;

/* The place in the input that element `i` of the result samples. It is worked out in float32, as by
 * the exporters, since that decides on which side of a tie it falls. */
static float source_place(const resizer *self, const stretch *axis, int64_t i)
{
    const float at = (float)i, in = (float)axis->in, out = (float)axis->out,
                exact_out = axis->scale * in;
    switch (self->mapping) {
    case ALIGN_CORNERS:
        return axis->out > 1 ? at * (in - 1) / (out - 1) : 0;
    case ASYMMETRIC:
        return at / axis->scale;
    case FOR_NEAREST:
        return (at + 0.5F) / axis->scale;
    case SYMMETRIC:
        return in / 2 * (1 - out / exact_out) + (at + 0.5F) / axis->scale - 0.5F;
    case CROP:
        return axis->out > 1
                   ? axis->start * (in - 1) + at * (axis->end - axis->start) * (in - 1) / (out - 1)
                   : (axis->start + axis->end) * (in - 1) / 2;
    default:
        return self->mapping == PYTORCH && axis->out == 1 ? 0 : (at + 0.5F) / axis->scale - 0.5F;
    }
}

static int32_t clamped_index(double at, const stretch *axis)
{
    return at > 0 ? (int32_t)MIN(at, (double)axis->in - 1) : 0;
}

static int32_t nearest_index(const resizer *self, const stretch *axis, int64_t i)
{
    const float at = source_place(self, axis, i);
    const float choices[] = { [PREFER_FLOOR] = ceilf(at - 0.5F),
                              [PREFER_CEIL] = floorf(at + 0.5F),
                              [FLOOR] = floorf(at),
                              [CEIL] = ceilf(at) };
    return clamped_index(choices[self->rounding], axis);
}

static bool is_unchanged(const resizer *self, const stretch *axis)
{
    return axis->in == axis->out && axis->scale == 1 &&
           (self->mapping != CROP || (axis->start == 0 && axis->end == 1));
}

/* Whether plait's operator, with these attributes, samples the same places along the axis. */
static bool samples_alike(const resizer *self, const stretch *axis, const plait_attrs *attrs)
{
    const float step = attrs->align_corners && axis->out > 1
                           ? (float)(axis->in - 1) / (float)(axis->out - 1)
                           : (float)axis->in / (float)axis->out;
    const float centre = attrs->half_pixel_centers ? 0.5F : 0, last = (float)axis->in - 1;
    for (int64_t i = 0; i < axis->out; i++) {
        const float at = ((float)i + centre) * step, wanted = source_place(self, axis, i);
        if (self->method == NEAREST && clamped_index(attrs->align_corners ? roundf(at) : floorf(at),
                                                     axis) != nearest_index(self, axis, i))
            return false;
        if (self->method == LINEAR &&
            !(fabsf(CLAMP(at - centre, 0, last) - CLAMP(wanted, 0, last)) <=
              4e-7F * (1 + fabsf(wanted))))
            return false;
    }
    return true;
}

static value resized_as_image(builder *b, const resizer *self, value x)
{
    static const plait_attrs forms[] = { { .half_pixel_centers = true },
                                         { .align_corners = false },
                                         { .align_corners = true } };
    static const stretch unit = { 1, 1, 1, 0, 1 };
    if ((x->rank != 3 && x->rank != 4) || self->method == CUBIC || self->antialias ||
        self->mapping == CROP || !is_unchanged(self, &self->along[0]) ||
        !is_unchanged(self, &self->along[1]))
        return NULL;
    const stretch *down = x->rank == 4 ? &self->along[2] : &unit,
                  *across = &self->along[x->rank - 1];
    const plait_op op =
        self->method == NEAREST ? PLAIT_OP_RESIZE_NEAREST_NEIGHBOR : PLAIT_OP_RESIZE_BILINEAR;
    const layout form = image_layout(x->rank);
    for (const plait_attrs *attrs = forms; attrs < forms + COUNT_OF(forms); attrs++)
        if ((down == &unit || samples_alike(self, down, attrs)) &&
            samples_alike(self, across, attrs))
            return as_seen(b, &form,
                           add_like_first(b, op, attrs,
                                          VALUES(as_stored(b, &form, x),
                                                 int32s(b, SIZES(down->out, across->out)))));
    return NULL;
}

static double weight_at(const resizer *self, double distance)
{
    const double d = fabs(distance), a = self->cubic_a;
    if (self->method == LINEAR)
        return MAX(1 - d, 0);
    if (d <= 1)
        return ((a + 2) * d - (a + 3)) * d * d + 1;
    return d < 2 ? ((d - 5) * d + 8) * d * a - 4 * a : 0;
}

static value interpolated(builder *b, const resizer *self, value x, int32_t position)
{
    const stretch *axis = &self->along[position];
    const double narrowing = self->antialias ? MIN(axis->scale, 1) : 1;
    const int64_t reach =
                      (int64_t)MIN(ceil((self->method == LINEAR ? 1 : 2) / narrowing), INT32_MAX),
                  taps = 2 * reach;
    const sizes shape = SIZES(axis->out, taps);
    int32_t *sources = scratch(b, (size_t)product_of(b, shape), sizeof *sources);
    double *weights = scratch(b, (size_t)product_of(b, shape), sizeof *weights);
    for (int64_t i = 0; i < axis->out; i++) {
        const double place = source_place(self, axis, i);
        double *row = weights + i * taps, total = 0;
        for (int64_t tap = 0; tap < taps; tap++) {
            const double at = floor(place) + (double)(tap + 1 - reach);
            const bool counts = !self->excludes_outside || (at >= 0 && at < (double)axis->in);
            sources[i * taps + tap] = clamped_index(at, axis);
            row[tap] = counts ? weight_at(self, (at - place) * narrowing) : 0;
            total += row[tap];
        }
        for (int64_t tap = 0; tap < taps && total != 0; tap++)
            row[tap] /= total;
    }
    value factors = cast(
        b, constant(b, PLAIT_F64, joined(b, shape, repeated(x->rank - 1 - position, 1)), weights),
        x->dtype);
    value terms =
        APPLY(b, MUL, gathered(b, x, position, constant(b, PLAIT_I32, shape, sources)), factors);
    return squeezed(b, reduced(b, PLAIT_OP_SUM, terms, 2U << position), 2U << position);
}

static value sampled(builder *b, const resizer *self, value x, int32_t position)
{
    const stretch *axis = &self->along[position];
    int32_t *sources = scratch(b, (size_t)axis->out, sizeof *sources);
    for (int64_t i = 0; i < axis->out; i++)
        sources[i] = nearest_index(self, axis, i);
    return gathered(b, x, position, constant(b, PLAIT_I32, SIZES(axis->out), sources));
}

static value extrapolated(builder *b, const resizer *self, value y, int32_t position)
{
    const stretch *axis = &self->along[position];
    uint8_t *inside = scratch(b, (size_t)axis->out, 1);
    for (int64_t i = 0; i < axis->out; i++)
        inside[i] =
            source_place(self, axis, i) >= 0 && source_place(self, axis, i) <= (float)axis->in - 1;
    value mask = constant(b, PLAIT_BOOL,
                          joined(b, SIZES(axis->out), repeated(y->rank - 1 - position, 1)), inside);
    return FORMULA(b, "inside, y: where(inside, y, {extrapolation_value 0})", mask, y);
}

static value resized(builder *b, const resizer *self, value x)
{
    sizes shape = shape_of(x);
    for (int32_t i = 0; i < x->rank; i++)
        shape.at[i] = self->along[i].out;
    if (!product_of(b, shape))
        return constant(b, x->dtype, shape, &shape);
    NEED(b, plait_element_count(x), "its input is empty");
    value y = self->method == NEAREST || dtype_is_float(x->dtype) ? x : cast(b, x, PLAIT_F32);
    value image = resized_as_image(b, self, y);
    for (int32_t i = 0; i < x->rank && !image; i++)
        if (!is_unchanged(self, &self->along[i]))
            y = (self->method == NEAREST ? sampled : interpolated)(b, self, y, i);
    for (int32_t i = 0; i < x->rank && self->mapping == CROP; i++)
        if (!is_unchanged(self, &self->along[i]))
            y = extrapolated(b, self, y, i);
    return cast(b, image ? image : y, x->dtype);
}

static void scale_axis(builder *b, stretch *axis, float scale, float out)
{
    NEED(b, scale > 0 && out >= 0 && out < (float)INT32_MAX, "a scale of %g is out of range",
         scale);
    axis->scale = scale;
    axis->out = (int64_t)out;
}

static void read_sizes(builder *b, resizer *self, sizes axes, value wanted)
{
    enum { STRETCH, NOT_LARGER, NOT_SMALLER };
    const int32_t policy =
        choice_attribute(b, "keep_aspect_ratio_policy", "stretch not_larger not_smaller");
    float common = policy == NOT_LARGER ? INFINITY : 0;
    for (int32_t i = 0; i < axes.count; i++) {
        stretch *axis = &self->along[axes.at[i]];
        axis->out = product_of(b, SIZES(integer_at(b, wanted, (size_t)i)));
        axis->scale = axis->in ? (float)axis->out / (float)axis->in : 1;
        common = policy == NOT_LARGER ? MIN(common, axis->scale) : MAX(common, axis->scale);
    }
    for (int32_t i = 0; i < axes.count && policy != STRETCH; i++)
        scale_axis(b, &self->along[axes.at[i]], common,
                   roundf(common * (float)self->along[axes.at[i]].in));
}

static void read_stretches(builder *b, resizer *self, value x, value region, value scales,
                           value wanted)
{
    sizes axes;
    if (!list_operand(b, "axes", -1, &axes))
        axes = all_axes(x->rank);
    for (int32_t i = 0; i < x->rank; i++)
        self->along[i] = (stretch){ x->dim[i], x->dim[i], 1, 0, 1 };
    const bool has_sizes = wanted && plait_element_count(wanted);
    NEED(b, has_sizes || scales, "it has neither scales nor sizes");
    for (int32_t i = 0; i < axes.count; i++) {
        axes.at[i] = checked_axis(b, axes.at[i], x->rank);
        stretch *axis = &self->along[axes.at[i]];
        if (self->mapping == CROP && region) {
            axis->start = (float)real_at(b, region, (size_t)i);
            axis->end = (float)real_at(b, region, (size_t)axes.count + (size_t)i);
        }
        if (!has_sizes)
            scale_axis(b, axis, (float)real_at(b, scales, (size_t)i),
                       (float)real_at(b, scales, (size_t)i) * (float)axis->in);
    }
    if (has_sizes)
        read_sizes(b, self, axes, wanted);
}

/* Upsample, and Resize in opset 10. */
static void expand_upsample(builder *b)
{
    resizer self = { (method)choice_attribute(b, "mode", "nearest linear"), ASYMMETRIC, FLOOR };
    const onnx_attribute *listed = attribute(b, "scales");
    value x = input(b, 0),
          scales = listed ? constant(b, PLAIT_F32, SIZES(listed->real_count), listed->reals)
                          : input(b, 1);
    read_stretches(b, &self, x, NULL, scales, NULL);
    give(b, 0, resized(b, &self, x));
}

static void expand_resize(builder *b)
{
    if (b->node->opset <= 10) {
        expand_upsample(b);
        return;
    }
    resizer self = {
        (method)choice_attribute(b, "mode", "nearest linear cubic"),
        (mapping)choice_attribute(
            b, "coordinate_transformation_mode",
            "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric "
            "tf_half_pixel_for_nn tf_crop_and_resize"),
        (rounding)choice_attribute(b, "nearest_mode",
                                   "round_prefer_floor round_prefer_ceil floor ceil"),
        integer_attribute(b, "antialias", 0),
        integer_attribute(b, "exclude_outside", 0),
        real_attribute(b, "cubic_coeff_a", -0.75F),
    };
    value x = input(b, 0);
    read_stretches(b, &self, x, optional(b, 1), optional(b, 2), optional(b, 3));
    give(b, 0, resized(b, &self, x));
}

const onnx_op onnx_resize_ops[] = {
    { "Resize", expand_resize, INPUT(1) | INPUT(2) | INPUT(3) },
    { "Upsample", expand_upsample, INPUT(1) },
    { NULL },
};
