/* Products on Intel's matrix unit, of bytes as they are packed for VNNI, or of split floats. A pass
 * multiplies two registers of 16 rows by two of 16 columns, while the sums of the pass before are
 * finished. */
#include "x86/amx/products.h"

#include "simd/matmul/gemm.h"
#include "simd/ukernels/gemm/tile.h"
#include "x86/amx/split.h"

enum {
    REGISTER_ROWS = 16, /* Of A; and the units of depth that one instruction takes. */
    PASS_ROWS = 2 * REGISTER_ROWS,
    PASS_VECTORS = 2,
    LEAST_ROWS = 6, /* Fewer are quicker on VNNI. */
    MOST_BLOCK_ROWS = 128,
    HEAVY_BYTES = 128 << 10, /* Reading a larger B takes longer than multiplying a few rows. */
    CACHED_BYTES = 1 << 20,  /* A smaller B is read for each pass, whose rows stay in cache. */
};

/* The operand of LDTILECFG. */
static const struct {
    uint8_t palette, start_row, reserved[14];
    uint16_t row_bytes[16];
    uint8_t rows[16];
} configuration = { .palette = 1,
                    .row_bytes = { 64, 64, 64, 64, 64, 64, 64, 64 },
                    .rows = { 16, 16, 16, 16, 16, 16, 16, 16 } };

typedef struct pass {
    size_t row, rows, vector, vectors;
    vec (*sums)[PASS_VECTORS];
} pass;

static bool has_floats(const gemm_plan *plan)
{
    return plan->ukernels->a_dtype == PLAIT_F32;
}

/* An odd number of lines, so that a register's rows spread over the cache's sets. */
static size_t row_bytes(const gemm_plan *plan)
{
    return gemm_panel_units(plan) * 4 | VEC_BYTES;
}

static size_t block_rows(const gemm_plan *plan)
{
    return gemm_packed_bytes(plan) <= CACHED_BYTES ? PASS_ROWS : MOST_BLOCK_ROWS;
}

static size_t work_bytes(const gemm_plan *plan)
{
    return block_rows(plan) * row_bytes(plan) + 2 * VEC_BYTES;
}

/* Joins a row's segments, and fills its last line with zeros. It writes up to a line more. */
static void copy_row(const gemm_plan *plan, const gemm_job *job, size_t row, char *to)
{
    const size_t bytes = plan->units * 4, whole = bytes / VEC_BYTES * VEC_BYTES;
    const __mmask64 rest = ((__mmask64)1 << bytes % VEC_BYTES) - 1;
    for (size_t segment = 0; segment < plan->segments; segment++, to += bytes) {
        const char *from =
            gemm_row_of(job, row) + (job->segment_offsets ? job->segment_offsets[segment] : 0);
        for (size_t at = 0; at < whole; at += VEC_BYTES)
            bvec_store(to + at, bvec_load(from + at));
        if (rest)
            bvec_store(to + whole, (bvec)_mm512_maskz_loadu_epi8(rest, from + whole));
    }
    bvec_store(to, (bvec){ 0 });
}

/* Floats that must be joined are split only after all are, or each load would wait for a store. */
static void load_rows(const gemm_plan *plan, const gemm_job *job, cpu_range rows, char *a)
{
    const bool copies = !has_floats(plan) || job->segment_offsets;
    const size_t stride = row_bytes(plan);
    for (size_t row = rows.first; copies && row < rows.end; row++)
        copy_row(plan, job, row, a + (row - rows.first) * stride);
    for (size_t row = rows.first; has_floats(plan) && row < rows.end; row++, a += stride)
        amx_split_row(a, copies ? a : gemm_row_of(job, row), plan->segments * plan->units);
}

INLINE void fetch_ahead(lookahead *ahead)
{
    for (size_t lines = ahead->step; lines; lines--, ahead->at += VEC_BYTES)
        __builtin_prefetch((const void *)ahead->at, 0, 2); // NOLINT(performance-no-int-to-ptr)
}

