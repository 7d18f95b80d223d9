/* The primitives of simd/ukernels/rnn/doubles.h, in Advanced SIMD. */
#ifndef NEON_DOUBLES_ISA_H
#define NEON_DOUBLES_ISA_H

INLINE dvec dvec_load_ints(const int32_t *from)
{
    return vcvtq_f64_s64(vmovl_s32(vld1_s32(from)));
}

INLINE dvec dvec_load_floats(const float *from)
{
    return vcvt_f64_f32(vld1_f32(from));
}

INLINE dvec dvec_clamp(dvec x, double low, double high)
{
    return vminnmq_f64(vmaxnmq_f64(x, vdupq_n_f64(low)), vdupq_n_f64(high));
}

INLINE dvec dvec_truncate(dvec x)
{
    return vrndq_f64(x);
}

#endif
