/* The micro-kernels of one instruction set. Each file in ukernels/ is built for every set. */
#ifndef SIMD_ISA_H
#define SIMD_ISA_H

#include "simd/cost/cost.h"
#include "simd/ukernels/table.h"

typedef struct cpu_isa {
    const char *name;
    size_t lanes;                     /* The 32-bit elements in a vector. */
    const struct cpu_isa *half_width; /* A set with half the lanes, for few channels; or NULL. */

    const gemm_ukernels *gemm_f32;
    const gemm_ukernels *gemm_i16;    /* int16 by int16 */
    const gemm_ukernels *gemm_i16_i8; /* int16 by int8 */
    const convert_ukernels *convert;
    const cpu_ukernels *ukernels;
    const gemm_ukernels *gemm_i8;  /* 8-bit dot products, or NULL. */
    const gemm_ukernels *gemm_f16; /* float32 by way of half precision, or NULL. */
    /* These may be NULL too. */
    const struct gemm_narrow *narrow_f32, *narrow_i8;
    const struct depthwise_dot_ukernels *depthwise_dots;
    const struct lowbit_dot_ukernels *lowbit_dot;
    const struct conv_method *own_depthwise; /* It has the first choice of depthwise layers. */
    const gemm_sparse_ukernels *sparse;
    const char *core;       /* The only kind of core that this variant of a set is for; or NULL. */
    const cpu_costs *costs; /* That core's; or NULL for the family's. */
    const gemm_ukernels *gemm_i8_row; /* Takes the place of gemm_i8 for a single row; or NULL. */
    const gemm_ukernels *gemm_i8_nonzero; /* Skips A's lowest value; or NULL. */
    const gemm_ukernels *gemm_i8_wide;    /* For one segment and many columns; or NULL. */
    /* Moves a plan for gemm_i8 or gemm_f32, with at least a vector of columns, to a matrix unit; or
     * NULL. */
    gemm_plan (*on_matrix_unit)(gemm_plan plan);
    const gemm_ukernels *gemm_scaled;   /* float32 by way of int16, or NULL. */
    const struct gemm_scaling *scaling; /* What makes its operands. */
    /* What serves the nodes that cpu_family.halve gives float16 results; or NULL. It has twice the
     * lanes, and only the micro-kernels of those nodes. */
    const struct cpu_isa *halves;
    /* In a set without gemm_i8: bytes by weights within GEMM_I7_MOST of zero; or NULL. */
    const gemm_ukernels *gemm_i7;
} cpu_isa;

/* The members from gemm_f32 to ukernels. */
#define CPU_UKERNELS(isa) \
    &gemm_f32_##isa, &gemm_i16_##isa, &gemm_i16_i8_##isa, &convert_##isa, &ukernels_##isa
#define CPU_DECLARE_UKERNELS(isa)                                                 \
    extern const gemm_ukernels gemm_f32_##isa, gemm_i16_##isa, gemm_i16_i8_##isa; \
    extern const convert_ukernels convert_##isa;                                  \
    extern const cpu_ukernels ukernels_##isa

/* The set to use for vectors along `channels`. */
static inline const cpu_isa *cpu_isa_for(const cpu_isa *isa, size_t channels)
{
    return isa->half_width && channels < isa->lanes ? isa->half_width : isa;
}

struct cpu_builder;

/* What each CPU plugin supplies. */
typedef struct cpu_family {
    const cpu_isa *sets; /* From the least capable up, each followed by its variants. */
    size_t count;
    bool (*is_present)(size_t index);
    const char *names, *why_none;
    double hertz; /* Of a typical core. */
    const cpu_costs *costs;
    /* A core's kind, or NULL if it needs no variant. Itself NULL if none does. */
    const char *(*core_of)(uint32_t midr);
    /* Replaces the builder's partition with one in which float32 tensors are float16 where that
     * pays, and lists the new position of each node. NULL if no set has `halves`. */
    plait_status (*halve)(struct cpu_builder *builder, const int32_t **positions);
} cpu_family;

extern const cpu_family cpu_family_here;

#endif
