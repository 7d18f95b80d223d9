/* A transposed convolution is an ordinary one that computes, for each input pixel, every output
 * position within one stride of it. A second kernel then puts those in their places. */
#include "simd/ops/conv/conv.h"

typedef struct interleave {
    window_axis down, across; /* Of the node: `in` is its output. */
    size_t height;            /* Of the ordinary convolution's result. */
    size_t channels;
    const convert_ukernels *ukernels;
} interleave;

static cpu_range reads(const cpu_kernel *kernel, size_t row)
{
    const interleave *self = kernel->state;
    const size_t height = (size_t)self->down.in;
    const size_t from = row / height * self->height +
                        (row % height + (size_t)self->down.before) / (size_t)self->down.stride;
    return (cpu_range){ from, from + 1 };
}

/* Along a row, each source pixel holds one stride of neighbouring results. */
static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const interleave *self = kernel->state;
    const size_t pixel = self->channels * cpu_element_bytes(kernel->out);
    const size_t piece = (size_t)self->across.stride * pixel,
                 pitch = (size_t)self->down.stride * piece;
    const size_t cropped = (size_t)self->across.before * pixel, skip = cropped % piece;
    const size_t head = skip ? MIN(piece - skip, kernel->out->row_bytes) : 0;
    const size_t whole = (kernel->out->row_bytes - head) / piece,
                 tail = (kernel->out->row_bytes - head) % piece;
    for (size_t row = task->rows.first; row < task->rows.end; row++) {
        const size_t phase =
            (row % (size_t)self->down.in + (size_t)self->down.before) % (size_t)self->down.stride;
        const char *from = cpu_row(task, kernel->in, reads(kernel, row).first) +
                           cropped / piece * pitch + phase * piece;
        char *to = cpu_row(task, kernel->out, row);
        memcpy(to, from + skip, head);
        from += skip ? pitch : 0;
        self->ukernels->copy_rows(to + head, piece, from, pitch, whole, piece);
        if (tail)
            memcpy(to + head + whole * piece, from + whole * pitch, tail);
    }
}

/* Down a column, the results are in order already. */
static void run_column(const cpu_kernel *kernel, const cpu_task *task)
{
    const interleave *self = kernel->state;
    const size_t height = (size_t)self->down.in, stride = (size_t)self->down.stride;
    for (size_t row = task->rows.first, count; row < task->rows.end; row += count) {
        const size_t y = row % height, phase = (y + (size_t)self->down.before) % stride;
        const size_t source = reads(kernel, row).first,
                     wanted = MIN(task->rows.end - row, height - y);
        const size_t sources =
            cpu_adjacent_rows(task, kernel->in, source, divide_up(phase + wanted, stride));
        count = MIN(wanted, sources * stride - phase);
        memcpy(cpu_row(task, kernel->out, row),
               cpu_row(task, kernel->in, source) + phase * kernel->out->row_bytes,
               count * kernel->out->row_bytes);
    }
}

static window_axis ordinary_axis(const window_axis *axis)
{
    const int32_t taps = (int32_t)divide_up((size_t)axis->taps, (size_t)axis->stride);
    const size_t out = divide_up((size_t)axis->in + (size_t)axis->before, (size_t)axis->stride);
    return (window_axis){ axis->out, (int32_t)out, taps, 1, 1, taps - 1 };
}

plait_status conv_lower_transposed(cpu_builder *builder, const conv *c)
{
    static const cpu_kernel_type types[] = { { "interleave", sizeof(interleave), NULL, run },
                                             { "interleave", sizeof(interleave), NULL,
                                               run_column } };
    const bool is_column = conv_is_column(c) && c->across.stride == 1;
    conv ordinary = *c;
    ordinary.phases_down = (size_t)c->down.stride;
    ordinary.phases_across = (size_t)c->across.stride;
    ordinary.out_channels *= ordinary.phases_down * ordinary.phases_across;
    ordinary.down = ordinary_axis(&c->down);
    ordinary.across = ordinary_axis(&c->across);
    plait_tensor phases = *c->y;
    phases.dim[1] = ordinary.down.out;
    phases.dim[2] = ordinary.across.out;
    phases.dim[3] = (int32_t)ordinary.out_channels;
    PLAIT_TRY(cpu_temporary(builder, &phases, &ordinary.y));
    PLAIT_TRY(conv_lower_ordinary(builder, &ordinary));

    cpu_kernel *kernel;
    PLAIT_TRY(cpu_kernel_new(builder, &types[is_column], c->node, 1, 1, &kernel));
    *(interleave *)kernel->state = (interleave){ c->down, c->across, (size_t)ordinary.down.out,
                                                 c->filters, builder->isa->convert };
    kernel->rows = c->images * (size_t)c->down.in;
    *kernel->in = cpu_read(ordinary.y, c->y->dtype, conv_rows(&ordinary));
    *kernel->out = cpu_write(c->y, false, kernel->rows);
    kernel->in->window = reads;
    kernel->cycles = builder->costs->interleave_element * (double)kernel->out->count;
    return cpu_emit(builder, kernel);
}
