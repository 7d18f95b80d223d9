/* The loops around the matrix micro-kernels: panels, blocks of rows, ragged edges and packing. */
#include "simd/matmul/gemm.h"

#include "simd/builder/builder.h"

/* The most rows, up to `limit`, that a micro-kernel has for a panel of `vectors`. */
static size_t tile_rows(const gemm_ukernels *ukernels, size_t vectors, size_t limit)
{
    size_t rows = MIN(limit, GEMM_MAX_ROWS);
    while (rows > 1 && !ukernels->strip[vectors - 1][rows - 1])
        rows--;
    return rows;
}

/* The cycles for one unit of one row of a panel: a tile is bound by its multiply-adds, by their
 * latency or by its loads, which one vector wide never reach their peak. Among equals, fewer loads
 * are better. */
static double panel_cycles(const gemm_plan *plan, size_t vectors, size_t m)
{
    const cpu_costs *costs = plan->costs;
    const double rows = (double)tile_rows(plan->ukernels, vectors, m), width = (double)vectors;
    const double loads = vectors == 1 ? (rows + 1) * costs->tile_lone_load
                                      : rows * costs->tile_row_load + width * costs->tile_load;
    const double arithmetic = rows * width * plan->ukernels->cycles;
    return (MAX(MAX(arithmetic, costs->tile_latency), loads) + loads / 8) / rows;
}

static double row_cycles(const gemm_plan *plan, size_t width, size_t m)
{
    const size_t panels = plan->vectors / width, rest = plan->vectors % width;
    return (double)panels * panel_cycles(plan, width, m) + (rest ? panel_cycles(plan, rest, m) : 0);
}

static size_t best_width(const gemm_plan *plan, size_t m)
{
    const size_t widest = CLAMP(plan->vectors, 1, GEMM_MAX_VECTORS);
    if (widest == 1 || !plan->ukernels->strip[0][0])
        return widest;
    size_t best = 1;
    double least = row_cycles(plan, 1, m);
    for (size_t width = 2; width <= widest; width++) {
        const double cycles = row_cycles(plan, width, m);
        best = cycles < least ? width : best;
        least = MIN(cycles, least);
    }
    return best;
}

static size_t depth_units(const gemm_plan *plan)
{
    return plan->segments * plan->units;
}

/* One unit of one vector of B. */
static size_t unit_bytes(const gemm_plan *plan)
{
    const gemm_ukernels *ukernels = plan->ukernels;
    const bool compact =
        ukernels->b_dtype == (ukernels->a_dtype == PLAIT_I16 ? PLAIT_I8 : PLAIT_F16);
    return ukernels->lanes * (compact ? 2 : 4);
}

_Thread_local bool gemm_on_little_core;

static const gemm_ukernels *little_ukernels(const cpu_isa *isa, const gemm_ukernels *big)
{
    const gemm_ukernels *const all[] = {
        isa->gemm_f32, isa->gemm_i16,        isa->gemm_i16_i8,
        isa->gemm_i8,  isa->gemm_i8_nonzero, isa->halves ? isa->halves->gemm_f32 : NULL
    };
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i] && all[i]->a_dtype == big->a_dtype && all[i]->b_dtype == big->b_dtype &&
            all[i]->pack == big->pack && all[i]->lanes == big->lanes)
            return all[i];
    return NULL;
}

