/* Winograd's algorithm along a line, for float filters of three taps or more at any dilation.
 *
 * A tile is four outputs that lie one dilation apart, so a block of four dilations holds as many
 * tiles as the dilation. A long filter is cut into pieces of four taps, of which the last may have
 * five. Each piece then reads the transformed input of the next block, so all share one transform,
 * and each position is one matrix product with a segment for each piece. */
#include "common/scratch.h"
#include "simd/ops/conv/points.h"
#include "simd/ops/conv/redo.h"
#include "simd/ops/conv/weights.h"

enum { TILE = WINOGRAD_LINE_TILE, MOST = WINOGRAD_MAX_POINTS };
/* Of a chunk. With fewer, the weights pass through the cache too often. */
enum { LEAST_TILES = 48, MOST_TILES = 192 };
enum { LINE_FLOATS = 16 }; /* Between positions, so that they do not share the cache's sets. */

/* Its rows are the line's pixels. */
typedef struct line {
    conv conv;
    size_t positions, pieces, piece_taps, dilation, chunk_blocks;
    /* The transforms' factors, by source and then by result. */
    float of_inputs[MOST][MOST], of_taps[MOST][MOST], of_sums[MOST][MOST];
    gemm_plan plan;
    size_t position_bytes; /* Of the packed weights, which the bias follows. */
    int32_t *segment_offsets;
} line;

typedef struct workspace {
    float *inputs, *sums, *zeros, *unused;
    size_t input_stride, sum_stride; /* From one position to the next. */
    const float **pixels;
    uint32_t *peaks;
} workspace;

/* The pixels that the tiles of this many blocks read. */
static size_t reach_of(const line *self, size_t blocks)
{
    return ((blocks + self->pieces - 2) * TILE + self->positions) * self->dilation;
}

static workspace carve(const line *self, scratch *block)
{
    const conv *c = &self->conv;
    const size_t tiles = self->chunk_blocks * self->dilation,
                 reach = reach_of(self, self->chunk_blocks);
    workspace w = { .input_stride = (tiles + (self->pieces - 1) * self->dilation) * c->in_channels +
                                    LINE_FLOATS,
                    .sum_stride = tiles * c->filters + LINE_FLOATS };
    w.inputs = SCRATCH_TAKE(block, float, self->positions *w.input_stride);
    w.sums = SCRATCH_TAKE(block, float, self->positions *w.sum_stride);
    w.zeros = SCRATCH_TAKE(block, float, MAX(c->in_channels, c->filters));
    w.unused = SCRATCH_TAKE(block, float, c->filters);
    w.pixels = SCRATCH_TAKE(block, const float *, reach);
    w.peaks = SCRATCH_TAKE(block, uint32_t, reach);
    return w;
}

/* Pixels that none of these rows reads count as zeros. Returns whether the magnitudes of the rest
 * lie close enough for none to be an outlier. */
static bool list_pixels(const cpu_kernel *kernel, const cpu_task *task, const workspace *w,
                        cpu_range rows, size_t count)
{
    const conv *c = kernel->state;
    const size_t image = rows.first / (size_t)c->down.out, top = image * (size_t)c->down.in;
    const int64_t first = (int64_t)(rows.first - image * (size_t)c->down.out) - c->down.before;
    const int64_t end = MIN(first + (int64_t)(rows.end - rows.first) +
                                (int64_t)(c->down.taps - 1) * c->down.dilation,
                            c->down.in);
    uint32_t least = UINT32_MAX, most = 0;
    for (size_t i = 0, adjacent = 0; i < count; i++) {
        const int64_t at = first + (int64_t)i;
        w->pixels[i] = w->zeros;
        w->peaks[i] = 0;
        if (at < 0 || at >= end)
            continue;
        w->pixels[i] = adjacent ? w->pixels[i - 1] + c->in_channels
                                : (const float *)cpu_row(task, kernel->in, top + (size_t)at);
        adjacent =
            (adjacent ? adjacent : cpu_adjacent_rows(task, kernel->in, top + (size_t)at, count)) -
            1;
        w->peaks[i] = c->isa->convert->peak(w->pixels[i], c->in_channels);
        least = MIN(least, w->peaks[i]);
        most = MAX(most, w->peaks[i]);
    }
    const bool all_cover_one = MAX(-first, first + (int64_t)(rows.end - rows.first) - c->down.in) <
                                   1 + (int64_t)(c->down.taps - 1) * c->down.dilation &&
                               c->down.dilation <= c->down.in;
    return all_cover_one && !redo_is_outlier(most, least);
}

