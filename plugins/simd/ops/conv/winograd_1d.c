/* Winograd's algorithm down the image only, for float filters of three to seven rows and any
 * width. One kernel mixes each tile's input rows into as many "positions", an ordinary convolution
 * one row high runs on each position with its own weights, and a third kernel mixes the results. */
#include "simd/ops/conv/points.h"
#include "simd/ops/conv/redo.h"
#include "simd/ops/conv/staging.h"

enum { MOST = CONV_MAX_POSITIONS, SOURCE = CONV_PACKED };

/* Row y of an image of the result is the sum over j of factor[y % period][j] times row
 * y / period * step - before + j of the source. */
typedef struct transform {
    conv conv;
    size_t height, source_height, period, step, before, taps;
    float factor[MOST][MOST];
    cpu_epilogue epilogue;
} transform;

static cpu_range reads(const cpu_kernel *kernel, size_t row)
{
    const transform *self = kernel->state;
    const size_t top = row / self->height * self->source_height;
    const size_t first = row % self->height / self->period * self->step;
    const size_t last = self->source_height - 1;
    return (cpu_range){ top + MIN(MAX(first, self->before) - self->before, last),
                        top + MIN(MAX(first + self->taps - 1, self->before) - self->before, last) +
                            1 };
}

/* To the depthwise micro-kernel, a row is pixels of one vector each, and the factors are its
 * weights. */
static void transform_row(const cpu_kernel *kernel, const cpu_task *task, size_t row)
{
    const transform *self = kernel->state;
    const size_t y = row % self->height, lanes = self->conv.isa->lanes,
                 bytes = lanes * sizeof(float);
    const char *rows[MOST];
    float weights[MOST * GEMM_MAX_LANES];
    size_t count = 0;
    for (size_t j = 0, from = y / self->period * self->step - self->before; j < self->taps;
         j++, from++) {
        const float factor = self->factor[y % self->period][j];
        if (factor == 0 || from >= self->source_height)
            continue;
        for (size_t lane = 0; lane < lanes; lane++)
            weights[count * lanes + lane] = factor;
        rows[count++] =
            cpu_row(task, &kernel->in[SOURCE], row / self->height * self->source_height + from);
    }
    depthwise_job job = { rows,
                          .tap_row_step = 1,
                          .tap_rows = count,
                          .in_stride = bytes,
                          .taps = 1,
                          .weights = (const char *)weights,
                          .weight_row_stride = bytes,
                          .channels = lanes,
                          .out = cpu_row(task, kernel->out, row),
                          .rows = 1,
                          .pixels = kernel->out->row_bytes / bytes,
                          .out_stride = bytes,
                          .epilogue = &self->epilogue };
    depthwise_run(&self->conv.isa->ukernels->depthwise->any, &job);
    if (kernel->out->row_bytes % bytes) {
        job.start = (ptrdiff_t)(kernel->out->row_bytes - bytes);
        job.out += job.start;
        job.pixels = 1;
        depthwise_run(&self->conv.isa->ukernels->depthwise->any, &job);
    }
}

static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    for (size_t row = task->rows.first; row < task->rows.end; row++)
        transform_row(kernel, task, row);
}

/* The rows of the layer's input that have reached a row of its output: those of the whole tile. */
static cpu_range tile_reads(const cpu_kernel *kernel, size_t row)
{
    const transform *self = kernel->state;
    const size_t y = row % self->height, first = y - y % self->period,
                 last = MIN(first + self->period, self->height) - 1;
    return (cpu_range){ conv_reads(kernel, row - y + first).first,
                        conv_reads(kernel, row - y + last).end };
}

/* The convolution in the middle may spread NaN along a row too. */
static void run_output(const cpu_kernel *kernel, const cpu_task *task)
{
    const conv *c = kernel->state;
    const redo_job job = redo_job_of(kernel, task, 0);
    const cpu_range columns = { 0, (size_t)c->across.out };
    bool huge = false;
    run(kernel, task);
    for (cpu_range left = task->rows; left.first < left.end;) {
        const cpu_range rows = staging_next_rows(c, left, SIZE_MAX);
        huge |= redo_outliers(&job, rows, columns);
        left.first = rows.end;
    }
    if (huge)
        redo_nans(kernel, task, 0,
                  (cpu_range){ 0, (task->rows.end - task->rows.first) * columns.end });
}

static double transform_cycles(const cpu_builder *builder, size_t rows, size_t length, size_t taps)
{
    return (double)rows * (builder->costs->winograd_1d_tap * (double)(taps * length) /
                               (double)builder->isa->lanes +
                           builder->costs->winograd_1d_row);
}

