/* 3 by 3 convolution by Winograd's algorithm: blocks of tiles are transformed, multiplied by one
 * matrix for each position in a tile, and transformed back. */
#include "simd/ops/conv/redo.h"
#include "simd/ops/conv/staging.h"
#include "simd/ops/conv/weights.h"

typedef struct winograd {
    conv conv;
    const winograd_ukernels *ukernels;
    gemm_plan plan;
    size_t positions, tiles_across, block_tiles;
    size_t matrix_bytes, array_bytes; /* The matrices are followed by bias and scale. */
    size_t in_bytes;                  /* One pixel of the input. */
    cpu_epilogue epilogue;
    /* In scratch: the inputs and the sums, by position; a pixel of zeros; a ragged tile; the
     * products' work; redo.h. */
    size_t in_stride, sum_stride, sums_at, zeros_at, ragged_at, work_at, redo_at;
} winograd;

static void fill(const weight_source *source, const void *context, char *memory, void *scratch)
{
    const winograd *self = context;
    const conv *c = source->conv;
    const size_t stride = self->plan.units * 4,
                 position_stride = self->plan.ukernels->lanes * stride + 64;
    float *taps = scratch;
    char *columns = (char *)(taps + 9 * c->in_channels);
    memset(columns, 0, self->positions * position_stride);
    for (size_t vector = 0; vector < self->plan.vectors; vector++) {
        const cpu_range filters = gemm_vector_columns(&self->plan, vector);
        for (size_t i = filters.first; i < filters.end; i++) {
            weights_read(source, i, 0, 9 * c->in_channels, PLAIT_F32, taps);
            self->ukernels->filter(taps, c->in_channels, columns + (i - filters.first) * stride,
                                   position_stride);
        }
        for (size_t p = 0; p < self->positions; p++)
            gemm_pack_vector(&self->plan, vector, columns + p * position_stride, stride,
                             memory + p * self->matrix_bytes);
    }
    float *bias = (float *)(memory + self->positions * self->matrix_bytes);
    for (size_t i = 0; i < c->filters; i++) {
        const bool real = c->operands.math == MATMUL_F32;
        bias[i] = real ? weights_real_bias(source, i)
                       : float_from_bits((uint32_t)weights_integer_bias(source, i));
        bias[self->array_bytes / 4 + i] = real ? 0 : matmul_scale(&c->operands, i);
    }
}

static weight_layout layout_of(const winograd *self)
{
    const size_t position_stride = self->plan.ukernels->lanes * self->plan.units * 4 + 64;
    return (weight_layout){ { (uintptr_t)self->ukernels, self->plan.panel_vectors,
                              (uintptr_t)self->plan.ukernels },
                            self->positions * self->matrix_bytes + 2 * self->array_bytes,
                            36 * self->conv.in_channels + self->positions * position_stride,
                            fill,
                            self };
}

/* Tiles count across, then down, within some rows of one image. */
typedef struct place {
    size_t row, x, height, width;
} place;

static place place_of(const winograd *self, cpu_range rows, size_t tile)
{
    const size_t size = self->ukernels->size, down = (uint32_t)tile / (uint32_t)self->tiles_across;
    const size_t row = rows.first + down * size, x = (tile - down * self->tiles_across) * size;
    return (place){ row, x, MIN(size, rows.end - row),
                    MIN(size, (size_t)self->conv.across.out - x) };
}

/* Pixels outside the image, or that only missing outputs would need, read as zero. The input's rows
 * stay in `lines` from one tile to the next across. */
static void transform_input(const cpu_kernel *kernel, const cpu_task *task, place at, size_t slot,
                            const char **lines)
{
    const winograd *self = kernel->state;
    const conv *c = &self->conv;
    const size_t side = self->ukernels->size + 2, height = (size_t)c->down.in;
    if (slot == 0 || at.x == 0) {
        const size_t image = at.row / (size_t)c->down.out;
        const size_t top = at.row % (size_t)c->down.out - (size_t)c->down.before;
        for (size_t y = 0; y < side; y++)
            lines[y] = top + y < height && y < at.height + 2
                           ? cpu_row(task, kernel->in, image * height + top + y)
                           : NULL;
    }
    const char *pixels[WINOGRAD_MAX_SIDE * WINOGRAD_MAX_SIDE],
        *zeros = (char *)task->scratch + self->zeros_at;
    const int64_t left = (int64_t)at.x - c->across.before;
    const int64_t first = MAX(-left, 0), end = MIN(c->across.in - left, (int64_t)side);
    for (size_t i = 0; i < COUNT_OF(pixels); i++)
        pixels[i] = zeros;
    for (size_t y = 0; y < side; y++)
        for (int64_t x = first; lines[y] && x < end; x++)
            pixels[y * side + (size_t)x] = lines[y] + (size_t)(left + x) * self->in_bytes;
    self->ukernels->input(pixels, c->in_channels, (char *)task->scratch + slot * self->in_bytes,
                          self->in_stride);
}