static void transform_inputs(const line *self, const workspace *w, size_t blocks)
{
    const size_t dilation = self->dilation, channels = self->conv.in_channels;
    winograd_mix job = { self->positions, self->positions, channels, self->of_inputs };
    for (size_t block = 0, tile = 0; block < blocks + self->pieces - 1; block++)
        for (size_t phase = 0; phase < dilation; phase++, tile++) {
            for (size_t p = 0; p < self->positions; p++) {
                job.from[p] = w->pixels[(block * TILE + p) * dilation + phase];
                job.to[p] = w->inputs + p * w->input_stride + tile * channels;
            }
            self->conv.isa->ukernels->winograd_mix(&job);
        }
}

static const float *bias_of(const line *self, const char *packed)
{
    return (const float *)(packed + self->positions * self->position_bytes);
}

static void multiply(const line *self, const char *packed, const workspace *w, size_t tiles)
{
    const conv *c = &self->conv;
    for (size_t p = 0; p < self->positions; p++)
        gemm_run(&self->plan,
                 &(gemm_job){ .m = tiles,
                              .a = w->inputs + p * w->input_stride,
                              .a_stride = c->in_channels * sizeof(float),
                              .segment_offsets = self->segment_offsets,
                              .packed = packed + p * self->position_bytes,
                              .c = w->sums + p * w->sum_stride,
                              .c_stride = c->filters * sizeof(float),
                              .epilogue = &(cpu_epilogue){ .bias = p == CONV_BIAS_POSITION
                                                                       ? bias_of(self, packed)
                                                                       : NULL } });
}

static void transform_sums(const cpu_kernel *kernel, const cpu_task *task, const workspace *w,
                           cpu_range rows, size_t tiles)
{
    const line *self = kernel->state;
    const conv *c = &self->conv;
    const size_t dilation = self->dilation, count = rows.end - rows.first;
    float *y = (float *)cpu_row(task, kernel->out, rows.first);
    const float *residual =
        c->residual ? (const float *)cpu_row(task, &kernel->in[CONV_RESIDUAL], rows.first) : NULL;
    winograd_mix job = { self->positions, TILE, c->filters, self->of_sums, c->clamp };
    for (size_t tile = 0, first = 0; tile < tiles; first += TILE * dilation)
        for (size_t phase = 0; phase < dilation && tile < tiles; phase++, tile++) {
            for (size_t p = 0; p < self->positions; p++)
                job.from[p] = w->sums + p * w->sum_stride + tile * c->filters;
            for (size_t i = 0, at = first + phase; i < TILE; i++, at += dilation) {
                job.to[i] = at < count ? y + at * c->filters : w->unused;
                if (residual)
                    job.addend[i] = at < count ? residual + at * c->filters : w->zeros;
            }
            c->isa->ukernels->winograd_mix(&job);
        }
}

/* The taps of a piece, which begin at tap TILE * piece of the filter. */
static size_t taps_in(const line *self, size_t piece)
{
    return piece + 1 < self->pieces ? TILE : self->conv.filter_height - TILE * piece;
}

/* A tap is what the first output of a tile makes of an input that is 1 there and 0 elsewhere. */
static const float *restored_filter(const cpu_kernel *kernel, const cpu_task *task, size_t channel,
                                    float *room)
{
    const line *self = kernel->state;
    const size_t depth = self->conv.in_channels;
    memset(room, 0, self->conv.filter_height * depth * sizeof *room);
    for (size_t p = 0; p < self->positions; p++) {
        size_t stride;
        const float *u = gemm_packed_column(
            &self->plan, cpu_data(task, &kernel->in[CONV_PACKED]) + p * self->position_bytes,
            channel, &stride);
        for (size_t piece = 0; piece < self->pieces; piece++)
            for (size_t tap = 0; tap < taps_in(self, piece); tap++)
                for (size_t i = 0; i < depth; i++)
                    room[(TILE * piece + tap) * depth + i] += self->of_sums[p][0] *
                                                              self->of_inputs[tap][p] *
                                                              u[(piece * depth + i) * stride];
    }
    return room;
}

