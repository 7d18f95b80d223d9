/* Choosing among the instruction sets and cores of 64-bit Arm. This file is built for Armv8.0. */
#include "simd/isa.h"
#include "simd/ukernels/gemm/gemm.h"

#include "base/system/system.h"
#include "neon/halves/halve.h"

CPU_DECLARE_UKERNELS(armv8);
extern const gemm_ukernels gemm_i8_pairs, gemm_i8_dotprod, gemm_i8_i8mm, gemm_f16_fp16;
extern const gemm_ukernels gemm_f32_a53, gemm_i16_a53, gemm_i16_i8_a53, gemm_f32_a55, gemm_i8_a55;
extern const gemm_ukernels gemm_i8_nonzero_armv8, gemm_i8_nonzero_a53, gemm_i8_paired;
extern const gemm_sparse_ukernels gemm_sparse_armv8;
extern const struct lowbit_dot_ukernels lowbit_dot_dotprod, lowbit_dot_a55, lowbit_dot_i8mm;
extern const struct conv_method sweeps_armv8, sweeps_dotprod;

extern const gemm_ukernels gemm_halves, gemm_halves_a55;
extern const move_ukernels move_armv8;
extern const half_ukernels halves_armv8;
extern const reduce_ukernels reduce_halves[];
extern const depthwise_ukernels depthwise_halves;
extern eltwise_ukernel *const eltwise_lanes_halves[];
blend_ukernel blend_pixels_halves;

static const cpu_ukernels ukernels_halves = { .eltwise_forms = eltwise_lanes_halves,
                                              .eltwise_lanes = eltwise_lanes_halves,
                                              .reduce = reduce_halves,
                                              .halves = &halves_armv8,
                                              .move = &move_armv8,
                                              .blend_pixels = blend_pixels_halves,
                                              .depthwise = &depthwise_halves };
static const cpu_isa halves = { "fp16",
                                8,
                                NULL,
                                &gemm_halves,
                                .convert = &convert_armv8,
                                &ukernels_halves,
                                .own_depthwise = &sweeps_armv8 };
static const cpu_isa halves_a55 = { "fp16",
                                    8,
                                    NULL,
                                    &gemm_halves_a55,
                                    .convert = &convert_armv8,
                                    &ukernels_halves,
                                    .own_depthwise = &sweeps_armv8 };

static const char a53[] = "cortex-a53", a55[] = "cortex-a55";

/* Each set includes those before it. Cortex-A53 has a single pipe for pairs.h's three instructions,
 * and does better with int16, unless each weight is widened for just one row. Its schedule for
 * those suits the A55 too. */
enum { ARMV8, ARMV8_A53, FP16, DOTPROD, DOTPROD_A55, I8MM };
static const cpu_isa sets[] = {
    [ARMV8] = { "armv8", 4, NULL, CPU_UKERNELS(armv8), &gemm_i8_pairs,
                .own_depthwise = &sweeps_armv8, .sparse = &gemm_sparse_armv8,
                .gemm_i8_nonzero = &gemm_i8_nonzero_armv8 },
    [ARMV8_A53] = { "armv8", 4, NULL, &gemm_f32_a53, &gemm_i16_a53, &gemm_i16_i8_a53,
                    &convert_armv8, &ukernels_armv8, .own_depthwise = &sweeps_armv8, .core = a53,
                    &cpu_costs_in_order, &gemm_i8_pairs, &gemm_i8_nonzero_a53 },
    [FP16] = { "fp16", 4, NULL, CPU_UKERNELS(armv8), &gemm_i8_pairs, &gemm_f16_fp16,
               .own_depthwise = &sweeps_armv8, .sparse = &gemm_sparse_armv8,
               .gemm_i8_nonzero = &gemm_i8_nonzero_armv8, .halves = &halves },
    [DOTPROD] = { "dotprod", 4, NULL, CPU_UKERNELS(armv8), &gemm_i8_dotprod, &gemm_f16_fp16,
                  .lowbit_dot = &lowbit_dot_dotprod, &sweeps_dotprod, &gemm_sparse_armv8,
                  .halves = &halves },
    [DOTPROD_A55] = { "dotprod", 4, NULL, &gemm_f32_a55, &gemm_i16_a53, &gemm_i16_i8_a53,
                      &convert_armv8, &ukernels_armv8, &gemm_i8_a55, &gemm_f16_fp16,
                      .lowbit_dot = &lowbit_dot_a55, &sweeps_dotprod, .core = a55,
                      &cpu_costs_in_order, .halves = &halves_a55 },
    [I8MM] = { "i8mm", 4, NULL, CPU_UKERNELS(armv8), &gemm_i8_i8mm, &gemm_f16_fp16,
               .lowbit_dot = &lowbit_dot_i8mm, &sweeps_dotprod, &gemm_sparse_armv8,
               .gemm_i8_row = &gemm_i8_dotprod, .gemm_i8_wide = &gemm_i8_paired,
               .halves = &halves },
};

static bool is_present(size_t index)
{
    return system_has(ARM_NEON) && (index < FP16 || system_has(ARM_FP16)) &&
           (index < DOTPROD || system_has(ARM_DOTPROD)) && (index < I8MM || system_has(ARM_I8MM));
}

static const char *core_of(uint32_t midr)
{
    enum { ARM = 0x41, QUALCOMM = 0x51 };
    static const struct {
        uint32_t implementer, part;
        const char *kind;
    } cores[] = {
        { ARM, 0xd03, a53 },      /* Cortex-A53 */
        { ARM, 0xd05, a55 },      /* Cortex-A55 */
        { QUALCOMM, 0x801, a53 }, /* Kryo 2xx Silver */
        { QUALCOMM, 0x803, a55 }, /* Kryo 3xx Silver */
        { QUALCOMM, 0x805, a55 }, /* Kryo 4xx Silver */
    };

    for (size_t i = 0; i < COUNT_OF(cores); i++)
        if (midr == (cores[i].implementer << 24 | cores[i].part << 4))
            return cores[i].kind;
    return NULL;
}

const cpu_family cpu_family_here = { sets,
                                     COUNT_OF(sets),
                                     is_present,
                                     "armv8, fp16, dotprod or i8mm",
                                     "this CPU lacks Advanced SIMD",
                                     2e9,
                                     &cpu_costs_out_of_order,
                                     core_of,
                                     neon_halve };