static void transform_output(const cpu_kernel *kernel, const cpu_task *task, place at, size_t slot,
                             cpu_range channels, const cpu_epilogue *epilogue)
{
    const winograd *self = kernel->state;
    const size_t size = self->ukernels->size, bytes = cpu_element_bytes(kernel->out);
    const size_t pixel = self->conv.filters * bytes, first = channels.first * bytes;
    const char *sums = (char *)task->scratch + self->sums_at + slot * self->conv.filters * 4;
    char *out = cpu_row(task, kernel->out, at.row) + at.x * pixel;
    if (at.height == size && at.width == size) {
        self->ukernels->output(sums, self->sum_stride, channels, epilogue, out, pixel,
                               kernel->out->row_bytes);
        return;
    }
    char *whole = (char *)task->scratch + self->ragged_at;
    self->ukernels->output(sums, self->sum_stride, channels, epilogue, whole, pixel, size * pixel);
    for (size_t y = 0; y < at.height; y++)
        self->plan.convert->copy_rows(out + y * kernel->out->row_bytes + first, pixel,
                                      whole + y * size * pixel + first, pixel, at.width,
                                      channels.end * bytes - first);
}

static void restore_line(const winograd_ukernels *transform, const float *u, size_t u_stride,
                         float *taps, size_t tap_stride)
{
    taps[0] = transform->first * u[0];
    taps[tap_stride] = transform->middle * (u[u_stride] - u[2 * u_stride]);
    taps[2 * tap_stride] = u[(transform->size + 1) * u_stride];
}

/* From the transformed weights, which saves keeping the model's too. */
static const float *restore_filter(const cpu_kernel *kernel, const cpu_task *task, size_t channel,
                                   float *room)
{
    const winograd *self = kernel->state;
    const size_t side = self->ukernels->size + 2, depth = self->conv.in_channels,
                 apart = self->matrix_bytes / sizeof(float);
    size_t stride;
    const float *u =
        gemm_packed_column(&self->plan, cpu_data(task, &kernel->in[CONV_PACKED]), channel, &stride);
    for (size_t i = 0; i < depth; i++, u += stride) {
        float rows[WINOGRAD_MAX_SIDE][3];
        for (size_t y = 0; y < side; y++)
            restore_line(self->ukernels, u + y * side * apart, apart, rows[y], 1);
        for (size_t x = 0; x < 3; x++)
            restore_line(self->ukernels, &rows[0][0] + x, 3, room + x * depth + i, 3 * depth);
    }
    return room;
}

/* Weights that were scaled to int16 are too coarse to restore, so the model's are kept. */
static redo_job redo_job_for(const cpu_kernel *kernel, const cpu_task *task, cpu_range channels,
                             const float *bias)
{
    const winograd *self = kernel->state;
    redo_job job = { kernel, task, self->redo_at, channels, restore_filter, bias };
    if (self->plan.scaling)
        job.filter = redo_job_of(kernel, task, self->redo_at).filter;
    return job;
}

/* The tiles are whole rows of tiles, and perhaps parts of one before and after those. */
static void check_tiles(const redo_job *job, cpu_range rows, cpu_range tiles)
{
    const winograd *self = job->kernel->state;
    while (tiles.first < tiles.end) {
        const place first = place_of(self, rows, tiles.first);
        size_t count = tiles.end - tiles.first;
        if (first.x || count < self->tiles_across)
            count = MIN(count, self->tiles_across - first.x / self->ukernels->size);
        else
            count -= count % self->tiles_across;
        tiles.first += count;
        const place last = place_of(self, rows, tiles.first - 1);
        redo_outliers(job, (cpu_range){ first.row, last.row + last.height },
                      (cpu_range){ first.x, last.x + last.width });
    }
}

