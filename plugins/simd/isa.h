/* The kernels of one instruction set. Each file in kernels/ is compiled once for every set. */
#ifndef SIMD_ISA_H
#define SIMD_ISA_H

#include "simd/stage.h"

typedef struct cpu_isa {
    const char *name;
    size_t lanes;                 /* The 32-bit elements in a vector. */
    const struct cpu_isa *narrow; /* A set with half the lanes, for few channels; or NULL. */

    const struct gemm_kernels *gemm_float;
    const struct gemm_kernels *gemm_words;         /* int16 by int16 */
    const struct gemm_kernels *gemm_words_compact; /* int16 by int8 */
    const struct conv_kernels *conv;
    const struct vector_kernels *vector; /* What ops/ uses. */
    const struct lowbit_kernels *lowbit;
    const struct gemm_kernels *gemm_bytes;  /* 8-bit dot products, or NULL. */
    const struct gemm_kernels *gemm_halves; /* float32 by way of half precision, or NULL. */
    /* These may be NULL too. */
    const struct gemm_fold *float_folds, *byte_folds;
    const struct depthwise_dot_kernels *depthwise_dots;
    const struct lowbit_dot_kernels *lowbit_dot;
} cpu_isa;

/* The members from gemm_float to lowbit. */
#define CPU_KERNELS(isa)                                                                         \
    &gemm_float_##isa, &gemm_words_##isa, &gemm_words_compact_##isa, &conv_##isa, &vector_##isa, \
        &lowbit_##isa
#define CPU_DECLARE_KERNELS(isa)                                                                   \
    extern const struct gemm_kernels gemm_float_##isa, gemm_words_##isa, gemm_words_compact_##isa; \
    extern const struct conv_kernels conv_##isa;                                                   \
    extern const struct lowbit_kernels lowbit_##isa;                                               \
    extern const struct vector_kernels vector_##isa

/* The set to use for vectors along `channels`. */
static inline const cpu_isa *cpu_isa_for(const cpu_isa *isa, size_t channels)
{
    return isa->narrow && channels < isa->lanes ? isa->narrow : isa;
}

/* What plugins x86 and neon each supply. */
typedef struct cpu_family {
    const cpu_isa *sets; /* From the least capable up. */
    size_t count;
    bool (*is_present)(size_t index);
    const char *names, *why_none;
    double hertz; /* Of a typical core. */
} cpu_family;

extern const cpu_family cpu_family_here;

#endif
