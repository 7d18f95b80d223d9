/* Depthwise convolution. A tile is a few neighbouring pixels of one vector of channels, so each
 * input that is loaded serves several of them. 8-bit models use these same kernels on float32
 * copies of their integers, whose sums are exact. */
#include "simd/kernels/conv.h"
#include "simd/kernels/finish.h"

/* Constants once inlined. */
typedef struct shape {
    int width, stride;
    bool words;
} shape;

INLINE vec multiply_add(shape s, const char *in, vec weight, vec sum)
{
    if (s.words)
        return (vec)((ivec)sum + ivec_load_i16(in) * (ivec)weight);
    return vec_fma(vec_load(in), weight, sum);
}

/* Of the tile's input columns, only those in [first, end) exist. */
INLINE void add_taps(shape s, tile *t, const char *in, size_t in_stride, const char *weights,
                     ptrdiff_t first, ptrdiff_t end)
{
    vec w[5];
    UNROLLED_FOR (tap, s.width)
        w[tap] = vec_load(weights + (size_t)tap * VEC_BYTES);
    const int last_start = (t->rows - 1) * s.stride;
    UNROLLED_FOR (column, last_start + s.width) {
        const bool inside =
            (column >= s.width - 1 || column >= first) && (column <= last_start || column < end);
        if (s.width == 1) {
            t->sum[column][0] = multiply_add(s, in, w[0], t->sum[column][0]);
        } else if (__builtin_expect(inside, true)) {
            vec x = vec_load(in);
            VEC_KEEP_IN_REGISTER(x);
            UNROLLED_FOR (tap, s.width) {
                const int start = column - tap;
                if (start >= 0 && start <= last_start && start % s.stride == 0)
                    t->sum[start / s.stride][0] = vec_fma(x, w[tap], t->sum[start / s.stride][0]);
            }
        }
        ADVANCE(in, in_stride);
    }
}

INLINE void run_tile(shape s, int pixels, const depthwise_job *job, size_t x)
{
    const cpu_finish finish = *job->finish;
    const ptrdiff_t start = (ptrdiff_t)x * s.stride - job->before, end = job->columns - start;
    const size_t in_stride = job->in_stride, last = job->channels - VEC_LANES;
    const depthwise_taps *const taps = job->taps, *const taps_end = taps + job->tap_rows;
    char *const out = job->out + x * job->out_stride;
    tile t;
    t.rows = pixels;
    t.vectors = 1;
    for (size_t next = 0, weights = 0; next < last + VEC_LANES; next += VEC_LANES) {
        t.column[0] = MIN(next, last);
        const ptrdiff_t at =
            start * (ptrdiff_t)in_stride + (ptrdiff_t)t.column[0] * (s.words ? 2 : 4);
        tile_begin(&t, finish.bias);
        for (const depthwise_taps *row = taps; row < taps_end; row++)
            add_taps(s, &t, row->in + at, in_stride, (const char *)row->weights + weights, -start,
                     end);
        weights += job->weight_stride;
        if (s.words)
            UNROLLED_FOR (i, pixels)
                t.sum[i][0] = vec_from_int((ivec)t.sum[i][0]);
        if (finish.real_bias)
            UNROLLED_FOR (i, pixels)
                t.sum[i][0] += vec_load(finish.real_bias + t.column[0]);
        if (s.words || finish.scale)
            tile_finish_quantised(&t, &finish, out, job->out_stride);
        else
            tile_finish_float(&t, &finish, out, job->out_stride);
    }
}

/* Tiles of 8 and 7 cover most rows with little waste. The last steps back to end with the row. */
INLINE void run_pixels(shape s, const depthwise_job *job)
{
    const size_t count = job->pixels;
    size_t x = 0;
    while (x < count) {
        const size_t left = count - x;
        if (left >= 8 && left > 7 * divide_up(left, 8)) {
            run_tile(s, 8, job, x);
            x += 8;
        } else if (count >= 7 && left > 4) {
            run_tile(s, 7, job, MIN(x, count - 7));
            x += 7;
        } else if (count >= 4 && left > 2) {
            run_tile(s, 4, job, MIN(x, count - 4));
            x += 4;
        } else if (left >= 2) {
            run_tile(s, 2, job, x);
            x += 2;
        } else {
            run_tile(s, 1, job, x++);
        }
    }
}

#define DEPTHWISE(name, ...)                     \
    static void name(const depthwise_job *job)   \
    {                                            \
        run_pixels((shape){ __VA_ARGS__ }, job); \
    }
DEPTHWISE(depthwise_3, 3, 1, false)
DEPTHWISE(depthwise_3_by_2, 3, 2, false)
DEPTHWISE(depthwise_5, 5, 1, false)
DEPTHWISE(depthwise_5_by_2, 5, 2, false)
DEPTHWISE(depthwise_1, 1, 1, false)
DEPTHWISE(depthwise_words, 1, 1, true)

const depthwise_kernels ISA_NAME(depthwise) = { { depthwise_3, depthwise_3_by_2 },
                                                { depthwise_5, depthwise_5_by_2 },
                                                depthwise_1,
                                                depthwise_words };