/* Registers 0 to 3 have the sums, 4 and 5 rows of A, and 6 and 7 columns of B. */
INLINE void multiply_bytes(bool is_tall, bool is_wide, const gemm_plan *plan, const char *a,
                           const char *b, lookahead *ahead)
{
    const size_t a_stride = row_bytes(plan), b_stride = (1U + is_wide) * VEC_BYTES;
    for (size_t left = gemm_panel_units(plan); left; left -= REGISTER_ROWS) {
        _tile_loadd(4, a, a_stride);
        _tile_stream_loadd(6, b, b_stride);
        _tile_dpbusd(0, 4, 6);
        if (is_wide) {
            _tile_stream_loadd(7, b + VEC_BYTES, b_stride);
            _tile_dpbusd(1, 4, 7);
        }
        if (is_tall) {
            _tile_loadd(5, a + REGISTER_ROWS * a_stride, a_stride);
            _tile_dpbusd(2, 5, 6);
        }
        if (is_tall && is_wide)
            _tile_dpbusd(3, 5, 7);
        fetch_ahead(ahead);
        a += VEC_BYTES;
        b += REGISTER_ROWS * b_stride;
    }
}

/* Multiplies one part of a step of A by one of B. A part that is NULL is in its registers. */
INLINE void multiply_parts(bool is_tall, bool is_wide, const char *a, size_t a_stride,
                           const char *b)
{
    const size_t b_stride = (1U + is_wide) * VEC_BYTES;
    if (a)
        _tile_loadd(4, a, a_stride);
    if (b)
        _tile_stream_loadd(6, b, b_stride);
    _tile_dpbf16ps(0, 4, 6);
    if (is_wide && b)
        _tile_stream_loadd(7, b + VEC_BYTES, b_stride);
    if (is_wide)
        _tile_dpbf16ps(1, 4, 7);
    if (is_tall && a)
        _tile_loadd(5, a + REGISTER_ROWS * a_stride, a_stride);
    if (is_tall)
        _tile_dpbf16ps(2, 5, 6);
    if (is_tall && is_wide)
        _tile_dpbf16ps(3, 5, 7);
}

INLINE void multiply_floats(bool is_tall, bool is_wide, const gemm_plan *plan, const char *a,
                            const char *b, lookahead *ahead)
{
    const size_t a_stride = row_bytes(plan),
                 part_bytes = REGISTER_ROWS * (1U + is_wide) * VEC_BYTES;
    for (size_t left = gemm_panel_units(plan); left; left -= SPLIT_STEP) {
        multiply_parts(is_tall, is_wide, a + VEC_BYTES, a_stride, b);
        fetch_ahead(ahead);
        multiply_parts(is_tall, is_wide, a, a_stride, NULL);
        fetch_ahead(ahead);
        multiply_parts(is_tall, is_wide, NULL, a_stride, b + part_bytes);
        a += 2 * VEC_BYTES;
        b += 2 * part_bytes;
    }
}

INLINE void multiply(const pass *p, const gemm_plan *plan, const char *a, const char *b,
                     lookahead *ahead)
{
    __asm__ volatile("" : : : "memory"); /* gcc does not know that a tile's load reads memory. */
    _tile_zero(0);
    _tile_zero(1);
    _tile_zero(2);
    _tile_zero(3);
    if (has_floats(plan))
        multiply_floats(p->rows > REGISTER_ROWS, p->vectors > 1, plan, a, b, ahead);
    else
        multiply_bytes(p->rows > REGISTER_ROWS, p->vectors > 1, plan, a, b, ahead);
}

static void store_sums(const pass *p)
{
    _tile_stored(0, p->sums[0], sizeof *p->sums);
    if (p->vectors > 1)
        _tile_stored(1, p->sums[0] + 1, sizeof *p->sums);
    if (p->rows > REGISTER_ROWS)
        _tile_stored(2, p->sums[REGISTER_ROWS], sizeof *p->sums);
    if (p->rows > REGISTER_ROWS && p->vectors > 1)
        _tile_stored(3, p->sums[REGISTER_ROWS] + 1, sizeof *p->sums);
}

/* Returns the first of the pass's rows that is left. */
INLINE size_t finish_tiles(gemm_kind kind, int rows, int vectors, const gemm_plan *plan,
                           const gemm_job *job, const pass *p, size_t row)
{
    DECLARE_TILE(t, rows, vectors);
    set_columns(&t, plan, p->vector * VEC_LANES);
    for (; row + (size_t)rows <= p->rows; row += (size_t)rows) {
        tile_begin(&t, job->epilogue->bias);
        FOR_TILE (&t, i, j)
            t.sum[i][j] = kind == GEMM_F32
                              ? t.sum[i][j] + p->sums[row + (size_t)i][j]
                              : (vec)((uvec)t.sum[i][j] + (uvec)p->sums[row + (size_t)i][j]);
        end_tile(kind, &t, job, p->row + row);
    }
    return row;
}