static uint32_t peak_along(const uint32_t *peaks, size_t count, size_t step)
{
    uint32_t peak = 0;
    for (size_t i = 0; i < count; i++)
        peak = MAX(peak, peaks[i * step]);
    return peak;
}

/* The list of rows takes the place of the sums. */
static void redo_doubtful(const cpu_kernel *kernel, const cpu_task *task, const workspace *w,
                          cpu_range rows, size_t at)
{
    const line *self = kernel->state;
    const size_t dilation = self->dilation, tile_reach = reach_of(self, 1) / dilation;
    uint32_t *doubtful = (uint32_t *)w->sums;
    size_t count = 0;
    for (size_t i = 0; i < rows.end - rows.first; i++) {
        const size_t tile_start = i - i / dilation % TILE * dilation;
        if (redo_is_outlier(peak_along(w->peaks + tile_start, tile_reach, dilation),
                            peak_along(w->peaks + i, self->conv.filter_height, dilation)))
            doubtful[count++] = (uint32_t)(rows.first + i);
    }
    const redo_job job = { kernel,
                           task,
                           at,
                           { 0, self->conv.filters },
                           restored_filter,
                           bias_of(self, cpu_data(task, &kernel->in[CONV_PACKED])) };
    redo_rows(&job, doubtful, count);
}

static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const line *self = kernel->state;
    const size_t block_rows = TILE * self->dilation, length = (size_t)self->conv.down.out;
    scratch block = { task->scratch, 0 };
    const workspace w = carve(self, &block);
    memset(w.zeros, 0, MAX(self->conv.in_channels, self->conv.filters) * sizeof *w.zeros);
    for (cpu_range rows = { task->rows.first, task->rows.first }; rows.end < task->rows.end;
         rows.first = rows.end) {
        const size_t left = MIN(task->rows.end - rows.first, length - rows.first % length);
        const size_t blocks_left = divide_up(left, block_rows),
                     blocks = divide_up(blocks_left, divide_up(blocks_left, self->chunk_blocks));
        rows.end = rows.first + MIN(left, blocks * block_rows);
        const size_t tiles = (blocks - 1) * self->dilation +
                             MIN(rows.end - rows.first - (blocks - 1) * block_rows, self->dilation);
        const bool is_even = list_pixels(kernel, task, &w, rows, reach_of(self, blocks));
        transform_inputs(self, &w, blocks);
        multiply(self, cpu_data(task, &kernel->in[CONV_PACKED]), &w, tiles);
        transform_sums(kernel, task, &w, rows, tiles);
        if (!is_even)
            redo_doubtful(kernel, task, &w, rows, block.used);
    }
}

static void fill(const weight_source *source, const void *context, char *memory, void *room)
{
    const line *self = context;
    const conv *c = &self->conv;
    const size_t depth = c->in_channels, length = self->pieces * depth, lanes = c->isa->lanes;
    float *filter = room, *columns = filter + c->filter_height * depth;
    winograd_mix job = { 0, self->positions, depth, self->of_taps };
    for (size_t channel = 0; channel < c->filters; channel++) {
        weights_read(source, channel, 0, c->filter_height * depth, PLAIT_F32, filter);
        ((float *)bias_of(self, memory))[channel] = weights_real_bias(source, channel);
        for (size_t piece = 0; piece < self->pieces; piece++) {
            job.source_count = taps_in(self, piece);
            for (size_t tap = 0; tap < job.source_count; tap++)
                job.from[tap] = filter + (TILE * piece + tap) * depth;
            for (size_t p = 0; p < self->positions; p++)
                job.to[p] = columns + (p * lanes + channel % lanes) * length + piece * depth;
            c->isa->ukernels->winograd_mix(&job);
        }
        for (size_t p = 0; p < self->positions && (channel + 1) % lanes == 0; p++)
            gemm_pack_vector(&self->plan, channel / lanes, columns + p * lanes * length,
                             length * sizeof(float), memory + p * self->position_bytes);
    }
}

