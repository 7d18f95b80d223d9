/* Choosing among the instruction sets of 64-bit Arm. This file is built for Armv8.0. */
#include "simd/isa.h"
#include "simd/gemm.h"

#include <sys/auxv.h>

CPU_DECLARE_KERNELS(armv8);
extern const gemm_kernels gemm_bytes_dotprod;

static const cpu_isa sets[] = {
    { "armv8", 4, NULL, CPU_KERNELS(armv8), NULL },
    { "dotprod", 4, NULL, CPU_KERNELS(armv8), &gemm_bytes_dotprod },
};

static bool is_present(size_t index)
{
    return getauxval(AT_HWCAP) & (index == 0 ? HWCAP_ASIMD : HWCAP_ASIMDDP);
}

const cpu_family cpu_family_here = { sets, COUNT_OF(sets), is_present, "armv8 or dotprod",
                                     "this CPU lacks Advanced SIMD" };
