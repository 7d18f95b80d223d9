/* Depthwise convolution. A tile is a few neighbouring pixels of one vector of channels, so each
 * input that is loaded serves several of them. 8-bit models use these same micro-kernels on float32
 * copies of their integers, whose sums are exact. */
#include "simd/ukernels/dwconv/depthwise.h"
#include "simd/ukernels/block.h"
#include "simd/ukernels/gemm/epilogue.h"

/* Constants once inlined. A width of 0 is any. */
typedef struct shape {
    int width, stride;
    bool i16;
    bool by_lines; /* A tile is a cache line of channels wide. */
} shape;

enum { LINE_VECTORS = DEPTHWISE_LINE_BYTES / VEC_BYTES };

/* Column `column` of a tile. Three columns share a pointer, which x86 addresses for free. */
INLINE const char *column_at(const char **in, size_t stride, int column)
{
    if (column && column % 3 == 0)
        ADVANCE(*in, 3 * stride);
    return *in + column % 3 * stride;
}

INLINE void add_any_taps(shape s, tile *t, ivec *whole, const depthwise_job *job, const char *row,
                         const char *weights)
{
    for (size_t taps = job->taps; taps; taps--, row += job->tap_stride, weights += VEC_BYTES) {
        const vec weight = vec_load(weights);
        const char *in = row;
        UNROLLED_FOR (i, t->rows) {
            const char *from = column_at(&in, job->in_stride, i);
            if (s.i16)
                whole[i] += ivec_load_i16(from) * (ivec)weight;
            else
                t->sum[i][0] = real_muladd(vec_load(from), weight, t->sum[i][0]);
        }
    }
}

/* A set with its own way to slide also has tiles by lines. */
#ifdef VEC_SLIDING_TAPS
#include VEC_SLIDING_TAPS
#else
INLINE void add_sliding_taps(shape s, tile *t, const char *in, size_t stride, const char *weights,
                             size_t weight_stride, ptrdiff_t missing_before,
                             ptrdiff_t missing_after)
{
    (void)weight_stride;
    vec w[DEPTHWISE_WIDE_TAPS];
    UNROLLED_FOR (tap, s.width)
        w[tap] = vec_load(weights + (size_t)tap * VEC_BYTES);
    const int last_start = (t->rows - 1) * s.stride, last = last_start + s.width - 1;
    UNROLLED_FOR (column, last + 1) {
        const char *from = column_at(&in, stride, column);
        if ((column < s.width / 2 && column < missing_before) ||
            (last - column < s.width / 2 && last - column < missing_after))
            continue;
        /* So wide a tile reads more places at once than the CPU's own prefetcher follows. */
        if (s.width == DEPTHWISE_WIDE_TAPS)
            __builtin_prefetch(from + DEPTHWISE_LINE_BYTES);
        vec x = vec_load(from);
        VEC_KEEP_IN_REGISTER(x);
        UNROLLED_FOR (tap, s.width) {
            const int start = column - tap;
            if (start >= 0 && start <= last_start && start % s.stride == 0)
                t->sum[start / s.stride][0] = vec_muladd(x, w[tap], t->sum[start / s.stride][0]);
        }
    }
}
#endif

INLINE void epilogue_tile(shape s, tile *t, const cpu_epilogue *epilogue, char *out, size_t stride)
{
    if (REAL_IS_HALF || (!s.i16 && !epilogue->scale)) {
        tile_epilogue_float(t, epilogue, out, stride);
        return;
    }
    if (!s.i16 && epilogue->real_bias)
        FOR_TILE (t, i, j)
            t->sum[i][j] += vec_load(epilogue->real_bias + t->column[j]);
    tile_epilogue_quantised(t, epilogue, out, stride);
}

/* Every channel of one tile. */
INLINE void run_tile(shape s, int pixels, const depthwise_job *job, const char *const *in_rows,
                     size_t x, char *out)
{
    const size_t stride = job->in_stride, last = job->channels - REAL_LANES;
    const ptrdiff_t start = job->start + (ptrdiff_t)(x * s.stride * stride);
    const ptrdiff_t before = job->missing_before - (ptrdiff_t)x * s.stride;
    const ptrdiff_t after = job->missing_after - (ptrdiff_t)(job->pixels - pixels - x) * s.stride;
    const char *weights = job->weights;
    const int vectors = s.by_lines ? LINE_VECTORS : 1;
    DECLARE_TILE(t, pixels, vectors);
    for (size_t next = 0; next < job->channels;
         next += vectors * REAL_LANES, weights += vectors * job->weight_stride) {
        UNROLLED_FOR (j, vectors)
            t.column[j] = s.by_lines ? next + j * REAL_LANES : MIN(next, last);
        const ptrdiff_t at =
            start + (ptrdiff_t)t.column[0] * (ptrdiff_t)(s.i16 ? sizeof(int16_t) : sizeof(real));
        ivec whole[TILE_MAX_ROWS]; /* The sums of int16. */
        UNROLLED_FOR (j, vectors) {
            const vec bias = vec_load((const real *)job->epilogue->bias + t.column[j]);
            UNROLLED_FOR (i, pixels)
                whole[i] = (ivec)(t.sum[i][j] = bias);
        }
        const char *const *row = in_rows, *row_weights = weights;
        for (size_t left = job->tap_rows; left; left--, row += job->tap_row_step) {
            if (__builtin_expect(*row != NULL, true)) {
                if (!s.width)
                    add_any_taps(s, &t, whole, job, *row + at, row_weights);
                else
                    add_sliding_taps(s, &t, *row + at, stride, row_weights, job->weight_stride,
                                     before, after);
            }
            row_weights += s.width ? (size_t)s.width * VEC_BYTES : job->weight_row_stride;
        }
        if (s.i16)
            UNROLLED_FOR (i, pixels)
                t.sum[i][0] = vec_from_int(whole[i]);
        epilogue_tile(s, &t, job->epilogue, out + x * job->out_stride, job->out_stride);
    }
}