gemm_plan gemm_plan_of(const plait_device *device, const cpu_isa *isa,
                       const gemm_ukernels *ukernels, size_t m, size_t n, size_t segments,
                       size_t depth)
{
    const size_t a_unit_bytes = ukernels->a_dtype == PLAIT_F16 ? 2 : 4;
    gemm_plan plan = { .ukernels = ukernels,
                       .loops = ukernels->loops,
                       .convert = isa->convert,
                       .costs = device->costs,
                       .sparse = isa->sparse,
                       .n = n,
                       .segments = segments,
                       .units =
                           divide_up(plait_dtype_bytes(ukernels->a_dtype, depth), a_unit_bytes),
                       .vectors = divide_up(n, ukernels->lanes) };
    plan.panel_vectors = best_width(&plan, m);

    if (device->little_isa)
        plan.little = little_ukernels(device->little_isa, ukernels);

    /* A small B is cheap to read again, so A and C can stay in the first-level cache. */
    const size_t a_bytes = depth_units(&plan) * a_unit_bytes, grain = 24;
    const size_t b_bytes = gemm_packed_bytes(&plan);
    const size_t rows = b_bytes <= device->l2_bytes / 4 ? device->l1_bytes / 2 / (a_bytes + n)
                                                        : device->l2_bytes / 2 / a_bytes;
    plan.block_rows = MAX(rows / grain, 1) * grain;
    plan.prefetches = b_bytes > device->l1_bytes;
    plan.heavy = b_bytes > 2 * device->l2_bytes;
    return plan;
}

gemm_plan gemm_plan_float(const plait_device *device, size_t m, size_t n, size_t k)
{
    const cpu_isa *isa = cpu_isa_for(device->isa, n);
    return gemm_plan_of(device, isa, isa->gemm_f32, m, n, 1, k);
}

/* A block of A should stay in the first-level cache, but is at least a few vectors of rows. */
gemm_plan gemm_plan_pruned(const plait_device *device, const cpu_isa *isa, size_t n, size_t k,
                           gemm_kept kept)
{
    enum { LEAST_VECTORS = 5 };
    gemm_plan plan = gemm_plan_of(device, isa, isa->gemm_f32, GEMM_MAX_ROWS, n, 1, k);
    plan.loops = isa->ukernels->pruned;
    plan.kept = kept;
    plan.block_rows =
        MAX(device->l1_bytes * 3 / 4 / (k * sizeof(float)), LEAST_VECTORS * isa->lanes);
    return plan;
}

double gemm_cycles(const gemm_plan *plan, size_t m)
{
    if (plan->narrow)
        return gemm_narrow_cycles(plan, m);
    if (plan->loops && plan->loops->cycles)
        return plan->loops->cycles(plan, m);
    const double unit = row_cycles(plan, plan->panel_vectors, m);
    const double copying = plan->n < plan->ukernels->lanes ? plan->costs->reduce_vector : 0;
    return (double)m * (unit * (double)depth_units(plan) +
                        plan->costs->tile_epilogue * (double)plan->vectors + copying);
}

size_t gemm_packed_bytes(const gemm_plan *plan)
{
    if (plan->loops && plan->loops->packed_bytes)
        return plan->loops->packed_bytes(plan);
    return plan->narrow ? gemm_narrow_bytes(plan)
                        : plan->vectors * gemm_panel_units(plan) * unit_bytes(plan);
}

cpu_range gemm_vector_columns(const gemm_plan *plan, size_t index)
{
    const size_t lanes = plan->ukernels->lanes, end = MIN((index + 1) * lanes, plan->n);
    return (cpu_range){ end - MIN(lanes, end), end };
}

/* Where a vector's first unit lies in the packed B, and the step to its next. */
static char *packed_vector(const gemm_plan *plan, size_t index, void *packed, size_t *step)
{
    const size_t within = index % plan->panel_vectors, first = index - within;
    *step = MIN(plan->panel_vectors, plan->vectors - first) * unit_bytes(plan);
    return (char *)packed + (first * gemm_panel_units(plan) + within) * unit_bytes(plan);
}

const float *gemm_packed_column(const gemm_plan *plan, const void *packed, size_t column,
                                size_t *stride)
{
    assert(!plan->narrow && !plan->ukernels->pack);
    const size_t index = column / plan->ukernels->lanes;
    const float *vector = (const float *)packed_vector(plan, index, (void *)packed, stride);
    *stride /= sizeof(float);
    return vector + column - gemm_vector_columns(plan, index).first;
}

