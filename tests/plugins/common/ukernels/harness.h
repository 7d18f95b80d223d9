/* Checks the CPU plugin's micro-kernels one by one against plain C, and times them if KERNEL_TIMES
 * is set. Operands are whole numbers, so that even float sums are exact, and lie against guard
 * pages.
 */
#ifndef KERNELS_HARNESS_H
#define KERNELS_HARNESS_H

#include "kit/element.h"
#include "simd/matmul/gemm.h"

/* One run of one micro-kernel. */
typedef struct trial {
    char name[96];
    int round;  /* From 0 up; it picks the finish and the guarded end. */
    bool timed; /* The shape is to be a typical one, rather than small and ragged. */
} trial;

enum { ROUNDS = 12 };

/* Calls `check` for each round, and once more if timing. The format names the micro-kernel. */
__attribute__((format(printf, 3, 4))) void run_trials(void (*check)(const trial *, const void *),
                                                      const void *ukernel, const char *format, ...);
/* Calls `run` or, in a timed trial, repeats it and prints how fast it does `work` of `unit`. */
void run_ukernel(const trial *t, void (*run)(const void *), const void *call, size_t work,
                 const char *unit);

/* Ranges include both ends. */
int32_t random_in(int32_t low, int32_t high);
/* `typical` in a timed trial, and otherwise random. */
size_t length_for(const trial *t, size_t typical, size_t low, size_t high);

/* Memory that lasts as long as the trial. */
void *guarded_bytes(const trial *t, size_t bytes);
void *guarded_numbers(const trial *t, plait_dtype dtype, size_t count, int32_t low, int32_t high);
void expect_number(const trial *t, size_t index, double got, double want, double tolerance);

/* The round's finish for real sums, and for integer ones of about `size`. */
cpu_epilogue real_epilogue(const trial *t, size_t columns);
cpu_epilogue quantised_epilogue(const trial *t, size_t columns, plait_dtype bias_dtype,
                                double size);
/* What either makes of a sum that includes the bias. */
double finished(const cpu_epilogue *epilogue, size_t column, double sum);

void check_products(const char *name, const cpu_isa *isa, const gemm_ukernels *ukernels);
void check_depthwise(const cpu_isa *isa);
void check_matrix_unit(const cpu_isa *isa);
void check_depthwise_dots(const cpu_isa *isa);
void check_winograd(const cpu_isa *isa);
void check_conversions(const cpu_isa *isa);

#endif
