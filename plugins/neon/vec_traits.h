/* The traits that simd/vector.h asks for, of Advanced SIMD. */
#ifndef NEON_VEC_TRAITS_H
#define NEON_VEC_TRAITS_H

#ifdef __ARM_FEATURE_DOTPROD
#define VEC_DOTS_BYTES true
#else
#define VEC_DOTS_BYTES false
#endif

#define VEC_LANES 4
#define VEC_REGISTERS 32
#define VEC_ALIGNMENT 1
#define VEC_FUSES true
#define VEC_KEEP_IN_REGISTER(value) ((void)0)
#define VEC_ABS vabsq_f32 /* Clearing the sign would first take a copy. */
#define VEC_FROM_HALVES(from) vcvt_f32_f16(vld1_f16((const void *)(from)))
#define VEC_TO_HALVES(to, a, b) vst1q_f16((void *)(to), vcvt_high_f16_f32(vcvt_f16_f32(a), b))
#define VEC_NARROWS_TOGETHER /* See convert_isa.h. */

/* Headers that take the place of some shared code. */
#define VEC_DOUBLES "doubles_isa.h"
#define VEC_NIBBLE_BLOCKS "gemm/nibbles.h"
#define VEC_POLYNOMIAL "polynomial.h"
#define VEC_SLIDING_TAPS "depthwise/sliding.h"

#ifdef NEON_HALF_TENSORS
#define VEC_HALVES "halves/real.h"
#define REAL_FMLA "fmla %0.8h, %1.8h, %2.8h"
#else
#define REAL_FMLA "fmla %0.4s, %1.4s, %2.4s"
#endif

#endif
