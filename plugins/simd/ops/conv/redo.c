#include "simd/ops/conv/redo.h"

/* Magnitudes are compared as their bits, by which NaN is above infinity. From 2^100 on, Winograd's
 * transforms might overflow. */
enum { INFINITY_BITS = 0x7f800000, HUGE_BITS = (127 + 100) << 23 };
/* An input is an outlier to an output if it is this many times all that the output's filter covers.
 * Winograd's algorithm leaks under 1e-6 of an input. */
enum { OUTLIER_RATIO = 128 };
/* A multiple of the side of every tile. */
enum { TILE = 4 };
enum { BATCH = 32 };

/* Pixels wait here, so that each filter is fetched once for many. */
typedef struct queue {
    const redo_job *job;
    const conv *c;
    size_t count, row[BATCH], x[BATCH];
} queue;

static size_t window_depth(const conv *c)
{
    return (size_t)c->down.taps * (size_t)c->across.taps * (c->in_channels / c->groups);
}

size_t redo_scratch_bytes(const conv *c)
{
    return (BATCH + 2) * window_depth(c) * sizeof(float);
}

void redo_read_weights(cpu_kernel *kernel)
{
    const conv *c = kernel->state;
    if (!c->w->constant)
        kernel->in[CONV_W] = cpu_read(c->w, PLAIT_F32, 0);
    if (c->bias && !c->bias->constant)
        kernel->in[CONV_BIAS] = cpu_read(c->bias, PLAIT_F32, 0);
}

plait_status redo_keep_weights(cpu_builder *builder, cpu_kernel *kernel)
{
    const conv *c = kernel->state;
    if (c->w->constant)
        PLAIT_TRY(cpu_pack_copy(builder, c->w, &kernel->in[CONV_W]));
    if (c->bias && c->bias->constant)
        PLAIT_TRY(cpu_pack_copy(builder, c->bias, &kernel->in[CONV_BIAS]));
    return PLAIT_OK;
}

static const float *kept_filter(const cpu_kernel *kernel, const cpu_task *task, size_t channel,
                                float *room)
{
    (void)room;
    const conv *c = kernel->state;
    return (const float *)cpu_data(task, &kernel->in[CONV_W]) +
           channel % c->filters * c->filter_stride;
}

redo_job redo_job_of(const cpu_kernel *kernel, const cpu_task *task, size_t at)
{
    const conv *c = kernel->state;
    const float *bias = c->bias ? (const float *)cpu_data(task, &kernel->in[CONV_BIAS]) : NULL;
    return (redo_job){ kernel, task, at, { 0, c->out_channels }, kept_filter, bias };
}

static int64_t tap_position(const window_axis *axis, size_t output, size_t tap)
{
    return (int64_t)output * axis->stride + (int64_t)tap * axis->dilation - axis->before;
}

static const float *input_at(const queue *q, size_t row, size_t x)
{
    return (const float *)cpu_row(q->job->task, q->job->kernel->in, row) + x * q->c->in_channels;
}

/* Lists what a channel's filter covers, for each pixel: the taps that it has, of its own group. */
static void gather_patches(const queue *q, size_t channel, float *patches)
{
    const conv *c = q->c;
    const size_t depth = c->in_channels / c->groups,
                 group = channel / (c->out_channels / c->groups);
    for (size_t ty = 0; ty < (size_t)c->down.taps; ty++)
        for (size_t tx = 0; tx < (size_t)c->across.taps; tx++) {
            if (conv_tap_offset(c, channel, ty, tx) < 0)
                continue;
            for (size_t i = 0; i < q->count; i++) {
                const size_t top = q->row[i] / (size_t)c->down.out * (size_t)c->down.in;
                const int64_t y = tap_position(&c->down, q->row[i] % (size_t)c->down.out, ty),
                              x = tap_position(&c->across, q->x[i], tx);
                float *to = patches + i * window_depth(c);
                if (y < 0 || y >= c->down.in || x < 0 || x >= c->across.in)
                    memset(to, 0, depth * sizeof *to);
                else
                    memcpy(to, input_at(q, top + (size_t)y, (size_t)x) + group * depth,
                           depth * sizeof *to);
            }
            patches += depth;
        }
}