void gemm_pack_vector(const gemm_plan *plan, size_t index, const void *columns, size_t stride,
                      void *packed)
{
    if (plan->narrow) {
        const cpu_range range = gemm_vector_columns(plan, index);
        for (size_t i = range.first; i < range.end; i++)
            gemm_narrow_pack(plan, i, (const char *)columns + (i - range.first) * stride, packed);
        return;
    }
    if (plan->loops && plan->loops->pack) {
        plan->loops->pack(plan, index, columns, stride, packed);
        return;
    }
    size_t step;
    char *to = packed_vector(plan, index, packed, &step);
    if (plan->ukernels->pack) {
        plan->ukernels->pack(plan, columns, stride, to, step);
        return;
    }
    const bool narrows = unit_bytes(plan) < plan->ukernels->lanes * 4;
    plan->convert->pack_columns(columns, stride, MIN(plan->n, plan->ukernels->lanes),
                                depth_units(plan), to, step, narrows);
}

void gemm_pack_transposed(const gemm_plan *plan, const void *b, size_t stride, void *packed)
{
    for (size_t index = 0; index < plan->vectors; index++) {
        const char *columns = (const char *)b + gemm_vector_columns(plan, index).first * stride;
        gemm_pack_vector(plan, index, columns, stride, packed);
    }
}

void gemm_pack(const gemm_plan *plan, const void *b, size_t stride, void *packed)
{
    for (size_t index = 0; index < plan->vectors; index++) {
        size_t step;
        char *to = packed_vector(plan, index, packed, &step);
        const cpu_range columns = gemm_vector_columns(plan, index);
        plan->convert->pack_rows((const float *)b + columns.first, stride,
                                 columns.end - columns.first, depth_units(plan), to, step);
    }
}

/* Ragged rows are shared between the last two tiles, since a very low tile waits on latency. */
static void run_panel(const gemm_plan *plan, const gemm_job *job, size_t vector, cpu_range rows)
{
    const gemm_ukernels *ukernels = plan->ukernels;
    const size_t width = MIN(plan->panel_vectors, plan->vectors - vector);
    const char *panel =
        (const char *)job->packed + vector * gemm_panel_units(plan) * unit_bytes(plan);
    const size_t column = vector * ukernels->lanes,
                 tallest = tile_rows(ukernels, width, GEMM_MAX_ROWS);
    gemm_strip *const *strips = ukernels->strip[width - 1];

    /* A strip of tiles that are one row high would run across the panels, so those go singly. */
    size_t row = rows.first,
           tiles = tallest > 1 ? (uint32_t)(rows.end - row) / (uint32_t)tallest : 0;
    const size_t ragged = rows.end - row - tiles * tallest;
    const size_t half = (tallest + ragged + 1) / 2;
    tiles -= tiles && ragged && 2 * ragged < tallest && strips[half - 1];
    if (tiles)
        strips[tallest - 1](plan, job, panel, column, row, tiles);
    for (row += tiles * tallest; row < rows.end;) {
        const size_t left = rows.end - row;
        const size_t height = tile_rows(ukernels, width, left > tallest ? (left + 1) / 2 : left);
        strips[height - 1](plan, job, panel, column, row, 1);
        row += height;
    }
}

/* The usual tile does the last few units and the epilogue, with the sums so far as its bias. */
static void finish_stream(const gemm_plan *plan, const gemm_job *job, size_t row, size_t column,
                          const gemm_stream *stream)
{
    gemm_plan rest = *plan;
    rest.units = plan->units % GEMM_STREAM_UNITS;
    const size_t done = plan->units - rest.units;
    cpu_epilogue epilogue = *job->epilogue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): only the panel's own columns are read.
    epilogue.bias = (const void *)((uintptr_t)stream->sums - column * sizeof(float));
    gemm_job end = *job;
    end.a = (const char *)job->a + 4 * done;
    end.epilogue = &epilogue;
    plan->ukernels->strip[plan->panel_vectors - 1][0](
        &rest, &end, stream->panel + done * plan->panel_vectors * unit_bytes(plan), column, row, 1);
}

