/* The window of a convolution or a pool. */
#include "import/onnx/ops/layer.h"

typedef enum auto_pad { NOT_SET, VALID, SAME_UPPER, SAME_LOWER } auto_pad;

int64_t window_extent(const window *self, int32_t axis)
{
    return (self->taps.at[axis] - 1) * self->dilation.at[axis] + 1;
}

static int64_t same_padding(const window *self, int32_t axis)
{
    const int64_t in = self->in.at[axis], stride = self->stride.at[axis];
    return MAX(((in + stride - 1) / stride - 1) * stride + window_extent(self, axis) - in, 0);
}

static int64_t place_count(const window *self, int32_t axis, bool rounds_up)
{
    const int64_t stride = self->stride.at[axis], reach = self->before.at[axis] + self->in.at[axis];
    const int64_t slack = reach + self->after.at[axis] - window_extent(self, axis);
    const int64_t count = (slack + (rounds_up ? stride - 1 : 0) + stride) / stride;
    return rounds_up && (count - 1) * stride >= reach ? count - 1 : count;
}

window read_window(builder *b, sizes in, sizes taps, bool rounds_up)
{
    const int32_t count = in.count;
    const sizes pads = sizes_attribute(b, "pads", 2 * count, 0);
    const auto_pad rule =
        (auto_pad)choice_attribute(b, "auto_pad", "NOTSET VALID SAME_UPPER SAME_LOWER");
    NEED(b, taps.count == count && product_of(b, taps), "its window does not suit its input");
    window self = { in,
                    taps,
                    sizes_attribute(b, "strides", count, 1),
                    sizes_attribute(b, "dilations", count, 1),
                    part_of(pads, 0, count),
                    part_of(pads, count, 2 * count),
                    in };
    for (int32_t i = 0; i < count; i++) {
        (void)product_of(b, SIZES(window_extent(&self, i)));
        if (rule != NOT_SET) {
            const int64_t total = rule == VALID ? 0 : same_padding(&self, i);
            self.before.at[i] = (total + (rule == SAME_LOWER)) / 2;
            self.after.at[i] = total - self.before.at[i];
        }
        self.out.at[i] = place_count(&self, i, rounds_up && rule == NOT_SET);
    }
    return self;
}

sizes window_overhang(const window *self)
{
    sizes overhang = self->in;
    for (int32_t i = 0; i < overhang.count; i++) {
        const int64_t end = (self->out.at[i] - 1) * self->stride.at[i] + window_extent(self, i);
        overhang.at[i] = MAX(end - self->before.at[i] - self->in.at[i], 0);
    }
    return overhang;
}

bool window_is_same(const window *self)
{
    for (int32_t i = 0; i < self->in.count; i++)
        if (self->before.at[i] != same_padding(self, i) / 2 ||
            self->out.at[i] != (self->in.at[i] + self->stride.at[i] - 1) / self->stride.at[i])
            return false;
    return true;
}

/* The entry that is `back` from the last, or 1 if there is none. */
static int32_t from_end(sizes list, int32_t back)
{
    return back < list.count ? (int32_t)list.at[list.count - 1 - back] : 1;
}

plait_attrs window_attrs(const window *self, plait_padding padding)
{
    return (plait_attrs){ .padding = padding,
                          .stride_d = from_end(self->stride, 2),
                          .stride_h = from_end(self->stride, 1),
                          .stride_w = from_end(self->stride, 0),
                          .dilation_d = from_end(self->dilation, 2),
                          .dilation_h = from_end(self->dilation, 1),
                          .dilation_w = from_end(self->dilation, 0),
                          .filter_h = from_end(self->taps, 1),
                          .filter_w = from_end(self->taps, 0) };
}

value window_padded(builder *b, const window *self, value x, value filler)
{
    NEED(b, product_of(b, self->out), "its window is larger than its input, %s",
         dims_to_text(x->rank, x->dim).text);
    const layout form = image_layout(x->rank);
    return padded_in(b, &form, x, joined(b, SIZES(0, 0), self->before),
                     joined(b, SIZES(0, 0), window_overhang(self)), filler);
}

value window_sources(builder *b, const window *self)
{
    const int64_t places = product_of(b, self->out), taps = product_of(b, self->taps),
                  size = product_of(b, self->in);
    const int64_t count = product_of(b, SIZES(places, taps));
    int32_t *sources = scratch(b, (size_t)count, sizeof *sources);
    for (int64_t i = 0; i < count; i++) {
        int64_t place = i / taps, tap = i % taps, source = 0, stride = 1;
        bool inside = true;
        for (int32_t axis = self->in.count - 1; axis >= 0; stride *= self->in.at[axis--]) {
            const int64_t at = place % self->out.at[axis] * self->stride.at[axis] +
                               tap % self->taps.at[axis] * self->dilation.at[axis] -
                               self->before.at[axis];
            inside &= at >= 0 && at < self->in.at[axis];
            source += inside ? at * stride : 0;
            place /= self->out.at[axis];
            tap /= self->taps.at[axis];
        }
        sources[i] = (int32_t)(inside ? source : size);
    }
    return constant(b, PLAIT_I32, SIZES(places, taps), sources);
}
