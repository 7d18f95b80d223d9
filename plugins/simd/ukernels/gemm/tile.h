/* The matrix micro-kernel, written once for every type. An instruction set's gemm_isa.h gives the
 * multiply-adds and says which tile shapes fit its registers. */
#ifndef SIMD_UKERNELS_GEMM_TILE_H
#define SIMD_UKERNELS_GEMM_TILE_H

#include "simd/ukernels/gemm/runs.h"

typedef enum gemm_kind {
    GEMM_F32,
    GEMM_HALVES = GEMM_F32, /* Where reals are those. */
    GEMM_I16,
    GEMM_I16_I8,
    GEMM_I8,
    GEMM_F16,
    GEMM_SCALED
} gemm_kind;

enum { UNIT_BYTES = sizeof(real) }; /* Of A. */

/* One unit of one vector of B. */
INLINE size_t gemm_unit_bytes(gemm_kind kind)
{
    return kind == GEMM_I16_I8 || kind == GEMM_F16 ? VEC_BYTES / 2 : VEC_BYTES;
}

/* While one panel is in use, the next is fetched from memory at an even pace. */
typedef struct lookahead {
    uintptr_t at;
    size_t step;
} lookahead;

INLINE void look_ahead(lookahead *ahead)
{
    __builtin_prefetch((const void *)ahead->at, 0, 2); // NOLINT(performance-no-int-to-ptr)
    ahead->at += ahead->step;
}

#include "gemm_isa.h"

INLINE lookahead lookahead_of(const gemm_plan *plan, const void *panel, size_t unit_bytes,
                              size_t tiles)
{
    const uint32_t pace = (uint32_t)(GEMM_STRIDE_UNITS * unit_bytes);
    if (!plan->prefetches || tiles == 1)
        return (lookahead){ (uintptr_t)panel, 0 };
    return (lookahead){ (uintptr_t)panel + gemm_panel_units(plan) * unit_bytes,
                        MIN(pace / (uint32_t)tiles + 1, 64) };
}

/* Some instructions keep sums in a form of their own, between these two calls. */
#ifndef GEMM_OPENS_TILES
#define gemm_open(t) ((void)0)
#define gemm_close(t) ((void)0)
#endif

/* A set whose stride is over two units has its own way with those that are left over. */
#ifndef gemm_odd_units
#define gemm_odd_units(kind, t, count, a, at, b) gemm_unit(kind, t, a, at, b)
#endif

/* A header is a unit of integers that each row's sums start with. */
#ifndef GEMM_HEADER_UNITS
#define GEMM_HEADER_UNITS 0
#endif

#ifndef GEMM_LOOPS
#define GEMM_LOOPS NULL
#endif

/* Half-precision sums are added to float32 ones this often, before they drift or overflow. */
enum { HALF_SUM_STRIDES = 64 / GEMM_STRIDE_UNITS };

INLINE void find_rows(const char **a, int rows, const gemm_job *job, size_t row)
{
    if (job->a_offsets) {
        UNROLLED_FOR (i, rows)
            a[i] = (const char *)job->a + job->a_offsets[row + i];
    } else {
        const char *next = (const char *)job->a + row * job->a_stride;
        UNROLLED_FOR (i, rows) {
            a[i] = next;
            ADVANCE(next, job->a_stride);
        }
    }
}

/* Returns the end of the panel. A single row reads B in order, and needs no lookahead. */
INLINE const char *accumulate(gemm_kind kind, tile *t, const gemm_plan *plan, const gemm_job *job,
                              const char *panel, size_t row, lookahead *ahead)
{
    const char *b = panel + GEMM_HEADER_UNITS * t->vectors * VEC_BYTES;
    const char *a[GEMM_MAX_ROWS];
    find_rows(a, t->rows, job, row);
    const size_t step = t->vectors * gemm_unit_bytes(kind);
    size_t segment = 0, strides = 0;
    DECLARE_RUNS(r);
    gemm_open(t);
    do {
        size_t at = job->segment_offsets ? (size_t)job->segment_offsets[segment] : 0;
        size_t left = plan->units;
        do {
            const size_t units = begin_run(t, &r, left);
            const size_t end = at + units * UNIT_BYTES, odd = units % GEMM_STRIDE_UNITS;
            if (odd)
                gemm_odd_units(kind, t, odd, a, at, b);
            at += UNIT_BYTES * odd;
            b += odd * step;
            while (at != end) {
                if (kind == GEMM_F16 && __builtin_expect(++strides > HALF_SUM_STRIDES, false)) {
                    gemm_close(t);
                    gemm_open(t);
                    strides = 1;
                }
                gemm_stride(kind, t, a, at, b);
                if (t->rows > 1)
                    look_ahead(ahead);
                ADVANCE(at, UNIT_BYTES * GEMM_STRIDE_UNITS);
                ADVANCE(b, GEMM_STRIDE_UNITS * step);
            }
            left -= units;
        } while (REAL_IS_HALF && left);
    } while (++segment < plan->segments);
    gemm_close(t);
    add_totals(t, &r);
    return b;
}