static void run_streams(const gemm_plan *plan, const gemm_job *job, size_t row, cpu_range panels)
{
    const size_t width = plan->panel_vectors * plan->ukernels->lanes;
    const size_t panel_bytes = plan->panel_vectors * gemm_panel_units(plan) * unit_bytes(plan);
    const float *bias = job->epilogue->bias;
    const char *a = gemm_row_of(job, row) + (job->segment_offsets ? *job->segment_offsets : 0);
    for (size_t round = 0; round < (panels.end - panels.first) / GEMM_STREAMS; round++) {
        gemm_stream streams[GEMM_STREAMS];
        for (size_t i = 0; i < GEMM_STREAMS; i++) {
            const size_t index = gemm_stream_panel(panels, i, round);
            streams[i].panel = (const char *)job->packed + index * panel_bytes;
            if (bias)
                memcpy(streams[i].sums, bias + index * width, width * sizeof *bias);
            else
                memset(streams[i].sums, 0, width * sizeof *bias);
        }
        plan->ukernels->streams[plan->panel_vectors - 1](
            a, plan->units - plan->units % GEMM_STREAM_UNITS, streams);
        for (size_t i = 0; i < GEMM_STREAMS; i++)
            finish_stream(plan, job, row, gemm_stream_panel(panels, i, round) * width, &streams[i]);
    }
}

/* Whole panels at the start of the vectors, in a multiple of GEMM_STREAMS; or none, if the streams
 * would be too short for the CPU to follow. */
static cpu_range streamed_panels(const gemm_plan *plan, cpu_range vectors)
{
    enum { LEAST_BYTES = 96 << 10, LEAST_UNITS = 64 };
    const size_t width = plan->panel_vectors;
    if (plan->units < LEAST_UNITS || plan->segments > 1 || !plan->ukernels->streams[width - 1] ||
        (vectors.end - vectors.first) * plan->units * unit_bytes(plan) < LEAST_BYTES)
        return (cpu_range){ 0, 0 };
    const size_t first = vectors.first / width;
    const size_t whole = MIN(vectors.end, plan->n / plan->ukernels->lanes) / width - first;
    return (cpu_range){ first, first + whole - whole % GEMM_STREAMS };
}

static void run_row(const gemm_plan *plan, const gemm_job *job, size_t row, cpu_range vectors)
{
    const cpu_range streamed = streamed_panels(plan, vectors);
    if (streamed.end)
        run_streams(plan, job, row, streamed);
    vectors.first += (streamed.end - streamed.first) * plan->panel_vectors;
    const size_t vector_bytes = gemm_panel_units(plan) * unit_bytes(plan);
    for (size_t v = vectors.first; v < vectors.end;) {
        const size_t width = MIN(plan->panel_vectors, vectors.end - v);
        const size_t panels = (uint32_t)(vectors.end - v) / (uint32_t)width;
        plan->ukernels->strip[width - 1][0](plan, job, (const char *)job->packed + v * vector_bytes,
                                            v * plan->ukernels->lanes, row, panels);
        v += panels * width;
    }
}

/* With less than a vector of columns, each row is stored whole and the next overwrites the excess.
 * Rows that have too few others right after them go through a buffer. */
static void run_partial(const gemm_plan *plan, const gemm_job *job, cpu_range rows)
{
    enum { BLOCK = 32, STRIDE = GEMM_MAX_LANES * 4 };
    _Alignas(64) char result[BLOCK * STRIDE];
    _Alignas(64) float residual[BLOCK][GEMM_MAX_LANES];
    const size_t bytes = plait_dtype_bytes(job->epilogue->form.dtype, plan->n);
    gemm_plan whole = *plan;
    whole.n = plan->ukernels->lanes;
    size_t row = rows.first;
    if (job->c_stride == bytes && rows.end - row > BLOCK) {
        row = rows.end - round_up((whole.n - 1) / plan->n, 4);
        run_panel(&whole, job, 0, (cpu_range){ rows.first, row });
    }
    for (; row < rows.end; row += BLOCK) {
        const size_t count = MIN(BLOCK, rows.end - row);
        gemm_job block = gemm_job_from(job, row);
        block.c = result;
        block.c_stride = STRIDE;
        if (job->residual) {
            memset(residual, 0, sizeof residual);
            plan->convert->copy_rows(residual, STRIDE, block.residual, job->c_stride, count, bytes);
            block.residual = residual[0];
        }
        run_panel(&whole, &block, 0, (cpu_range){ 0, count });
        plan->convert->copy_rows((char *)job->c + row * job->c_stride, job->c_stride, result,
                                 STRIDE, count, bytes);
    }
}

