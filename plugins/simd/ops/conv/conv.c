#include "simd/ops/conv/conv.h"

#include "common/convolution.h"

static window_axis unit_axis(size_t length)
{
    return (window_axis){ (int32_t)length, (int32_t)length, 1, 1, 1, 0 };
}

static void take_operands(conv *c, int32_t x, int32_t bias)
{
    c->x = c->node->in[x];
    c->bias = plait_optional(c->node, bias);
    c->operands = matmul_operands_of(c->node, c->x, c->w, c->y);
}

/* Each row of a dynamic-range product has its own scale, so it is a row of the kernel too. */
static void describe_fully_connected(conv *c)
{
    take_operands(c, 0, 2);
    c->filters = c->out_channels = (size_t)c->w->dim[0];
    c->filter_stride = c->in_channels = (size_t)c->w->dim[1];
    c->images = c->groups = c->filter_height = c->filter_width = 1;
    const size_t pixels = plait_element_count(c->y) / c->filters;
    const size_t rows = c->operands.math == MATMUL_DYNAMIC ? pixels : cpu_natural_rows(c->y);
    c->down = unit_axis(rows);
    c->across = unit_axis(pixels / rows);
}

static void describe_convolution(conv *c)
{
    const conv_shape shape = conv_shape_of(c->node);
    take_operands(c, shape.x, shape.bias);
    c->images = shape.batches;
    c->in_channels = shape.in_channels;
    c->filters = c->out_channels = shape.out_channels;
    c->groups = shape.groups;
    c->down = shape.axis[1];
    c->across = shape.axis[2];
    c->filter_height = (size_t)c->down.taps;
    c->filter_width = (size_t)c->across.taps;
    c->filter_stride = shape.out_stride;
    c->tap_stride = shape.tap_stride;
    c->tap_row_stride = shape.tap_stride * c->filter_width;
}

conv conv_of(const plait_node *node)
{
    conv c = { .node = node,
               .w = node->in[1],
               .y = node->out[0],
               .clamp = activation_range(node->attrs->activation) };
    (node->op == PLAIT_OP_FULLY_CONNECTED ? describe_fully_connected : describe_convolution)(&c);
    return c;
}

static bool is_unit(const window_axis *axis)
{
    return axis->taps == 1 && axis->stride == 1 && axis->in == axis->out && !axis->before;
}

bool conv_is_pointwise(const conv *c)
{
    return is_unit(&c->down) && is_unit(&c->across);
}

static bool is_long(const conv *c, const window_axis *along)
{
    /* With few channels on both sides, only a line can fill vectors with neighbouring pixels. */
    enum { LEAST_CHANNELS = 8 };
    const size_t channels = MAX(c->in_channels, c->out_channels);
    return channels >= LEAST_CHANNELS &&
           cpu_line_is_long((size_t)MAX(along->in, along->out), channels);
}

static void swap_axes(conv *c, window_axis down, window_axis across)
{
    const size_t height = c->filter_height;
    c->down = down;
    c->across = across;
    c->filter_height = c->filter_width;
    c->filter_width = height;
    c->tap_row_stride = c->tap_stride * c->filter_width;
}

void conv_orient(conv *c)
{
    if (c->phases_down)
        return;
    if (conv_axis_is_one_pixel(&c->down) && is_long(c, &c->across))
        swap_axes(c, c->across, unit_axis(1));
    else if (conv_is_column(c) && c->down.taps > 1 && !is_long(c, &c->down))
        swap_axes(c, unit_axis(1), c->down);
}

/* The filter's tap behind tap `tap` of the window, which may be past its last. */
static size_t source_tap(const window_axis *axis, size_t phases, size_t phase, size_t tap)
{
    return phases ? phase + ((size_t)axis->taps - 1 - tap) * phases : tap;
}

ptrdiff_t conv_tap_offset(const conv *c, size_t channel, size_t y, size_t x)
{
    const size_t phase = channel / c->filters, phases = MAX(c->phases_across, 1);
    const size_t from_y = source_tap(&c->down, c->phases_down, phase / phases, y);
    const size_t from_x = source_tap(&c->across, c->phases_across, phase % phases, x);
    if (from_y >= c->filter_height || from_x >= c->filter_width)
        return -1;
    return (ptrdiff_t)(from_y * c->tap_row_stride + from_x * c->tap_stride);
}

plait_status conv_kernel_new(cpu_builder *builder, const cpu_kernel_type *type, const conv *c,
                             int32_t in_count, plait_dtype x_dtype, cpu_kernel **kernel)
{
    PLAIT_TRY(cpu_kernel_new(builder, type, c->node, in_count, 1, kernel));
    cpu_kernel *made = *kernel;
    *(conv *)made->state = *c;
    made->rows = conv_rows(c);
    *made->in = cpu_read(c->x, x_dtype, c->images * (size_t)c->down.in);
    made->in->window = is_unit(&c->down) ? NULL : conv_reads;
    *made->out = cpu_write(c->y, true, made->rows);
    return PLAIT_OK;
}

cpu_range conv_reads(const cpu_kernel *kernel, size_t row)
{
    const window_axis *down = &((const conv *)kernel->state)->down;
    const size_t image = (uint32_t)row / (uint32_t)down->out, top = image * (size_t)down->in;
    const int64_t first = (int64_t)(row - image * (size_t)down->out) * down->stride - down->before;
    const int64_t end = first + (int64_t)(down->taps - 1) * down->dilation + 1;
    return (cpu_range){ top + (size_t)CLAMP(first, 0, down->in - 1),
                        top + (size_t)CLAMP(end, 1, down->in) };
}

cpu_epilogue conv_epilogue(const conv *c, cpu_form form)
{
    cpu_epilogue epilogue = matmul_output(&c->operands, c->node->attrs->activation, c->clamp, form);
    epilogue.slope = c->slope;
    return epilogue;
}
