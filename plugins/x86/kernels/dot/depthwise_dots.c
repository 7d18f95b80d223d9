/* Interleaving four taps' bytes takes eight shuffles, and packing the sums undoes their order.
 * Each operation is done for all of a tile's places before the next, to hide its latency. */
#include "simd/kernels/depthwise_dots.h"
#include "simd/kernels/gemm_tile.h"

enum {
    PLACES = VEC_REGISTERS / 8,
    SUMS = PLACES * DOT_PLANES,
    PLANES_BYTES = DOT_PLANES * VEC_BYTES
};

typedef native_ivec planes[PLACES][DOT_PLANES];

INLINE void add_dot(vec *sum, native_ivec bytes, vec weights)
{
    __asm__ volatile(DOT_BYTES " %2, %1, %0" : "+v"(*sum) : "v"(bytes), "v"(weights));
}

INLINE void add_planes(vec *sums, planes x, const char *weights, int8_t zero, bool centres)
{
    UNROLLED_FOR (plane, DOT_PLANES) {
        const vec w = vec_load(weights + (size_t)plane * VEC_BYTES);
        UNROLLED_FOR (i, PLACES)
            add_dot(&sums[i * DOT_PLANES + plane], x[i][plane], w);
    }
    if (centres)
        UNROLLED_FOR (i, SUMS)
            add_dot(&sums[i], x[i / DOT_PLANES][i % DOT_PLANES], (vec)MM(set1_epi8)((char)-zero));
}

INLINE void interleave(planes x, const char *const *in, const ptrdiff_t *offsets)
{
    UNROLLED_FOR (pair, 2)
        UNROLLED_FOR (i, PLACES) {
            const native_ivec a = in_order((native_ivec)vec_load(in[i] + offsets[2 * pair]));
            const native_ivec b = in_order((native_ivec)vec_load(in[i] + offsets[2 * pair + 1]));
            x[i][pair] = in_order(MM(unpacklo_epi8)(a, b));
            x[i][2 + pair] = in_order(MM(unpackhi_epi8)(a, b));
        }
    UNROLLED_FOR (half, 2)
        UNROLLED_FOR (i, PLACES) {
            const native_ivec a = x[i][2 * half], b = x[i][2 * half + 1];
            x[i][2 * half] = in_order(MM(unpacklo_epi16)(a, b));
            x[i][2 * half + 1] = in_order(MM(unpackhi_epi16)(a, b));
        }
}

/* Gives each lane one byte of every plane. */
INLINE void stack(planes x, const char *const *in, ptrdiff_t offset)
{
    ivec order;
    UNROLLED_FOR (lane, VEC_LANES)
        order[lane] = 0x0c080400 + lane % 4 * 0x01010101;
    UNROLLED_FOR (i, PLACES)
        x[i][0] = x[i][1] = x[i][2] = x[i][3] =
            in_order(MM(shuffle_epi8)((native_ivec)vec_load(in[i] + offset), (native_ivec)order));
}

INLINE void run_tile(bool centres, const depthwise_dot_job *job, const dot_place *places,
                     size_t column, const char *weights, const byte_bounds *bounds)
{
    vec sums[SUMS];
    planes x;
    const char *in[PLACES];
    UNROLLED_FOR (i, PLACES) {
        in[i] = job->in + column;
        ADVANCE(in[i], places[i].in);
    }
    UNROLLED_FOR (i, SUMS)
        sums[i] = vec_load(weights + i % DOT_PLANES * VEC_BYTES);
    const ptrdiff_t *taps = job->tap_offsets;
    for (size_t left = job->groups; left; left--, taps += DOT_TAPS) {
        interleave(x, in, taps);
        add_planes(sums, x, weights += PLANES_BYTES, job->weight_zero, centres);
    }
    if (job->odd_tap) {
        stack(x, in, *taps);
        add_planes(sums, x, weights += PLANES_BYTES, job->weight_zero, centres);
    }
    UNROLLED_FOR (i, SUMS)
        sums[i] = vec_in_order(vec_from_int((ivec)sums[i]));
    UNROLLED_FOR (i, SUMS)
        sums[i] =
            vec_in_order(sums[i] * vec_load(weights + PLANES_BYTES + i % DOT_PLANES * VEC_BYTES));
    native_ivec bytes[PLACES];
    pack_bytes(bytes, sums, SUMS, bounds);
    UNROLLED_FOR (i, PLACES)
        vec_store(job->out + column + places[i].out, (vec)bytes[i]);
}

/* The last tile steps back to end with the places. */
INLINE void run_blocks(bool centres, const depthwise_dot_job *shared)
{
    depthwise_dot_job job = *shared;
    dot_place repeated[PLACES];
    if (job.place_count < PLACES) {
        for (size_t i = 0; i < PLACES; i++)
            repeated[i] = job.places[MIN(i, job.place_count - 1)];
        job.places = repeated;
        job.place_count = PLACES;
    }
    const byte_bounds bounds = byte_bounds_of(job.finish);
    const char *weights = job.weights;
    for (size_t next = 0; next < job.columns; next += VEC_BYTES) {
        for (size_t first = 0; first < job.place_count; first += PLACES)
            run_tile(centres, &job, job.places + MIN(first, job.place_count - PLACES),
                     MIN(next, job.columns - VEC_BYTES), weights, &bounds);
        weights += (2 + job.groups + job.odd_tap) * PLANES_BYTES;
    }
}

static void run(const depthwise_dot_job *job)
{
    if (job->weight_zero)
        run_blocks(true, job);
    else
        run_blocks(false, job);
}

const depthwise_dot_kernels ISA_NAME(depthwise_dots) = { run };
