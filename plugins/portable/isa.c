/* The sets of the portable plugin: what the compiler targets and, on 32-bit Arm, that with NEON. */
#include "simd/isa.h"

#include "base/system/system.h"

#include "vec_traits.h"

CPU_DECLARE_UKERNELS(baseline);
CPU_DECLARE_UKERNELS(armv7);

enum { BASELINE, ARMV7 };

static const cpu_isa sets[] = {
    [BASELINE] = { "baseline", VEC_LANES, NULL, CPU_UKERNELS(baseline) },
#ifdef __arm__
    [ARMV7] = { "armv7", VEC_LANES, NULL, CPU_UKERNELS(armv7) },
#endif
};

static bool is_present(size_t index)
{
    return index == BASELINE || system_has(ARM_NEON);
}

const cpu_family cpu_family_here = { .sets = sets,
                                     .count = COUNT_OF(sets),
                                     .is_present = is_present,
                                     .names = "baseline or armv7",
                                     .hertz = 1.5e9,
                                     .costs = &cpu_costs_out_of_order };
