/* Sweeps of float32, or of halves. */
#include "depthwise/sweep.h"
#include "simd/ukernels/block.h"
#include "simd/ukernels/real.h"

#include <math.h>

enum { PASSES = SWEEP_TAPS, BLOCK_BYTES = VEC_BYTES };

typedef struct variant {
    int stride;
    bool has_min, has_max;
} variant;

typedef struct filter {
    vec bias, weights[SWEEP_TAPS][SWEEP_TAPS], min, max;
} filter;

typedef vec pixel;

typedef struct column {
    vec rows[SWEEP_MOST_IN_ROWS];
} column;

typedef struct sums {
    vec rows[SWEEP_ROWS];
} sums;

INLINE pixel load_pixel(const char *from)
{
    return vec_load(from);
}

INLINE pixel padding_of(const sweep_job *job)
{
    (void)job;
    return (vec){ 0 };
}

INLINE column arrange(variant v, const pixel *loaded)
{
    column made;
    UNROLLED_FOR (i, SWEEP_TAPS + v.stride)
        made.rows[i] = loaded[i];
    return made;
}

INLINE sums begin_sums(variant v, const filter *f)
{
    (void)v;
    return (sums){ { f->bias, f->bias } };
}

INLINE void add_taps(variant v, const filter *f, sums *to, const column *from, int tap, int pass)
{
    UNROLLED_FOR (i, SWEEP_ROWS)
        __asm__ volatile(REAL_FMLA
                         : "+w"(to->rows[i])
                         : "w"(from->rows[i * v.stride + pass]), "w"(f->weights[pass][tap]));
}

INLINE void scale_sums(variant v, const filter *f, sums *s)
{
    if (v.has_min)
        UNROLLED_FOR (i, SWEEP_ROWS)
            s->rows[i] = real_max(f->min, s->rows[i]);
}

INLINE void narrow_sums(variant v, const filter *f, sums *s)
{
    if (v.has_max)
        UNROLLED_FOR (i, SWEEP_ROWS)
            s->rows[i] = real_min(f->max, s->rows[i]);
}

INLINE void store_sums(variant v, const filter *f, const sums *s, char *const *rows, size_t at)
{
    (void)v, (void)f;
    vec_store(rows[1] + at, s->rows[1]);
    vec_store(rows[0] + at, s->rows[0]);
}

#include "depthwise/loop.h"

INLINE void sweep_blocks(variant v, const sweep_job *job)
{
    const sweep_float_block *block = job->blocks;
    filter f = { .min = real_splat(job->epilogue->min), .max = real_splat(job->epilogue->max) };
    FOR_PIECES (channel, REAL_LANES, job->channels) {
        f.bias = vec_load(block->bias);
        UNROLLED_FOR (y, SWEEP_TAPS)
            UNROLLED_FOR (x, SWEEP_TAPS)
                f.weights[y][x] = vec_load(block->weights[y][x]);
        sweep_block(v, job, &f, channel * sizeof(real), channel * sizeof(real));
        block++;
    }
}

INLINE void sweep_by(int stride, const sweep_job *job)
{
    if (job->epilogue->max < INFINITY)
        sweep_blocks((variant){ stride, true, true }, job);
    else if (job->epilogue->clamps)
        sweep_blocks((variant){ stride, true, false }, job);
    else
        sweep_blocks((variant){ stride, false, false }, job);
}

static void sweep_floats_by_1(const sweep_job *job)
{
    sweep_by(1, job);
}

static void sweep_floats_by_2(const sweep_job *job)
{
    sweep_by(2, job);
}

#ifdef VEC_HALVES
#define sweep_floats sweep_halves
#endif
sweep_ukernel *const sweep_floats[] = { sweep_floats_by_1, sweep_floats_by_2 };