/* Into how many shares the panels best go. Fetching a panel counts as some more rows. */
static size_t column_shares(const gemm_plan *plan, size_t m, size_t panels, size_t parts)
{
    size_t best = 1, least = SIZE_MAX;
    for (size_t row_shares = 1; row_shares <= parts; row_shares *= 2) {
        const size_t shares = CLAMP(panels, 1, parts / row_shares);
        const size_t rows = divide_up(m, parts / shares) + (plan->heavy ? 16 : 4);
        if (divide_up(panels, shares) * rows < least) {
            least = divide_up(panels, shares) * rows;
            best = shares;
        }
    }
    return best;
}

/* A part takes rows where it can, so that its results stay in its own core's cache. Where B is the
 * larger operand, it takes panels, and rows only where those are too few to go round. The last two
 * panels stay together, because they may overlap. */
gemm_share gemm_share_of(const gemm_plan *plan, size_t m, size_t part, size_t parts)
{
    if (parts <= 1)
        return (gemm_share){ { 0, m }, { 0, plan->vectors } };
    const size_t width = plan->panel_vectors, panels = plan->n / (width * plan->ukernels->lanes);
    const bool by_rows = plan->narrow || m >= MAX(plan->heavy ? plan->n / 2 : 0, 12 * parts);
    const size_t shares = by_rows ? 1 : column_shares(plan, m, panels, parts);
    if (part >= parts - parts % shares)
        return (gemm_share){ { 0, 0 }, { 0, 0 } };
    const cpu_range mine = cpu_share(panels, part % shares, shares);
    return (
        gemm_share){ cpu_share(m, part / shares, parts / shares),
                     { mine.first * width, mine.end < panels ? mine.end * width : plan->vectors } };
}

void gemm_run_share(const gemm_plan *plan, const gemm_job *job, gemm_share share)
{
    assert(share.rows.end <= job->m && share.vectors.end <= plan->vectors);
    assert(plan->segments == 1 || job->segment_offsets);
    assert(!job->epilogue->real_bias || job->row_scale);
    if (plan->little && gemm_on_little_core) {
        gemm_plan little = *plan;
        little.ukernels = plan->little;
        little.little = NULL;
        little.sparse_depth = 0;
        if (plan->ukernels->loops)
            little.loops = plan->little->loops;
        gemm_run_share(&little, job, share);
        return;
    }
    if (plan->loops) {
        plan->loops->run(plan, job, share);
        return;
    }
    if (plan->narrow || plan->n < plan->ukernels->lanes) {
        (plan->narrow ? gemm_narrow_run : run_partial)(plan, job, share.rows);
        return;
    }
    if (share.rows.end - share.rows.first == 1) {
        run_row(plan, job, share.rows.first, share.vectors);
        return;
    }
    if (plan->sparse_depth && gemm_run_sparse(plan, job, share))
        return;
    for (cpu_range block = share.rows; block.first < share.rows.end; block.first = block.end) {
        const bool last = share.rows.end - block.first < plan->block_rows * 3 / 2;
        block.end = last ? share.rows.end : block.first + plan->block_rows;
        for (size_t v = share.vectors.first; v < share.vectors.end; v += plan->panel_vectors)
            run_panel(plan, job, v, block);
    }
}

void gemm_run(const gemm_plan *plan, const gemm_job *job)
{
    gemm_run_share(plan, job, gemm_share_of(plan, job->m, job->part, job->parts));
}
