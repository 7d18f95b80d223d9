#include "simd/ukernels/reduce/argmax_pool.h"

#include "simd/ukernels/block.h"

static void pool(const argmax_job *given)
{
    const argmax_job job = *given;
    const size_t lanes = MIN(job.channels, VEC_LANES);
    FOR_PIECES (at, VEC_LANES, job.channels) {
        vec greatest = vec_splat(-INFINITY), index = vec_splat(job.no_index);
        for (const window_tap *tap = job.taps; tap < job.taps + job.tap_count; tap++) {
            const vec value = vec_load_part(tap->values + at, lanes);
            const ivec wins = value > greatest;
            index = vec_select(wins, vec_splat(tap->index), index);
            greatest = vec_select(wins, value, greatest);
        }
        greatest = vec_clamp(greatest, vec_splat(job.clamp.min), vec_splat(job.clamp.max));
        vec_store_part(job.greatest + at, greatest, lanes);
        vec_store_part(job.indices + at, index, lanes);
    }
}

static bool unpool(const unpool_job *given)
{
    const unpool_job job = *given;
    const size_t lanes = MIN(job.channels, VEC_LANES);
    ivec outside = { 0 };
    for (size_t first = 0; first < job.pixels * job.channels; first += job.channels)
        FOR_PIECES (at, VEC_LANES, job.channels) {
            const vec index = vec_load_part(job.indices + first + at, lanes);
            const ivec value = (ivec)vec_load_part(job.values + first + at, lanes);
            outside |= ~((index >= 0) & (index < job.tap_count));
            vec tap = vec_floor(index) - job.first_tap;
            for (size_t x = 0; x < job.width; x++, tap -= 1)
                vec_store_part(job.to + first * job.width + x * job.channels + at,
                               (vec)(value & (tap == 0)), lanes);
        }
    return !vec_any(outside);
}

const argmax_pool_ukernels ISA_NAME(argmax_pool) = { pool, unpool };
