/* Bilinear resizing along a row. */
#include "simd/ukernels/block.h"
#include "simd/ukernels/move/move.h"
#include "simd/ukernels/real.h"

blend_ukernel ISA_NAME(blend_pixels);

INLINE vec blended(plait_dtype dtype, const blend_job *job, const char *low, const char *high,
                   vec weight)
{
    if (REAL_IS_HALF)
        return real_muladd(real_subtract(vec_load(high), vec_load(low)), weight, vec_load(low));
    const vec before = vec_load_as(dtype, low), change = vec_load_as(dtype, high) - before;
    const vec base = before + job->shift;
    return job->quantised ? vec_fma(change, weight, base) : vec_muladd(change, weight, base);
}

/* `count` channels, from `first` on, of every pixel. */
INLINE void blend_channels(plait_dtype dtype, blend_job job, size_t first, size_t count,
                           int vectors)
{
    const size_t bytes = plait_dtype_bytes(dtype, 1);
    job.from += first * bytes;
    real *to = (real *)job.to + first;
    for (size_t x = 0; x < job.pixels; x++, to += job.channels) {
        const char *low = job.from + job.sources[x].low * bytes,
                   *high = job.from + job.sources[x].high * bytes;
        const vec weight = real_splat(job.sources[x].weight);
        FOR_PIECES (at, (size_t)vectors * REAL_LANES, count) {
            vec blends[BLOCK_VECTORS];
            UNROLLED_FOR (i, vectors) {
                const size_t offset = (at + i * REAL_LANES) * bytes;
                blends[i] = blended(dtype, &job, low + offset, high + offset, weight);
            }
            UNROLLED_FOR (i, vectors)
                vec_store(to + at + i * REAL_LANES, blends[i]);
        }
    }
}

/* With few channels, a pass for each vector of them saves a short loop for each pixel. */
INLINE void blend_as(plait_dtype dtype, const blend_job *job)
{
    if (job->channels % (BLOCK_VECTORS * REAL_LANES) == 0)
        blend_channels(dtype, *job, 0, job->channels, BLOCK_VECTORS);
    else if (job->channels > 3 * REAL_LANES)
        blend_channels(dtype, *job, 0, job->channels, 1);
    else
        FOR_PIECES (first, REAL_LANES, job->channels)
            blend_channels(dtype, *job, first, REAL_LANES, 1);
}

void ISA_NAME(blend_pixels)(const blend_job *job)
{
    if (REAL_IS_HALF)
        blend_as(PLAIT_F16, job);
    else if (job->dtype == PLAIT_F32)
        blend_as(PLAIT_F32, job);
    else if (job->dtype == PLAIT_I16)
        blend_as(PLAIT_I16, job);
    else if (job->dtype == PLAIT_I8)
        blend_as(PLAIT_I8, job);
    else
        blend_as(PLAIT_U8, job);
}