/* The tile begins `at` bytes into C. */
INLINE void epilogue_reals(tile *t, const gemm_job *job, size_t at, size_t stride)
{
    if (job->residual)
        tile_add(t, (const char *)job->residual + at, stride);
    tile_epilogue_float(t, job->epilogue, (char *)job->c + at, stride);
}

INLINE void add_row_terms(tile *t, const gemm_job *job, size_t row)
{
    const char *from = (const char *)job->row_term + row * job->row_term_stride;
    const int32_t *factors = job->epilogue->column_term;
    if (!factors) {
        UNROLLED_FOR (i, t->rows) {
            UNROLLED_FOR (j, t->vectors)
                t->sum[i][j] = (vec)((ivec)t->sum[i][j] + *(const int32_t *)from);
            ADVANCE(from, job->row_term_stride);
        }
        return;
    }
    UNROLLED_FOR (i, t->rows) {
        const ivec term = ivec_splat(*(const int32_t *)from);
        UNROLLED_FOR (j, t->vectors)
            t->sum[i][j] = (vec)((ivec)t->sum[i][j] + term * ivec_load(factors + t->column[j]));
        ADVANCE(from, job->row_term_stride);
    }
}

INLINE void epilogue_dynamic(tile *t, const gemm_job *job, size_t row, char *to)
{
    const cpu_epilogue *epilogue = job->epilogue;
    FOR_TILE (t, i, j) {
        const vec scale = vec_load(epilogue->scale + t->column[j]) * job->row_scale[row + i];
        t->sum[i][j] = vec_in_order(vec_from_int((ivec)t->sum[i][j]) * scale +
                                    vec_load(epilogue->real_bias + t->column[j]));
    }
    if (epilogue->clamps)
        tile_clamp(t, epilogue);
    tile_store(t, to, job->c_stride);
}

/* The sums of a float product whose operands were scaled to int16 become floats again. */
INLINE void unscale(tile *t, const gemm_job *job, size_t row)
{
    const float *row_scale = job->row_scale + row, *bias = job->epilogue->real_bias;
    UNROLLED_FOR (i, t->rows)
        UNROLLED_FOR (j, t->vectors)
            t->sum[i][j] = vec_from_int((ivec)t->sum[i][j]) * row_scale[i];
    UNROLLED_FOR (j, t->vectors) {
        const vec scale = vec_load(job->epilogue->scale + t->column[j]);
        const vec addend = bias ? vec_load(bias + t->column[j]) : (vec){ 0 };
        UNROLLED_FOR (i, t->rows)
            t->sum[i][j] = vec_muladd(t->sum[i][j], scale, addend);
    }
}

INLINE void epilogue_whole(tile *t, const cpu_epilogue *epilogue, char *to, size_t stride)
{
    if (epilogue->scale) {
        FOR_TILE (t, i, j)
            t->sum[i][j] = vec_in_order(vec_from_int((ivec)t->sum[i][j]));
        tile_epilogue_quantised(t, epilogue, to, stride);
    } else {
        tile_store(t, to, stride);
    }
}

INLINE void begin_tile(tile *t, const gemm_job *job, const vec *panel)
{
    tile_begin(t, job->epilogue->bias);
    if (GEMM_HEADER_UNITS)
        FOR_TILE (t, i, j)
            t->sum[i][j] = (vec)((ivec)t->sum[i][j] + ivec_load(panel + j));
}

INLINE void end_tile(gemm_kind kind, tile *t, const gemm_job *job, size_t row)
{
    const size_t at = row * job->c_stride;
    if (kind == GEMM_SCALED) {
        unscale(t, job, row);
        kind = GEMM_F32;
    }
    if (kind == GEMM_I8 && job->row_term)
        add_row_terms(t, job, row);
#ifdef TILE_SATURATES
    if (kind != GEMM_F32 && kind != GEMM_F16 &&
        tile_saturate(t, job->epilogue, (char *)job->c + at, job->c_stride))
        return;
#endif
    if (kind == GEMM_F32 || kind == GEMM_F16)
        epilogue_reals(t, job, at, job->c_stride);
    else if (job->epilogue->real_bias)
        epilogue_dynamic(t, job, row, (char *)job->c + at);
    else
        epilogue_whole(t, job->epilogue, (char *)job->c + at, job->c_stride);
}

/* Some cores need a loop that loads for each stride during the one before. */
#ifdef GEMM_PIPELINE
#include GEMM_PIPELINE
#else
#define gemm_run_pipeline(kind, t, plan, job, panel, row, tiles, ahead) false
#endif

