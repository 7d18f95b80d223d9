/* The micro-kernels that every instruction set has. */
#ifndef SIMD_UKERNELS_TABLE_H
#define SIMD_UKERNELS_TABLE_H

#include "simd/ukernels/attention/attention.h"
#include "simd/ukernels/convert/convert.h"
#include "simd/ukernels/convert/halves.h"
#include "simd/ukernels/dwconv/depthwise.h"
#include "simd/ukernels/eltwise/eltwise.h"
#include "simd/ukernels/fft/fft.h"
#include "simd/ukernels/gemm/lowbit.h"
#include "simd/ukernels/gemm/matvec.h"
#include "simd/ukernels/move/move.h"
#include "simd/ukernels/norm/norm.h"
#include "simd/ukernels/reduce/argmax_pool.h"
#include "simd/ukernels/reduce/reduce.h"
#include "simd/ukernels/rnn/rnn.h"
#include "simd/ukernels/winograd/winograd.h"

typedef struct cpu_ukernels {
    eltwise_ukernel *const *eltwise_forms, *const *eltwise_lanes;
    const reduce_ukernels *reduce; /* By reduce_kind. */
    const rank_ukernels *rank;
    const argmax_pool_ukernels *argmax_pool;
    const struct overlap_ukernels *overlap;
    const half_ukernels *halves;
    norm_ukernel *const *norm; /* By norm_kind. */
    const move_ukernels *move;
    blend_ukernel *blend_pixels;
    const attention_ukernels *attention;
    const rnn_ukernels *rnn;
    const fft_ukernels *fft;
    const matvec_ukernels *matvec;
    const gemm_loops *pruned;
    const lowbit_ukernels *lowbit;
    const struct direct_ukernels *direct;
    const depthwise_ukernels *depthwise;
    const winograd_ukernels *winograd; /* Tiles of 4 and of 2 for floats, then for int16. */
    winograd_mixer *winograd_mix;
} cpu_ukernels;

static inline eltwise_ukernel *eltwise_ukernel_of(const cpu_ukernels *ukernels, eltwise_code code)
{
    return code <= ELTWISE_LAST_ANY_FORM ? ukernels->eltwise_forms[code]
                                         : ukernels->eltwise_lanes[code];
}

#endif
