/* Both transforms of Winograd's algorithm along a line: pixels that are weighted sums of others. */
#include "simd/ukernels/winograd/winograd.h"

#include "simd/vector.h"

INLINE void mix(const int results, const winograd_mix *job)
{
    const vec low = vec_splat(job->clamp.min), high = vec_splat(job->clamp.max);
    for (size_t at = 0; at < job->channels; at += VEC_LANES) {
        vec sums[WINOGRAD_MAX_POINTS];
        UNROLLED_FOR (i, results)
            sums[i] = results == WINOGRAD_LINE_TILE && job->addend[0]
                          ? vec_load(job->addend[i] + at)
                          : vec_splat(0);
        for (size_t j = 0; j < job->source_count; j++) {
            const vec source = vec_load(job->from[j] + at);
            UNROLLED_FOR (i, results)
                sums[i] = vec_muladd(vec_splat(job->factor[j][i]), source, sums[i]);
        }
        UNROLLED_FOR (i, results)
            vec_store(job->to[i] + at,
                      results == WINOGRAD_LINE_TILE ? vec_clamp(sums[i], low, high) : sums[i]);
    }
}

winograd_mixer ISA_NAME(winograd_mix);

void ISA_NAME(winograd_mix)(const winograd_mix *job)
{
    if (job->result_count == WINOGRAD_LINE_TILE)
        mix(WINOGRAD_LINE_TILE, job);
    else if (job->result_count == WINOGRAD_MAX_POINTS - 2)
        mix(WINOGRAD_MAX_POINTS - 2, job);
    else if (job->result_count == WINOGRAD_MAX_POINTS - 1)
        mix(WINOGRAD_MAX_POINTS - 1, job);
    else
        mix(WINOGRAD_MAX_POINTS, job);
}
