/* Prints, as JSON, the multiply-adds a second that one core reaches with all operands in registers.
 * The int8 figure is for the fastest instructions whose sums are exact. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Twelve independent sums outlast the latency of four pipes, and fit in sixteen registers. */
enum { CHAINS = 12, ITERATIONS = 100000, SAMPLES = 301 };

#define EACH_CHAIN(instructions) ".irp sum,0,1,2,3,4,5,6,7,8,9,10,11\n" instructions "\n.endr"

#define KERNEL(name, instructions)                                      \
    static void name(void)                                              \
    {                                                                   \
        __asm__ volatile(CLEAR : : : REGISTERS);                        \
        for (int i = 0; i < ITERATIONS; i++)                            \
            __asm__ volatile(EACH_CHAIN(instructions) : : : REGISTERS); \
    }

typedef struct kernel {
    bool supported, integer;
    int macs; /* In one chain's instructions. */
    void (*run)(void);
} kernel;

#if defined(__x86_64__)

#include <cpuid.h>

#define CLEAR "vzeroall"
#define REGISTERS                                                                            \
    "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", \
        "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"

KERNEL(fma_256, "vfmadd231ps %%ymm14, %%ymm15, %%ymm\\sum")
KERNEL(fma_512, "vfmadd231ps %%zmm14, %%zmm15, %%zmm\\sum")
KERNEL(pairs_256, "vpmaddwd %%ymm14, %%ymm15, %%ymm13\n vpaddd %%ymm13, %%ymm\\sum, %%ymm\\sum")
KERNEL(pairs_512, "vpmaddwd %%zmm14, %%zmm15, %%zmm13\n vpaddd %%zmm13, %%zmm\\sum, %%zmm\\sum")
KERNEL(dot_256, "%{vex%} vpdpbusd %%ymm14, %%ymm15, %%ymm\\sum")
KERNEL(dot_512, "vpdpbusd %%zmm14, %%zmm15, %%zmm\\sum")

static bool has_avx_vnni(void)
{
    unsigned a = 0, b, c, d;
    return __get_cpuid_count(7, 1, &a, &b, &c, &d) && a & bit_AVXVNNI;
}

#define KERNELS                                                      \
    { __builtin_cpu_supports("fma"), false, 8, fma_256 },            \
        { __builtin_cpu_supports("avx512f"), false, 16, fma_512 },   \
        { __builtin_cpu_supports("avx2"), true, 16, pairs_256 },     \
        { __builtin_cpu_supports("avx512bw"), true, 32, pairs_512 }, \
        { has_avx_vnni(), true, 32, dot_256 },                       \
    {                                                                \
        __builtin_cpu_supports("avx512vnni"), true, 64, dot_512      \
    }

#else

#include <sys/auxv.h>

#define CLEAR ".arch armv8.6-a\n movi v15.16b, 0\n" EACH_CHAIN("movi v\\sum\\().16b, 0")
#define REGISTERS "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v15"

KERNEL(fma_128, "fmla v\\sum\\().4s, v15.4s, v15.4s")
KERNEL(widening, "smlal v\\sum\\().4s, v15.4h, v15.4h")
KERNEL(dot, "sdot v\\sum\\().4s, v15.16b, v15.16b")
KERNEL(matrix, "smmla v\\sum\\().4s, v15.16b, v15.16b")

#define KERNELS                                                 \
    { true, false, 4, fma_128 }, { true, true, 4, widening },   \
        { getauxval(AT_HWCAP) & HWCAP_ASIMDDP, true, 16, dot }, \
    {                                                           \
        getauxval(AT_HWCAP2) & HWCAP2_I8MM, true, 32, matrix    \
    }

#endif

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int by_size(const void *a, const void *b)
{
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* A median, like the latencies that are held against it. */
static double rate_of(const kernel *each)
{
    double seconds[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        const double start = now();
        each->run();
        seconds[i] = now() - start;
    }
    qsort(seconds, SAMPLES, sizeof *seconds, by_size);
    return (double)each->macs * CHAINS * ITERATIONS / seconds[SAMPLES / 2];
}

int main(void)
{
    const kernel kernels[] = { KERNELS };
    double best[2] = { 0 };
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
            const double rate = kernels[i].supported ? rate_of(&kernels[i]) : 0;
            if (rate > best[kernels[i].integer])
                best[kernels[i].integer] = rate;
        }
    }
    printf("{\"fp32\": %.4g, \"int8\": %.4g}\n", best[0], best[1]);
    return 0;
}
