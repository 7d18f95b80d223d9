/* Choosing among the instruction sets of x86-64. This file is built for the baseline. */
#include "simd/isa.h"
#include "base/system/system.h"
#include "x86/amx/products.h"
#include "x86/depthwise_dots.h"

#include <cpuid.h>

CPU_DECLARE_UKERNELS(avx2);
CPU_DECLARE_UKERNELS(avx512);
extern const gemm_ukernels gemm_i7_avx2, gemm_i8_avxvnni, gemm_i8_avx512vnni;
extern const gemm_narrow narrow_f32_avx2[], narrow_f32_avx512[];
extern const gemm_narrow narrow_i8_avxvnni[], narrow_i8_avx512vnni[];
extern const gemm_sparse_ukernels gemm_sparse_avx2, gemm_sparse_avx512;
extern const depthwise_dot_ukernels depthwise_dots_avxvnni, depthwise_dots_avx512vnni;
extern const struct conv_method depthwise_by_dots;
extern const struct lowbit_dot_ukernels lowbit_dot_avxvnni, lowbit_dot_avx512vnni;
extern const gemm_ukernels gemm_scaled_avx2, gemm_scaled_avxvnni, gemm_scaled_avx512vnni;
extern const struct gemm_scaling gemm_scaling_avx2, gemm_scaling_avx512;

/* With AVX-512 but no VNNI, int16 products are no faster than floats. */
enum { AVX2, AVXVNNI, AVX512, AVX512VNNI, AMX };
static const cpu_isa sets[] = {
    { "avx2", 8, NULL, CPU_UKERNELS(avx2), NULL, NULL, narrow_f32_avx2, .sparse = &gemm_sparse_avx2,
      .gemm_scaled = &gemm_scaled_avx2, &gemm_scaling_avx2, .gemm_i7 = &gemm_i7_avx2 },
    { "avxvnni", 8, NULL, CPU_UKERNELS(avx2), &gemm_i8_avxvnni, NULL, narrow_f32_avx2,
      narrow_i8_avxvnni, &depthwise_dots_avxvnni, &lowbit_dot_avxvnni, &depthwise_by_dots,
      &gemm_sparse_avx2, .gemm_scaled = &gemm_scaled_avxvnni, &gemm_scaling_avx2 },
    { "avx512", 16, &sets[0], CPU_UKERNELS(avx512), NULL, NULL, narrow_f32_avx512,
      .sparse = &gemm_sparse_avx512 },
    { "avx512vnni", 16, &sets[0], CPU_UKERNELS(avx512), &gemm_i8_avx512vnni, NULL,
      narrow_f32_avx512, narrow_i8_avx512vnni, &depthwise_dots_avx512vnni, &lowbit_dot_avx512vnni,
      &depthwise_by_dots, &gemm_sparse_avx512, .gemm_scaled = &gemm_scaled_avx512vnni,
      &gemm_scaling_avx512 },
    { "amx", 16, &sets[0], CPU_UKERNELS(avx512), &gemm_i8_avx512vnni, NULL, narrow_f32_avx512,
      narrow_i8_avx512vnni, &depthwise_dots_avx512vnni, &lowbit_dot_avx512vnni, &depthwise_by_dots,
      &gemm_sparse_avx512, .on_matrix_unit = amx_plan, &gemm_scaled_avx512vnni,
      &gemm_scaling_avx512 },
};

/* Asked of the CPU itself, since not every compiler's builtin knows this feature. */
static bool has_avxvnni(void)
{
    unsigned a = 0, b, c, d;
    return __get_cpuid_count(7, 1, &a, &b, &c, &d) && a >> 4 & 1;
}

static bool has_amx(void)
{
    enum { TILES_INT8_AND_BF16 = 3 << 24 | 1 << 22 };
    unsigned a, b, c, d = 0;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) &&
           (d & TILES_INT8_AND_BF16) == TILES_INT8_AND_BF16 && system_permits_amx();
}

static bool is_present(size_t index)
{
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("bmi2");
    if (index < AVX512)
        return avx2 && (index == AVX2 || has_avxvnni());
    return avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl") &&
           (index == AVX512 || __builtin_cpu_supports("avx512vnni")) && (index < AMX || has_amx());
}

const cpu_family cpu_family_here = { sets,
                                     COUNT_OF(sets),
                                     is_present,
                                     "avx2, avxvnni, avx512, avx512vnni or amx",
                                     "this CPU lacks AVX2 and FMA",
                                     3e9,
                                     &cpu_costs_x86 };