static plait_status prepare(cpu_builder *builder, cpu_kernel *kernel)
{
    line *self = kernel->state;
    const conv *c = &self->conv;
    self->chunk_blocks =
        MIN(self->chunk_blocks, divide_up(kernel->band_rows, TILE * self->dilation));
    scratch block = { 0 };
    (void)carve(self, &block);
    kernel->scratch_bytes = block.used + redo_scratch_bytes(c);
    ARENA_NEW(builder->arena, self->segment_offsets, self->pieces, builder->err);
    for (size_t piece = 0; piece < self->pieces; piece++)
        self->segment_offsets[piece] =
            (int32_t)(piece * self->dilation * c->in_channels * sizeof(float));
    const weight_layout layout = {
        { WINOGRAD_LINE_TILE, self->positions, self->pieces, self->plan.panel_vectors, SIZE_MAX },
        self->positions * self->position_bytes + c->filters * sizeof(float),
        (c->filter_height + self->positions * c->isa->lanes * self->pieces) * c->in_channels *
            sizeof(float),
        fill,
        self,
    };
    return weights_prepare(builder, c, &layout, &kernel->in[CONV_PACKED]);
}

/* Without its factors. */
static line line_of(const cpu_builder *builder, const conv *c)
{
    line self = { *c, .dilation = (size_t)c->down.dilation,
                  .pieces = divide_up(c->filter_height - 1, TILE) };
    self.piece_taps = MAX(taps_in(&self, 0), taps_in(&self, self.pieces - 1));
    self.positions = TILE + self.piece_taps - 1;
    const size_t tile_bytes = self.positions * (c->in_channels + c->filters) * sizeof(float);
    self.chunk_blocks = divide_up(
        CLAMP(builder->device->l2_bytes / 4 / tile_bytes, LEAST_TILES, MOST_TILES), self.dilation);
    self.plan = gemm_plan_of(builder->device, builder->isa, builder->isa->gemm_f32, LEAST_TILES,
                             c->filters, self.pieces, c->in_channels);
    self.position_bytes = round_up(gemm_packed_bytes(&self.plan), 64);
    return self;
}

double conv_winograd_line_cycles(const cpu_builder *builder, const conv *c)
{
    const size_t lanes = builder->isa->lanes, length = (size_t)c->down.out;
    if (c->operands.math != MATMUL_F32 || !conv_is_column(c) || c->down.stride > 1 ||
        c->groups > 1 || c->phases_down || !conv_has_constant_weights(c) || c->filter_height < 3 ||
        c->in_channels % lanes || c->filters % lanes ||
        length < TILE * MAX((size_t)LEAST_TILES, 2 * (size_t)c->down.dilation))
        return INFINITY;
    const line self = line_of(builder, c);
    const size_t tiles = c->images * divide_up(length, TILE);
    const size_t taps =
        self.positions * (self.positions * c->in_channels + TILE * c->filters) / lanes;
    return (double)self.positions * gemm_cycles(&self.plan, tiles) +
           (double)tiles *
               (builder->costs->winograd_1d_tap * (double)taps + builder->costs->winograd_1d_row);
}

plait_status conv_lower_winograd_line(cpu_builder *builder, const conv *c)
{
    static const cpu_kernel_type type = { "winograd_line", sizeof(line), prepare, run };
    cpu_kernel *kernel;
    PLAIT_TRY(conv_kernel_new(builder, &type, c, CONV_RESIDUAL + 1, PLAIT_F32, &kernel));
    line *self = kernel->state;
    *self = line_of(builder, c);
    const winograd_factors factors = winograd_factors_of(self->positions, self->piece_taps);
    for (size_t p = 0; p < self->positions; p++)
        for (size_t i = 0; i < self->positions; i++) {
            self->of_inputs[i][p] = factors.input[p][i];
            self->of_taps[i][p] = factors.filter[p][i];
            self->of_sums[p][i] = factors.output[i][p];
        }
    if (c->residual)
        kernel->in[CONV_RESIDUAL] = cpu_read(c->residual, PLAIT_F32, kernel->rows);
    kernel->cycles = conv_winograd_line_cycles(builder, c);
    kernel->weight_bytes = self->positions * self->position_bytes;
    kernel->row_grain = TILE * round_up(LEAST_TILES, self->dilation);
    return cpu_emit(builder, kernel);
}