/* The last tile of a row steps back to end with it. */
INLINE void run_block(shape s, int pixels, const depthwise_job *job)
{
    for (size_t y = 0; y < job->rows; y++)
        for (size_t x = 0; x < job->pixels; x += pixels)
            run_tile(s, pixels, job, job->in_rows + y * job->row_step, MIN(x, job->pixels - pixels),
                     job->out + y * job->out_row_stride);
}

#ifndef VEC_HALVES
/* With no other pixels to share the work of finishing, a tile is four vectors of channels.
 * Streaming wake-word models gain 10 to 20% from it. */
static void depthwise_pixel(const depthwise_job *job)
{
    const cpu_form form = job->form;
    const size_t vectors = divide_up(job->channels, VEC_LANES);
    DECLARE_TILE(t, 1, DEPTHWISE_PIXEL_VECTORS);
    FOR_PIECES (first, DEPTHWISE_PIXEL_VECTORS, vectors) {
        UNROLLED_FOR (j, t.vectors)
            t.column[j] = (first + j) * VEC_LANES;
        t.column[t.vectors - 1] = MIN(t.column[t.vectors - 1], job->channels - VEC_LANES);
        tile_begin(&t, job->epilogue->bias);
        for (size_t y = 0; y < job->tap_rows; y++) {
            const char *row = job->in_rows[y * job->tap_row_step];
            const char *weights =
                job->weights + first * job->weight_stride + y * job->weight_row_stride;
            for (size_t tap = 0; row && tap < job->taps; tap++, weights += VEC_BYTES) {
                const char *from = row + job->start + tap * job->tap_stride;
                UNROLLED_FOR (j, t.vectors) {
                    const ivec x = form.dtype == PLAIT_I8 ? ivec_load_i8(from + t.column[j])
                                                          : ivec_load_u8(from + t.column[j]);
                    t.sum[0][j] =
                        vec_muladd(vec_from_int(x - form.zero),
                                   vec_load(weights + j * job->weight_stride), t.sum[0][j]);
                }
            }
        }
        if (job->epilogue->real_bias)
            tile_add(&t, (const char *)job->epilogue->real_bias, 0);
        tile_epilogue_quantised(&t, job->epilogue, job->out, 0);
    }
}
#endif

// clang-format off
#define EACH_TILE(X, ...) X(1, __VA_ARGS__) X(2, __VA_ARGS__) X(3, __VA_ARGS__) X(4, __VA_ARGS__) \
                          X(5, __VA_ARGS__) X(6, __VA_ARGS__) X(7, __VA_ARGS__) X(8, __VA_ARGS__)
#define FEW_TILES(X, ...) X(1, __VA_ARGS__) X(4, __VA_ARGS__) X(5, __VA_ARGS__) X(7, __VA_ARGS__)
#define LIST_FEW(name) name##_1, name##_1, name##_1, name##_4, \
                       name##_5, name##_5, name##_7, name##_4
#define DEFINE_TILE(pixels, name, ...)                     \
    static void name##_##pixels(const depthwise_job *job)  \
    {                                                      \
        run_block((shape){ __VA_ARGS__ }, pixels, job);    \
    }
#define LIST_TILE(pixels, name) name##_##pixels,

EACH_TILE(DEFINE_TILE, depthwise_3, 3, 1, false)
EACH_TILE(DEFINE_TILE, depthwise_3_by_2, 3, 2, false)
EACH_TILE(DEFINE_TILE, depthwise_5, 5, 1, false)
FEW_TILES(DEFINE_TILE, depthwise_5_by_2, 5, 2, false)
EACH_TILE(DEFINE_TILE, depthwise_any, 0, 1, false)
#ifndef VEC_HALVES
FEW_TILES(DEFINE_TILE, depthwise_i16, 0, 1, true)
#endif
#ifdef VEC_SLIDING_TAPS
DEFINE_TILE(3, depthwise_lines, 3, 1, false, true)
#define depthwise_wide_7 NULL
#else
#define depthwise_lines_3 NULL
DEFINE_TILE(7, depthwise_wide, DEPTHWISE_WIDE_TAPS, 1, false)
#endif

const depthwise_ukernels ISA_NAME(depthwise) = {
    { { { EACH_TILE(LIST_TILE, depthwise_3) }, { EACH_TILE(LIST_TILE, depthwise_3_by_2) } },
      { { EACH_TILE(LIST_TILE, depthwise_5) }, { LIST_FEW(depthwise_5_by_2) } } },
    { EACH_TILE(LIST_TILE, depthwise_any) },
#ifndef VEC_HALVES
    { LIST_FEW(depthwise_i16) },
    { depthwise_pixel },
#endif
    .by_lines = depthwise_lines_3,
    .wide = depthwise_wide_7,
};
// clang-format on