/* Lists a filter in the same order, and returns its length. */
static size_t gather_filter(const conv *c, size_t channel, const float *filter, float *to)
{
    const size_t depth = c->in_channels / c->groups;
    size_t length = 0;
    for (size_t ty = 0; ty < (size_t)c->down.taps; ty++)
        for (size_t tx = 0; tx < (size_t)c->across.taps; tx++) {
            const ptrdiff_t offset = conv_tap_offset(c, channel, ty, tx);
            if (offset >= 0) {
                memcpy(to + length, filter + offset, depth * sizeof *to);
                length += depth;
            }
        }
    return length;
}

static void store(const queue *q, size_t i, size_t channel, float y)
{
    const redo_job *job = q->job;
    const conv *c = q->c;
    const size_t at = q->x[i] * c->out_channels + channel;
    if (job->bias)
        y += job->bias[channel % c->filters];
    if (c->residual)
        y += ((const float *)cpu_row(job->task, &job->kernel->in[CONV_RESIDUAL], q->row[i]))[at];
    y = conv_clamped(c, y);
    ((float *)cpu_row(job->task, job->kernel->out, q->row[i]))[at] =
        c->slope && y < 0 ? y * ((const float *)c->slope)[channel] : y;
}

static void flush(queue *q)
{
    const redo_job *job = q->job;
    const conv *c = q->c;
    const size_t pitch = window_depth(c), alike = c->filters / c->groups;
    float *room = (float *)((char *)job->task->scratch + job->at), *filter = room + pitch,
          *patches = filter + pitch;
    for (size_t channel = job->channels.first; q->count && channel < job->channels.end; channel++) {
        if (channel == job->channels.first || channel % alike == 0)
            gather_patches(q, channel, patches);
        const size_t length =
            gather_filter(c, channel, job->filter(job->kernel, job->task, channel, room), filter);
        float sums[BATCH];
        c->isa->ukernels->attention->times_matrix(&(vector_product){
            sums, filter, patches, length, q->count, 1, (ptrdiff_t)pitch, .ahead = patches });
        for (size_t i = 0; i < q->count; i++)
            store(q, i, channel, sums[i]);
    }
    q->count = 0;
}

static void enqueue(queue *q, size_t row, size_t x)
{
    q->row[q->count] = row;
    q->x[q->count] = x;
    if (++q->count == BATCH)
        flush(q);
}

void redo_nans(const cpu_kernel *kernel, const cpu_task *task, size_t at, cpu_range pixels)
{
    const conv *c = kernel->state;
    const size_t channels = c->out_channels, width = (size_t)c->across.out;
    const float *y = (const float *)cpu_row(task, kernel->out, task->rows.first);
    if (c->isa->convert->peak(y + pixels.first * channels,
                              (pixels.end - pixels.first) * channels) <= INFINITY_BITS)
        return;
    const redo_job job = redo_job_of(kernel, task, at);
    queue q = { &job, c };
    for (size_t i = pixels.first; i < pixels.end; i++)
        if (c->isa->convert->peak(y + i * channels, channels) > INFINITY_BITS)
            enqueue(&q, task->rows.first + i / width, i % width);
    flush(&q);
}

void redo_rows(const redo_job *job, const uint32_t *rows, size_t count)
{
    queue q = { job, job->kernel->state };
    for (size_t i = 0; i < count; i++)
        enqueue(&q, rows[i], 0);
    flush(&q);
}

/* The least magnitude that an output must cover. */
static uint32_t least_beside(uint32_t peak)
{
    return peak < HUGE_BITS ? bits_of_float(float_from_bits(peak) / OUTLIER_RATIO)
                            : INFINITY_BITS + 1;
}

bool redo_is_outlier(uint32_t peak, uint32_t covered_peak)
{
    return peak >= HUGE_BITS || covered_peak < least_beside(peak);
}