static plait_status emit_transform(cpu_builder *builder, transform *self, const plait_tensor *from,
                                   const plait_tensor *to)
{
    static const cpu_kernel_type input = { "winograd_1d", sizeof(transform), NULL, run };
    static const cpu_kernel_type output = { "winograd_1d", sizeof(transform), redo_keep_weights,
                                            run_output };
    static const float no_bias[GEMM_MAX_LANES];
    const conv *c = &self->conv;
    const bool last = to == c->y;
    cpu_kernel *kernel;
    self->epilogue.bias = no_bias;
    PLAIT_TRY(cpu_kernel_new(builder, last ? &output : &input, c->node,
                             last ? CONV_PORT_COUNT : SOURCE + 1, 1, &kernel));
    *(transform *)kernel->state = *self;
    kernel->rows = c->images * self->height;
    kernel->in[SOURCE] = cpu_read(from, PLAIT_F32, c->images * self->source_height);
    kernel->in[SOURCE].window = reads;
    *kernel->out = cpu_write(to, false, kernel->rows);
    if (last) {
        kernel->in[CONV_X] = cpu_read(c->x, PLAIT_F32, c->images * (size_t)c->down.in);
        kernel->in[CONV_X].window = tile_reads;
        kernel->scratch_bytes = redo_scratch_bytes(c);
    }
    kernel->row_grain = self->period;
    kernel->cycles =
        transform_cycles(builder, kernel->rows, kernel->out->count / kernel->rows, self->taps);
    return cpu_emit(builder, kernel);
}

/* The convolution in the middle, still without its tensors. */
static conv inner_of(const conv *c, size_t positions)
{
    const size_t tiles = divide_up((size_t)c->down.out, positions + 1 - c->filter_height);
    conv inner = *c;
    inner.down =
        (window_axis){ (int32_t)(tiles * positions), (int32_t)(tiles * positions), 1, 1, 1, 0 };
    inner.positions = positions;
    inner.transformed_rows = c->filter_height;
    inner.filter_height = 1;
    inner.after_relu = false;
    inner.clamp = activation_range(PLAIT_ACT_NONE);
    return inner;
}

double conv_winograd_1d_cycles(const cpu_builder *builder, const conv *c, size_t positions,
                               double limit)
{
    const size_t in = (size_t)c->across.in * c->in_channels,
                 out = (size_t)c->across.out * c->filters;
    if (c->operands.math != MATMUL_F32 || c->down.stride > 1 || c->down.dilation > 1 ||
        c->across.dilation > 1 || c->groups > 1 || c->phases_down ||
        !conv_has_constant_weights(c) || c->filter_height < 3 || c->filter_height >= positions ||
        MIN(in, out) < builder->isa->lanes ||
        MAX(plait_element_count(c->x), plait_element_count(c->y)) > INT32_MAX / (2 * MOST))
        return INFINITY;
    const conv inner = inner_of(c, positions);
    const double overhead = builder->costs->winograd_1d_product * (double)conv_rows(&inner) +
                            transform_cycles(builder, conv_rows(&inner), in, positions) +
                            transform_cycles(builder, conv_rows(c), out, positions);
    return overhead < limit ? overhead + conv_dense_cycles(builder, &inner) : INFINITY;
}

static plait_status positions_of(cpu_builder *builder, const conv *inner, int32_t width,
                                 size_t channels, const plait_tensor **tensor)
{
    const plait_tensor like = { .dtype = PLAIT_F32,
                                .rank = 4,
                                .dim = { (int32_t)inner->images, inner->down.in, width,
                                         (int32_t)channels } };
    return cpu_temporary(builder, &like, tensor);
}

plait_status conv_lower_winograd_1d(cpu_builder *builder, const conv *c, size_t positions)
{
    conv inner = inner_of(c, positions);
    const size_t tile = positions + 1 - c->filter_height, height = (size_t)inner.down.in;
    transform in = { *c,       height, (size_t)c->down.in, positions, tile, (size_t)c->down.before,
                     positions };
    transform out = {
        *c,        (size_t)c->down.out,
        height,    tile,
        positions, 0,
        positions, .epilogue = { .clamps = true, .min = c->clamp.min, .max = c->clamp.max }
    };
    winograd_factors *factors;
    ARENA_NEW(builder->arena, factors, 1, builder->err);
    *factors = winograd_factors_of(positions, c->filter_height);
    memcpy(in.factor, factors->input, sizeof in.factor);
    memcpy(out.factor, factors->output, sizeof out.factor);
    inner.row_factors = factors->filter[0];
    PLAIT_TRY(positions_of(builder, &inner, c->across.in, c->in_channels, &inner.x));
    PLAIT_TRY(positions_of(builder, &inner, c->across.out, c->filters, &inner.y));
    PLAIT_TRY(emit_transform(builder, &in, c->x, inner.x));
    PLAIT_TRY(conv_lower_dense(builder, &inner));
    return emit_transform(builder, &out, inner.y, c->y);
}