INLINE void finish_as(gemm_kind kind, int rows, const gemm_plan *plan, const gemm_job *job,
                      const pass *p)
{
    if (p->vectors > 1)
        finish_tiles(kind, 1, 2, plan, job, p, finish_tiles(kind, rows, 2, plan, job, p, 0));
    else
        finish_tiles(kind, 1, 1, plan, job, p, finish_tiles(kind, rows, 1, plan, job, p, 0));
}

static void finish(const gemm_plan *plan, const gemm_job *job, const pass *p)
{
    if (has_floats(plan))
        finish_as(GEMM_F32, 4, plan, job, p);
    else
        finish_as(GEMM_I8, 8, plan, job, p);
}

static void run_block(const gemm_plan *plan, const gemm_job *job, gemm_share share, const char *a,
                      bool prefetches)
{
    const size_t vector_bytes = gemm_panel_units(plan) * VEC_BYTES;
    const size_t passes = divide_up(share.rows.end - share.rows.first, PASS_ROWS);
    vec sums[PASS_ROWS][PASS_VECTORS];
    pass before = { .rows = 0 };
    for (size_t v = share.vectors.first; v < share.vectors.end; v += PASS_VECTORS) {
        const char *b = (const char *)job->packed + v * vector_bytes;
        lookahead ahead = { (uintptr_t)b + PASS_VECTORS * vector_bytes,
                            prefetches ? divide_up(PASS_VECTORS * REGISTER_ROWS, passes) : 0 };
        for (size_t row = share.rows.first; row < share.rows.end; row += PASS_ROWS) {
            const pass now = { row, MIN(PASS_ROWS, share.rows.end - row), v,
                               MIN(PASS_VECTORS, plan->vectors - v), sums };
            multiply(&now, plan, a + (row - share.rows.first) * row_bytes(plan), b, &ahead);
            if (before.rows)
                finish(plan, job, &before);
            store_sums(&now);
            before = now;
        }
    }
    finish(plan, job, &before);
}

static void run(const gemm_plan *plan, const gemm_job *job, gemm_share share)
{
    const size_t count = share.rows.end - share.rows.first;
    if (!count || share.vectors.first == share.vectors.end)
        return;
    if (count < LEAST_ROWS && !has_floats(plan)) {
        gemm_plan plain = *plan;
        plain.loops = NULL;
        gemm_run_share(&plain, job, share);
        return;
    }
    char *const a = (char *)job->work + (VEC_BYTES - (uintptr_t)job->work % VEC_BYTES);
    _tile_loadconfig(&configuration);
    const size_t most = block_rows(plan);
    for (size_t first = share.rows.first; first < share.rows.end; first += most) {
        const cpu_range rows = { first, MIN(first + most, share.rows.end) };
        load_rows(plan, job, rows, a);
        run_block(plan, job, (gemm_share){ rows, share.vectors }, a,
                  plan->prefetches && first == share.rows.first);
    }
    _tile_release();
}

static double cycles(const gemm_plan *plan, size_t m)
{
    const cpu_costs *costs = plan->costs;
    const double steps = (double)gemm_panel_units(plan) / REGISTER_ROWS;
    const double loading = has_floats(plan) ? costs->amx_split : costs->light_vector;
    const double vector = has_floats(plan)
                              ? steps * costs->amx_float_step + costs->amx_float_epilogue
                              : steps * costs->amx_step + costs->amx_epilogue;
    const double row = loading * steps + costs->light_vector * (double)plan->segments +
                       (double)plan->vectors * vector;
    const double reading =
        has_floats(plan) ? costs->amx_float_byte * (double)gemm_packed_bytes(plan) : 0;
    return costs->amx_start + reading + (double)round_up(m, REGISTER_ROWS) * row;
}

static const gemm_loops amx_loops = { run, work_bytes, cycles };

gemm_plan amx_plan(gemm_plan plan)
{
    static const gemm_ukernels split = { PLAIT_F32, PLAIT_F32, VEC_LANES,
                                         .pack = amx_split_columns };
    const size_t units = plan.segments * plan.units;
    if (has_floats(&plan))
        plan.ukernels = &split;
    plan.loops = &amx_loops;
    plan.panel_vectors = MIN(plan.vectors, PASS_VECTORS);
    plan.gap_units = round_up(units, has_floats(&plan) ? SPLIT_STEP : REGISTER_ROWS) - units;
    plan.heavy = gemm_packed_bytes(&plan) > HEAVY_BYTES;
    return plan;
}