/* The inputs that some outputs cover, along an axis with no dilation. */
static cpu_range covered(const window_axis *axis, size_t first, size_t last)
{
    const int64_t start = tap_position(axis, first, 0),
                  end = tap_position(axis, last, (size_t)axis->taps);
    return (cpu_range){ (size_t)CLAMP(start, 0, axis->in), (size_t)CLAMP(end, 0, axis->in) };
}

static cpu_range covered_rows(const conv *c, size_t row)
{
    const size_t image = (uint32_t)row / (uint32_t)c->down.out,
                 y = row - image * (size_t)c->down.out;
    const cpu_range rows = covered(&c->down, y, y);
    return (cpu_range){ image * (size_t)c->down.in + rows.first,
                        image * (size_t)c->down.in + rows.end };
}

static uint32_t peak_of(const queue *q, cpu_range rows, cpu_range columns)
{
    uint32_t peak = 0;
    for (size_t row = rows.first; row < rows.end; row++) {
        const uint32_t own = q->c->isa->convert->peak(
            input_at(q, row, columns.first), (columns.end - columns.first) * q->c->in_channels);
        peak = MAX(peak, own);
    }
    return peak;
}

/* Whether a quick look shows that each output covers a magnitude of at least `least`. Rows are cut
 * into runs of half a filter, so that every output covers a whole run of some row looked at. */
static bool all_cover(const queue *q, cpu_range rows, cpu_range columns, uint32_t least)
{
    const conv *c = q->c;
    const cpu_range left = covered(&c->across, columns.first, columns.first),
                    right = covered(&c->across, columns.end - 1, columns.end - 1);
    const size_t run =
        MIN(((size_t)c->across.taps + 1) / 2, MIN(left.end - left.first, right.end - right.first));
    size_t unseen = 0;
    for (size_t row = rows.first; row < rows.end; row++) {
        const cpu_range own = covered_rows(c, row);
        if (!run || own.first == own.end)
            return false;
        if (own.first < unseen)
            continue;
        unseen = own.end;
        if (!c->isa->convert->all_reach(input_at(q, own.end - 1, left.first),
                                        (right.end - left.first) * c->in_channels,
                                        run * c->in_channels, least))
            return false;
    }
    return true;
}

static size_t middle_of(cpu_range range)
{
    return range.first + divide_up(range.end - range.first, 2 * TILE) * TILE;
}

/* Halves a doubtful region down to single tiles. Returns its inputs' greatest magnitude. */
static uint32_t check(queue *q, cpu_range rows, cpu_range columns)
{
    const cpu_kernel *kernel = q->job->kernel;
    const cpu_range reached = { kernel->in->window(kernel, rows.first).first,
                                kernel->in->window(kernel, rows.end - 1).end };
    const uint32_t peak =
        peak_of(q, reached, covered(&q->c->across, columns.first, columns.end - 1));
    const uint32_t least = least_beside(peak);
    if (peak < HUGE_BITS && all_cover(q, rows, columns, least))
        return peak;
    if (rows.end - rows.first > TILE) {
        check(q, (cpu_range){ rows.first, middle_of(rows) }, columns);
        check(q, (cpu_range){ middle_of(rows), rows.end }, columns);
    } else if (columns.end - columns.first > TILE) {
        check(q, rows, (cpu_range){ columns.first, middle_of(columns) });
        check(q, rows, (cpu_range){ middle_of(columns), columns.end });
    } else {
        for (size_t row = rows.first; row < rows.end; row++)
            for (size_t x = columns.first; x < columns.end; x++)
                if (peak_of(q, covered_rows(q->c, row), covered(&q->c->across, x, x)) < least)
                    enqueue(q, row, x);
    }
    return peak;
}

bool redo_outliers(const redo_job *job, cpu_range rows, cpu_range columns)
{
    queue q;
    q.job = job;
    q.c = job->kernel->state;
    q.count = 0;
    const uint32_t peak = check(&q, rows, columns);
    flush(&q);
    return peak >= HUGE_BITS;
}