#ifdef GEMM_SINGLE_ROW
#include GEMM_SINGLE_ROW
#else
#define gemm_run_single_row(kind, t, plan, job, panel, column, row, tiles) false
#endif

INLINE void set_columns(tile *t, const gemm_plan *plan, size_t column)
{
    UNROLLED_FOR (j, t->vectors)
        t->column[j] = column + (size_t)j * REAL_LANES;
    t->column[t->vectors - 1] = MIN(t->column[t->vectors - 1], plan->n - REAL_LANES);
}

INLINE void strip(gemm_kind kind, int rows, int vectors, const gemm_plan *plan, const gemm_job *job,
                  const void *panel, size_t column, size_t row, size_t tiles)
{
    DECLARE_TILE(t, rows, vectors);
    if (gemm_run_single_row(kind, &t, plan, job, panel, column, row, tiles))
        return;
    set_columns(&t, plan, column);
    lookahead ahead = lookahead_of(plan, panel, vectors * gemm_unit_bytes(kind), tiles);
    if (gemm_run_pipeline(kind, &t, plan, job, panel, row, tiles, ahead))
        return;
    do {
        begin_tile(&t, job, panel);
        const char *next = accumulate(kind, &t, plan, job, panel, row, &ahead);
        end_tile(kind, &t, job, row);
        if (rows > 1) {
            row += rows;
        } else {
            panel = next + plan->gap_units * vectors * gemm_unit_bytes(kind);
            set_columns(&t, plan, column += (size_t)vectors * REAL_LANES);
        }
    } while (--tiles);
}

/* For a set whose tiles need no opening and no header. It lists GEMM_STREAM_WIDTHS as X(kind, n).
 */
#ifdef GEMM_STREAM_WIDTHS
INLINE void add_streams(gemm_kind kind, int vectors, const char *row, size_t units,
                        gemm_stream *streams)
{
    const size_t step = vectors * gemm_unit_bytes(kind);
    DECLARE_TILE(t, 1, vectors);
    for (size_t first = 0; first < units; first += GEMM_STREAM_UNITS)
        for (gemm_stream *one = streams; one < streams + GEMM_STREAMS; one++) {
            UNROLLED_FOR (j, vectors)
                t.sum[0][j] = vec_load(one->sums + j * VEC_LANES);
            const char *b = one->panel + first * step;
            UNROLLED_FOR (line, (int)(GEMM_STREAM_UNITS * step / 64))
                __builtin_prefetch(b + GEMM_STREAM_PREFETCH + line * 64);
            UNROLLED_FOR (unit, GEMM_STREAM_UNITS)
                gemm_unit(kind, &t, &row, 4 * (first + unit), b + unit * step);
            UNROLLED_FOR (j, vectors)
                vec_store(one->sums + j * VEC_LANES, t.sum[0][j]);
        }
}
#else
#define GEMM_STREAM_WIDTHS(X, kind)
#endif

#define GEMM_DEFINE_STREAMS(kind, vectors)                                                    \
    static void kind##_streams_##vectors(const char *row, size_t units, gemm_stream *streams) \
    {                                                                                         \
        add_streams(kind, vectors, row, units, streams);                                      \
    }
#define GEMM_LIST_STREAMS(kind, vectors) .streams[(vectors)-1] = kind##_streams_##vectors,

#define GEMM_DEFINE_STRIP(kind, rows, vectors)                                          \
    static void kind##_##rows##x##vectors(const gemm_plan *plan, const gemm_job *job,   \
                                          const void *panel, size_t column, size_t row, \
                                          size_t tiles)                                 \
    {                                                                                   \
        strip(kind, rows, vectors, plan, job, panel, column, row, tiles);               \
    }
#define GEMM_LIST_STRIP(kind, rows, vectors) [(vectors)-1][(rows)-1] = kind##_##rows##x##vectors,

/* Defines the table `name` and a strip, such as GEMM_F32_6x2, for each of `shapes`. */
#define GEMM_UKERNELS(name, kind, shapes, a_dtype, b_dtype, cycles, pack) \
    GEMM_STREAM_WIDTHS(GEMM_DEFINE_STREAMS, kind)                         \
    shapes(GEMM_DEFINE_STRIP, kind) const gemm_ukernels ISA_NAME(         \
        name) = { a_dtype,                                                \
                  b_dtype,                                                \
                  REAL_LANES,                                             \
                  cycles,                                                 \
                  pack,                                                   \
                  GEMM_HEADER_UNITS,                                      \
                  { shapes(GEMM_LIST_STRIP, kind) },                      \
                  GEMM_LOOPS,                                             \
                  GEMM_STREAM_WIDTHS(GEMM_LIST_STREAMS, kind) }

#endif
