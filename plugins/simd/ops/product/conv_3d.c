/* CONV_3D and CONV_3D_TRANSPOSE in float32. Each line of output is one matrix product, whose rows
 * are its pixels' patches. The bias is the weight of a last value in each patch, which is 1. */
#include "common/convolution.h"
#include "common/scratch.h"
#include "simd/ops/product/linear.h"

enum { X, W, BIAS, INPUT_COUNT, MOST_PATCH_VALUES = 1 << 24 };

typedef struct conv_3d {
    linear linear;
    conv_shape shape;
    size_t in[3], out[3]; /* The node's own sizes. */
} conv_3d;

typedef struct workspace {
    char *linear, *packed;
    float *weights, *patches;
} workspace;

static size_t tap_count(const conv_shape *shape)
{
    return (size_t)shape->axis[0].taps * (size_t)shape->axis[1].taps * (size_t)shape->axis[2].taps;
}

static workspace carve(const conv_3d *self, scratch *block)
{
    const linear *l = &self->linear;
    workspace w;
    w.linear = SCRATCH_TAKE(block, char, linear_scratch_bytes(l));
    w.packed = SCRATCH_TAKE(block, char, gemm_packed_bytes(&l->plan));
    w.weights = SCRATCH_TAKE(block, float, l->depth * l->plan.n);
    w.patches = SCRATCH_TAKE(block, float, l->depth * self->out[2]);
    return w;
}

static matrix floats(const void *data, size_t rows, size_t columns, size_t row_stride,
                     size_t column_stride)
{
    return (matrix){ data,    { PLAIT_F32, 0 },      rows,
                     columns, (ptrdiff_t)row_stride, (ptrdiff_t)column_stride };
}

/* The filter may be computed, and is small beside a volume, so each task packs it afresh. */
static void pack(const cpu_stage *stage, const cpu_task *task, const workspace *w)
{
    const conv_3d *self = stage->state;
    const conv_shape *s = &self->shape;
    const size_t columns = s->out_channels, depth = self->linear.depth;
    const float *filter = (const float *)cpu_data(task, &stage->in[W]);
    for (size_t tap = 0; tap < tap_count(s); tap++)
        matrix_copy(self->linear.kernels, w->weights + tap * s->in_channels * columns, columns,
                    floats(filter + tap * s->tap_stride, s->in_channels, columns, s->in_stride,
                           s->out_stride));
    float *biases = w->weights + (depth - 1) * columns;
    if (stage->in[BIAS].buffer)
        memcpy(biases, cpu_data(task, &stage->in[BIAS]), columns * sizeof *biases);
    else
        memset(biases, 0, columns * sizeof *biases);
    const matrix all = floats(w->weights, columns, depth, 1, columns);
    linear_pack(&self->linear, &all, 1, w->packed, w->linear);
}

/* Copies a line of input into the patches that meet it through each tap along the line. */
static void gather_line(const conv_3d *self, float *patches, const float *line)
{
    const window_axis *x = &self->shape.axis[2];
    const size_t channels = self->shape.in_channels, depth = self->linear.depth;
    const bool transposed = self->shape.transposed;
    for (int64_t tap = 0; tap < x->taps; tap++, patches += channels) {
        const int64_t stride = x->stride, shift = tap * x->dilation - x->before;
        const int64_t first = MAX((stride - 1 - shift) / stride, 0);
        const int64_t end = MIN((x->in - shift + stride - 1) / stride, x->out);
        if (first >= end)
            continue;
        const size_t near = (size_t)first, far = (size_t)(first * stride + shift);
        matrix_copy(self->linear.kernels, patches + (transposed ? far : near) * depth,
                    (transposed ? (size_t)stride : 1) * depth,
                    floats(line + (transposed ? near : far) * channels, (size_t)(end - first),
                           channels, (transposed ? 1 : (size_t)stride) * channels, 1));
    }
}

