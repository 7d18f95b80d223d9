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
#define VEC_ABS vabsq_f32    /* Clearing the sign would first take a copy. */
#define VEC_NARROWS_TOGETHER /* See convert_isa.h. */

/* Headers that take the place of some shared code. */
#define VEC_DOUBLES "doubles_isa.h"
#define VEC_NIBBLE_BLOCKS "gemm/nibbles.h"
#define VEC_POLYNOMIAL "polynomial.h"
#define VEC_SLIDING_TAPS "depthwise/sliding.h"

#endif