static void run_block(const cpu_kernel *kernel, const cpu_task *task, cpu_range rows,
                      gemm_share block)
{
    const winograd *self = kernel->state;
    const size_t count = block.rows.end - block.rows.first, lanes = self->plan.ukernels->lanes;
    const char *weights = cpu_data(task, &kernel->in[CONV_PACKED]);
    const char *lines[WINOGRAD_MAX_SIDE];
    for (size_t i = 0; i < count; i++)
        transform_input(kernel, task, place_of(self, rows, block.rows.first + i), i, lines);

    const cpu_epilogue raw = { 0 };
    gemm_job job = { .m = count,
                     .a_stride = self->in_bytes,
                     .c_stride = self->conv.filters * 4,
                     .epilogue = &raw,
                     .work = (char *)task->scratch + self->work_at };
    for (size_t p = 0; p < self->positions; p++, weights += self->matrix_bytes) {
        job.a = (char *)task->scratch + p * self->in_stride;
        job.packed = weights;
        job.c = (char *)task->scratch + self->sums_at + p * self->sum_stride;
        gemm_run_share(&self->plan, &job, (gemm_share){ { 0, count }, block.vectors });
    }

    cpu_epilogue epilogue = self->epilogue;
    epilogue.bias = weights;
    epilogue.scale = (const float *)(weights + self->array_bytes);
    const cpu_range channels = { block.vectors.first * lanes,
                                 MIN(block.vectors.end * lanes, self->conv.filters) };
    for (size_t i = 0; i < count; i++)
        transform_output(kernel, task, place_of(self, rows, block.rows.first + i), i, channels,
                         &epilogue);
    if (self->conv.operands.math == MATMUL_F32) {
        const redo_job redo = redo_job_for(kernel, task, channels, epilogue.bias);
        check_tiles(&redo, rows, block.rows);
    }
}

static void run(const cpu_kernel *kernel, const cpu_task *task)
{
    const winograd *self = kernel->state;
    memset((char *)task->scratch + self->zeros_at, 0, self->in_bytes);
    for (cpu_range left = task->rows; left.first < left.end;) {
        const cpu_range rows = staging_next_rows(&self->conv, left, SIZE_MAX);
        const size_t tiles =
            divide_up(rows.end - rows.first, self->ukernels->size) * self->tiles_across;
        /* Tiles are the cheaper thing to share, unless the weights are too large to cache. */
        gemm_share share = { cpu_share(tiles, task->part, task->parts), { 0, self->plan.vectors } };
        if (tiles <= MAX(self->block_tiles, 6 * task->parts))
            share = gemm_share_of(&self->plan, tiles, task->part, task->parts);
        const cpu_range mine = share.rows;
        const size_t count = mine.end - mine.first, blocks = divide_up(count, self->block_tiles);
        for (size_t i = 0; i < blocks; i++) {
            const cpu_range block = cpu_share(count, i, blocks);
            share.rows = (cpu_range){ mine.first + block.first, mine.first + block.end };
            run_block(kernel, task, rows, share);
        }
        left.first = rows.end;
    }
}

static size_t image_tiles(const winograd *self)
{
    return divide_up((size_t)self->conv.down.out, self->ukernels->size) * self->tiles_across;
}

static winograd describe(const cpu_builder *builder, const conv *c,
                         const winograd_ukernels *ukernels)
{
    const cpu_isa *isa = builder->isa;
    const gemm_ukernels *gemm = c->operands.math == MATMUL_F32 ? isa->gemm_f32 : isa->gemm_i16;
    winograd self = { *c,
                      ukernels,
                      .positions = (ukernels->size + 2) * (ukernels->size + 2),
                      .tiles_across = divide_up((size_t)c->across.out, ukernels->size),
                      .array_bytes = round_up(c->filters * 4, 64),
                      .in_bytes = plait_dtype_bytes(gemm->a_dtype, c->in_channels) };
    self.plan =
        gemm_plan_of(builder->device, isa, gemm, image_tiles(&self), c->filters, 1, c->in_channels);
    if (c->operands.math == MATMUL_F32 &&
        plait_partition_precision(builder->partition) == PLAIT_PRECISION_FAST)
        self.plan = gemm_or_scaled(builder->device, isa, self.plan, image_tiles(&self));
    self.matrix_bytes = gemm_packed_bytes(&self.plan);
    self.plan.prefetches = self.positions * self.matrix_bytes > builder->device->l2_bytes / 2;
    self.plan.heavy = self.positions * self.matrix_bytes > 2 * builder->device->l2_bytes;
    const size_t cache = builder->device->l2_bytes,
                 tile_bytes = self.positions * (self.in_bytes + c->filters * 4);
    const size_t least = self.plan.heavy ? 60 : 24;
    self.block_tiles = MIN(MAX(cache / 3 / tile_bytes / 12 * 12, least), image_tiles(&self));
    return self;
}

/* Weights too large for the caches come from memory once for each block, and half of that time is
 * hidden. */
static double streaming_cycles(const cpu_builder *builder, size_t bytes, size_t passes)
{
    return bytes > 2 * builder->device->l2_bytes
               ? builder->costs->memory_byte * (double)(bytes * passes) / 2
               : 0;
}