static void gather(const conv_3d *self, float *patches, const float *x, size_t line)
{
    const conv_shape *s = &self->shape;
    const size_t plane = line / self->out[1], batch = plane / self->out[0],
                 depth = self->linear.depth;
    memset(patches, 0, self->out[2] * depth * sizeof *patches);
    for (size_t pixel = 1; pixel <= self->out[2]; pixel++)
        patches[pixel * depth - 1] = 1;
    for (int32_t z_tap = 0; z_tap < s->axis[0].taps; z_tap++) {
        const int32_t z = conv_source(s, 0, (int32_t)(plane % self->out[0]), z_tap);
        for (int32_t y_tap = 0; y_tap < s->axis[1].taps; y_tap++) {
            const int32_t y = conv_source(s, 1, (int32_t)(line % self->out[1]), y_tap);
            const size_t source = (batch * self->in[0] + (size_t)z) * self->in[1] + (size_t)y;
            if (z >= 0 && y >= 0)
                gather_line(self, patches, x + source * self->in[2] * s->in_channels);
            patches += (size_t)s->axis[2].taps * s->in_channels;
        }
    }
}

static void run(const cpu_stage *stage, const cpu_task *task)
{
    const conv_3d *self = stage->state;
    const size_t pixels = self->out[2], depth = self->linear.depth,
                 columns = self->shape.out_channels;
    const cpu_range mine =
        cpu_share(stage->out->count / (pixels * columns), task->part, task->parts);
    const workspace w = carve(self, &(scratch){ task->scratch, 0 });
    pack(stage, task, &w);
    for (size_t line = mine.first; line < mine.end; line++) {
        const float *y = (const float *)cpu_data(task, stage->out) + line * pixels * columns;
        gather(self, w.patches, (const float *)cpu_data(task, &stage->in[X]), line);
        linear_run(&self->linear, w.packed, floats(w.patches, pixels, depth, depth, 1),
                   floats(y, pixels, columns, columns, 1), 0, 1, w.linear);
    }
}

static plait_status lower(cpu_builder *builder, const plait_node *node)
{
    static const cpu_stage_type type = { "conv_3d", sizeof(conv_3d), .run = run };
    const conv_shape shape = conv_shape_of(node);
    const plait_tensor *in[] = { node->in[shape.x], node->in[shape.w],
                                 plait_optional(node, shape.bias) };
    const float_range range = activation_range(node->attrs->activation);
    cpu_stage *stage;
    PLAIT_TRY(cpu_stage_new(builder, &type, node, INPUT_COUNT, 1, &stage));
    conv_3d *self = stage->state;
    self->shape = shape;
    for (int axis = 0; axis < 3; axis++) {
        self->in[axis] = (size_t)in[X]->dim[axis + 1];
        self->out[axis] = (size_t)node->out[0]->dim[axis + 1];
    }
    self->linear = linear_of(builder, node, in[X], in[W], self->out[2], shape.out_channels,
                             tap_count(&shape) * shape.in_channels + 1);
    self->linear.finish = (cpu_finish){
        .clamps = true, .min = range.min, .max = range.max, .form = { PLAIT_F32, 0 }
    };
    scratch block = { 0 };
    (void)carve(self, &block);
    stage->scratch_bytes = block.used;
    stage->rows = 1;
    stage->splits_itself = true;
    stage->cycles =
        2 * gemm_cycles(&self->linear.plan, plait_element_count(node->out[0]) / shape.out_channels);
    for (int i = 0; i < INPUT_COUNT && in[i]; i++)
        PLAIT_TRY(cpu_read(builder, in[i], PLAIT_F32, 0, &stage->in[i]));
    PLAIT_TRY(cpu_write(builder, node->out[0], false, 0, stage->out));
    return cpu_emit(builder, stage);
}

static const char *validate(const plait_node *node)
{
    const conv_shape shape = conv_shape_of(node);
    const plait_tensor *bias = plait_optional(node, shape.bias);
    if (node->in[shape.x]->dtype != PLAIT_F32 || node->in[shape.w]->dtype != PLAIT_F32 ||
        (bias && bias->dtype != PLAIT_F32) || shape.groups != 1)
        return "only float32 in one group is implemented";
    if (!activation_is_clamp(node->attrs->activation))
        return "only a clamp can be fused";
    const size_t depth = tap_count(&shape) * shape.in_channels;
    return depth <= MOST_PATCH_VALUES / (size_t)node->out[0]->dim[3]
               ? NULL
               : "one line's patches would pass 64 MiB";
}

const cpu_op cpu_conv_3d = { validate, lower };
