#include "simd/ops/conv/staging.h"

static size_t reach(const window_axis *axis, size_t outputs, size_t step)
{
    return (outputs - 1) * step + (size_t)(axis->taps - 1) * (size_t)axis->dilation + 1;
}

staging staging_of(const cpu_builder *builder, const conv *c, plait_dtype dtype)
{
    const size_t pixel_bytes = plait_dtype_bytes(dtype, c->in_channels);
    const size_t width = reach(&c->across, (size_t)c->across.out, (size_t)c->across.stride);
    return (staging){ builder->isa->convert,
                      cpu_form_of(c->x, dtype),
                      pixel_bytes,
                      width * pixel_bytes,
                      c->down.taps == 1 ? 1 : (size_t)c->down.stride,
                      (size_t)c->down.dilation };
}

size_t staging_rows(const staging *s, const conv *c, size_t rows)
{
    return (rows - 1) * s->row_step + (size_t)(c->down.taps - 1) * s->tap_step + 1;
}

void staging_skip_gaps(staging *s, size_t rows)
{
    s->tap_step = MIN(s->tap_step, (rows - 1) * s->row_step + 1);
}

size_t staging_bytes(const staging *s, const conv *c, size_t rows)
{
    return round_up(staging_rows(s, c, rows) * s->row_bytes + CPU_SLACK_BYTES, 64);
}

size_t staging_rows_in(const staging *s, const conv *c, size_t bytes)
{
    const size_t fit = bytes / s->row_bytes, least = reach(&c->down, 1, 1);
    return fit > least ? (fit - least) / s->row_step + 1 : 1;
}

cpu_range staging_next_rows(const conv *c, cpu_range rows, size_t most)
{
    const size_t height = (size_t)c->down.out,
                 left = height - (uint32_t)rows.first % (uint32_t)height;
    return (cpu_range){ rows.first, rows.first + MIN(MIN(rows.end - rows.first, left), most) };
}

/* The byte that stands for zero. */
static int padding_of(const staging *s, const dynamic_quant *quant)
{
    if (!quant || s->form.dtype == PLAIT_I16 || s->form.dtype == PLAIT_F32)
        return s->form.zero;
    return quant->zero_point + (s->form.dtype == PLAIT_U8 ? 128 : 0);
}

/* Some rows of an image, which may lie outside it. */
typedef struct stretch {
    size_t top; /* The image's first row among all. */
    int64_t y;
    size_t count;
} stretch;

/* Rows that need no padding at their ends are copied several at a time. */
static void fill_stretch(const staging *s, const cpu_kernel *kernel, const cpu_task *task,
                         stretch rows, const dynamic_quant *quant, char *to)
{
    const conv *c = kernel->state;
    const size_t width = s->row_bytes / s->pixel_bytes, left = MIN((size_t)c->across.before, width);
    const size_t pixels = MIN((size_t)c->across.in, width - left);
    const size_t before = left * s->pixel_bytes, end = before + pixels * s->pixel_bytes;
    const int padding = padding_of(s, quant);
    const int64_t step = c->down.taps == 1 ? c->down.stride : 1;
    const bool seamless = step == 1 && pixels == width && pixels == (size_t)c->across.in;
    while (rows.count) {
        size_t together = 1;
        if (rows.y < 0 || rows.y >= c->down.in) {
            memset(to, padding, s->row_bytes);
        } else {
            const size_t row = rows.top + (size_t)rows.y;
            if (seamless)
                together = cpu_adjacent_rows(task, kernel->in, row,
                                             MIN(rows.count, (size_t)(c->down.in - rows.y)));
            const void *from = cpu_row(task, kernel->in, row);
            const size_t count = together * pixels * c->in_channels;
            if (before)
                memset(to, padding, before);
            if (quant)
                s->ukernels->quantise(to + before, s->form.dtype, from, count, *quant);
            else
                s->ukernels->change_form(to + before, s->form, from, kernel->in->buffer->form,
                                         count);
            if (end < s->row_bytes)
                memset(to + end, padding, s->row_bytes - end);
        }
        rows.y += (int64_t)together * step;
        rows.count -= together;
        to += together * s->row_bytes;
    }
}

void staging_fill(const staging *s, const cpu_kernel *kernel, const cpu_task *task, cpu_range rows,
                  const dynamic_quant *quant, char *to)
{
    const conv *c = kernel->state;
    const size_t image = rows.first / (size_t)c->down.out, count = rows.end - rows.first;
    const int64_t y = (int64_t)(rows.first - image * (size_t)c->down.out);
    stretch next = { image * (size_t)c->down.in, y * c->down.stride - c->down.before,
                     staging_rows(s, c, count) };
    if (s->tap_step == (size_t)c->down.dilation) {
        fill_stretch(s, kernel, task, next, quant, to);
        return;
    }
    next.count = (count - 1) * s->row_step + 1;
    for (size_t tap = 0; tap < (size_t)c->down.taps; tap++, next.y += c->down.dilation)
        fill_stretch(s, kernel, task, next, quant, to + tap * s->tap_step * s->row_bytes);
}

static void run_ranges(const cpu_kernel *kernel, const cpu_task *task)
{
    const convert_ukernels *ukernels = kernel->isa->convert;
    for (size_t row = task->rows.first; row < task->rows.end; row++)
        *(float_range *)cpu_row(task, kernel->out, row) = ukernels->range(
            (const float *)cpu_row(task, kernel->in, row), kernel->in->row_bytes / 4);
}

/* One for each row, so that their kernel can share its producer's band; but not for each pixel. */
static size_t ranges_per_image(const conv *c)
{
    return c->across.in == 1 ? 1 : (size_t)c->down.in;
}

plait_status staging_lower_ranges(cpu_builder *builder, const conv *c, cpu_port *port)
{
    static const cpu_kernel_type type = { "range", .run = run_ranges };
    const size_t rows = c->images * ranges_per_image(c);
    const plait_tensor like = { .dtype = PLAIT_F32, .rank = 2, .dim = { (int32_t)rows, 2 } },
                       *ranges;
    cpu_kernel *kernel;
    PLAIT_TRY(cpu_temporary(builder, &like, &ranges));
    PLAIT_TRY(cpu_kernel_new(builder, &type, c->node, 1, 1, &kernel));
    *kernel->in = cpu_read(c->x, PLAIT_F32, rows);
    *kernel->out = cpu_write(ranges, false, rows);
    kernel->rows = rows;
    kernel->cycles = builder->costs->convert_element * (double)kernel->in->count +
                     builder->costs->norm_row * (double)rows;
    PLAIT_TRY(cpu_emit(builder, kernel));
    *port = cpu_read(ranges, PLAIT_F32, 0);
    return PLAIT_OK;
}

dynamic_quant staging_quant(const cpu_task *task, const cpu_port *ranges, const conv *c, size_t row,
                            bool asymmetric)
{
    const size_t height = ranges_per_image(c);
    const float_range *each =
        (const float_range *)cpu_data(task, ranges) + row / (size_t)c->down.out * height;
    float_range all = { 0, 0 };
    for (size_t y = 0; y < height; y++)
        all = (float_range){ MIN(each[y].min, all.min), MAX(each[y].max, all.max) };
    return dynamic_quant_of(all.min, all.max, asymmetric);
}
