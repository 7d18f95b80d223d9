#include "simd/ukernels/table.h"

#include "simd/ukernels/eltwise/parts.h"
#include "simd/ukernels/gemm/direct.h"
#include "simd/ukernels/reduce/overlap.h"

extern const reduce_ukernels ISA_NAME(reduce)[];
extern const rank_ukernels ISA_NAME(rank);
extern const argmax_pool_ukernels ISA_NAME(argmax_pool);
extern const overlap_ukernels ISA_NAME(overlap);
extern const half_ukernels ISA_NAME(halves);
extern norm_ukernel *const ISA_NAME(norm)[];
extern const move_ukernels ISA_NAME(move);
extern const attention_ukernels ISA_NAME(attention);
extern const rnn_ukernels ISA_NAME(rnn);
extern const fft_ukernels ISA_NAME(fft);
extern const matvec_ukernels ISA_NAME(matvec);
extern const gemm_loops ISA_NAME(pruned);
extern const lowbit_ukernels ISA_NAME(lowbit);
extern const direct_ukernels ISA_NAME(direct);
extern const depthwise_ukernels ISA_NAME(depthwise);
extern const winograd_ukernels ISA_NAME(winograd)[];
blend_ukernel ISA_NAME(blend_pixels);
winograd_mixer ISA_NAME(winograd_mix);

const cpu_ukernels ISA_NAME(ukernels) = {
    .eltwise_forms = ISA_NAME(eltwise_forms),
    .eltwise_lanes = ISA_NAME(eltwise_lanes),
    .reduce = ISA_NAME(reduce),
    .rank = &ISA_NAME(rank),
    .argmax_pool = &ISA_NAME(argmax_pool),
    .overlap = &ISA_NAME(overlap),
    .halves = &ISA_NAME(halves),
    .norm = ISA_NAME(norm),
    .move = &ISA_NAME(move),
    .blend_pixels = ISA_NAME(blend_pixels),
    .attention = &ISA_NAME(attention),
    .rnn = &ISA_NAME(rnn),
    .fft = &ISA_NAME(fft),
    .matvec = &ISA_NAME(matvec),
    .pruned = &ISA_NAME(pruned),
    .lowbit = &ISA_NAME(lowbit),
    .direct = &ISA_NAME(direct),
    .depthwise = &ISA_NAME(depthwise),
    .winograd = ISA_NAME(winograd),
    .winograd_mix = ISA_NAME(winograd_mix),
};
