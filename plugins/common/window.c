#include "common/window.h"

#include "base/number.h"

#include <math.h>

window_axis window_axis_of(plait_padding padding, int32_t in, int32_t out, int32_t taps,
                           int32_t stride, int32_t dilation)
{
    const int64_t reach = (int64_t)(out - 1) * stride + (int64_t)(taps - 1) * dilation + 1;
    const int64_t excess = padding == PLAIT_PAD_SAME ? MAX(reach - in, 0) : 0;
    return (window_axis){ in, out, taps, stride, dilation, (int32_t)(excess / 2) };
}

window window_of(const plait_node *node)
{
    const plait_attrs *a = node->attrs;
    const int32_t *in = node->in[0]->dim, *out = node->out[0]->dim;
    if (node->op != PLAIT_OP_CONV_2D && node->op != PLAIT_OP_DEPTHWISE_CONV_2D)
        return (window){ window_axis_of(a->padding, in[1], out[1], a->filter_h, a->stride_h, 1),
                         window_axis_of(a->padding, in[2], out[2], a->filter_w, a->stride_w, 1) };
    const int32_t *taps = node->in[1]->dim;
    return (window){
        window_axis_of(a->padding, in[1], out[1], taps[1], a->stride_h, a->dilation_h),
        window_axis_of(a->padding, in[2], out[2], taps[2], a->stride_w, a->dilation_w),
    };
}

tap_range window_taps_inside(const window_axis *axis, int32_t o)
{
    const int64_t start = (int64_t)o * axis->stride - axis->before, step = axis->dilation;
    const int64_t first = start < 0 ? (step - 1 - start) / step : 0;
    const int64_t end = start < axis->in ? (axis->in - start + step - 1) / step : 0;
    const int32_t last = (int32_t)MIN(end, axis->taps);
    return (tap_range){ (int32_t)MIN(first, last), last };
}

static int32_t clamp_index(float position, int32_t count)
{
    return (int32_t)CLAMP((int64_t)position, 0, count - 1);
}

resize_sample resize_sample_of(const plait_node *node, int axis, int32_t o)
{
    const plait_attrs *a = node->attrs;
    const int32_t in = node->in[0]->dim[axis], out = node->out[0]->dim[axis];
    const float step =
        a->align_corners && out > 1 ? (float)(in - 1) / (float)(out - 1) : (float)in / (float)out;
    const float centre = a->half_pixel_centers ? 0.5F : 0.0F;
    const float at = ((float)o + centre) * step;
    if (node->op == PLAIT_OP_RESIZE_NEAREST_NEIGHBOR) {
        const int32_t nearest = clamp_index(a->align_corners ? roundf(at) : floorf(at), in);
        return (resize_sample){ nearest, nearest, 0 };
    }
    const float from = at - centre;
    return (resize_sample){ clamp_index(floorf(from), in), clamp_index(ceilf(from), in),
                            from - floorf(from) };
}