static double cycles_of(const cpu_builder *builder, const winograd *self)
{
    const conv *c = &self->conv;
    const size_t tiles = image_tiles(self), blocks = divide_up(tiles, self->block_tiles);
    const double vectors = (double)(c->in_channels + c->filters) / (double)builder->isa->lanes;
    const double transforms = (double)tiles * builder->costs->winograd_vector * (vectors + 1);
    return (double)c->images *
           ((double)self->positions * (gemm_cycles(&self->plan, tiles) + transforms) +
            streaming_cycles(builder, self->positions * self->matrix_bytes, blocks));
}

static bool is_three_by_one(const window_axis *axis)
{
    return axis->taps == 3 && axis->stride == 1 && axis->dilation == 1;
}

/* The scale of an integer transform takes bits from the sums, and for tiles of 4, from int16. */
static bool is_exact(const conv *c, size_t size)
{
    return size == 2 ? weights_sums_fit(c, 4) : !c->operands.b_has_zero && weights_sums_fit(c, 64);
}

const winograd_ukernels *conv_choose_winograd(const cpu_builder *builder, const conv *c,
                                              double *cycles)
{
    const cpu_isa *isa = builder->isa;
    const bool i16 = c->operands.math == MATMUL_QUANTISED;
    const bool has_dot_products = isa->lowbit_dot != NULL;
    if (!is_three_by_one(&c->down) || !is_three_by_one(&c->across) || c->groups > 1 ||
        c->phases_down || c->operands.math == MATMUL_DYNAMIC || !conv_has_constant_weights(c) ||
        MIN(c->in_channels, c->filters) < MAX(isa->lanes, 8) ||
        (i16 && (has_dot_products || c->x->dtype == PLAIT_I16)))
        return NULL;
    const winograd_ukernels *best = NULL;
    const double dense_streaming = streaming_cycles(builder, plait_tensor_bytes(c->w), 1);
    for (size_t i = i16 ? 2 : 0; i < (i16 ? 4 : 2); i++) {
        const winograd option = describe(builder, c, &isa->ukernels->winograd[i]);
        const double own = cycles_of(builder, &option) - dense_streaming;
        if (own < *cycles && (!i16 || is_exact(c, option.ukernels->size))) {
            *cycles = own;
            best = option.ukernels;
        }
    }
    return best;
}

/* An odd number of cache lines between positions spreads them over the cache's sets. */
static plait_status prepare(cpu_builder *builder, cpu_kernel *kernel)
{
    winograd *self = kernel->state;
    const size_t size = self->ukernels->size, pixel_bytes = self->conv.filters * 4;
    self->epilogue = conv_epilogue(&self->conv, kernel->out->buffer->form);
    self->block_tiles =
        MIN(self->block_tiles, divide_up(kernel->band_rows, size) * self->tiles_across);
    self->in_stride = round_up(self->block_tiles * self->in_bytes, 64) | 64;
    self->sum_stride = round_up(self->block_tiles * pixel_bytes, 64) | 64;
    self->sums_at = self->positions * self->in_stride;
    self->zeros_at = self->sums_at + self->positions * self->sum_stride;
    self->ragged_at = self->zeros_at + round_up(self->in_bytes, 64);
    self->work_at = self->redo_at = self->ragged_at + size * size * pixel_bytes;
    if (self->plan.scaling) {
        self->work_at = round_up(self->work_at, 64);
        self->redo_at = self->work_at + self->plan.loops->work_bytes(&self->plan);
        PLAIT_TRY(redo_keep_weights(builder, kernel));
    }
    kernel->scratch_bytes = self->redo_at + redo_scratch_bytes(&self->conv);
    const weight_layout layout = layout_of(self);
    return weights_prepare(builder, &self->conv, &layout, &kernel->in[CONV_PACKED]);
}

plait_status conv_lower_winograd(cpu_builder *builder, const conv *c,
                                 const winograd_ukernels *ukernels)
{
    static const cpu_kernel_type type = { "winograd", sizeof(winograd), prepare, run };
    const winograd described = describe(builder, c, ukernels);
    cpu_kernel *kernel;
    const int32_t ports = described.plan.scaling ? CONV_PORT_COUNT : CONV_PACKED + 1;
    PLAIT_TRY(conv_kernel_new(builder, &type, c, ports, described.plan.ukernels->a_dtype, &kernel));
    *(winograd *)kernel->state = described;
    kernel->cycles = cycles_of(builder, &described);
    kernel->weight_bytes = layout_of(&described).bytes;
    kernel->row_grain = divide_up(described.block_tiles, described.tiles_across) * ukernels->size;
    kernel->splits_itself = true;
    return cpu_emit(builder, kernel);
}
