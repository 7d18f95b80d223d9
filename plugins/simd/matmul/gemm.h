/* Planning, packing and running the matrix products of ukernels/gemm/gemm.h. */
#ifndef SIMD_MATMUL_GEMM_H
#define SIMD_MATMUL_GEMM_H

#include "simd/isa.h"

/* `m` is only a hint of the rows in a typical job. A segment has `depth` elements; the rest of its
 * last unit is read from A and multiplied by zero. */
gemm_plan gemm_plan_of(const plait_device *device, const cpu_isa *isa,
                       const gemm_ukernels *ukernels, size_t m, size_t n, size_t segments,
                       size_t depth);
/* The usual plan for float32. */
gemm_plan gemm_plan_float(const plait_device *device, size_t m, size_t n, size_t k);

/* For a float32 B without its zeros. `n` and `k` are at least a vector's lanes. */
gemm_plan gemm_plan_pruned(const plait_device *device, const cpu_isa *isa, size_t n, size_t k,
                           gemm_kept kept);

/* A plan that multiplies the floats as int16 or on a matrix unit, if that is faster for `m` rows;
 * or else `exact`. Only gemm_pack_vector packs for it, and its jobs need their `work`. */
gemm_plan gemm_or_scaled(const plait_device *device, const cpu_isa *isa, gemm_plan exact, size_t m);

/* Lets a float plan, before packing, skip zeros where its shape suits. Its jobs then need a bias,
 * and may have no slope. Each looks at a few rows to see whether that pays. */
void gemm_expect_zeros(const plait_device *device, gemm_plan *plan);

/* Makes a plan, before packing, use the narrow tile for its shape, or returns false. */
bool gemm_narrow_plan(gemm_plan *plan, const gemm_narrow *choices);

double gemm_cycles(const gemm_plan *plan, size_t m);
size_t gemm_packed_bytes(const gemm_plan *plan);

/* The columns in vector `index` of a plan: a vector's worth, or all of them if there are fewer. */
cpu_range gemm_vector_columns(const gemm_plan *plan, size_t index);
/* Packs one vector from its first column on, where each column is a row of segments * units
 * units of A's type, and `stride` bytes lie between them. */
void gemm_pack_vector(const gemm_plan *plan, size_t index, const void *columns, size_t stride,
                      void *packed);
/* Where a column of a packed float32 B begins, and the floats from one unit to the next. */
const float *gemm_packed_column(const gemm_plan *plan, const void *packed, size_t column,
                                size_t *stride);
/* These pack all of a float32 B that is stored as [n][k] and as [k][n]. They are quick enough for
 * a B that changes with each run. */
void gemm_pack_transposed(const gemm_plan *plan, const void *b, size_t stride, void *packed);
void gemm_pack(const gemm_plan *plan, const void *b, size_t stride, void *packed);

/* Whether this thread is to run the micro-kernels for little cores. */
extern _Thread_local bool gemm_on_little_core;

void gemm_run(const gemm_plan *plan, const gemm_job *job);

/* The same in two halves, for a caller that has work of its own to do on the share. */
gemm_share gemm_share_of(const gemm_plan *plan, size_t m, size_t part, size_t parts);
void gemm_run_share(const gemm_plan *plan, const gemm_job *job, gemm_share share);

/* For a quantised result whose sums may pass 32 bits. A is int16. The epilogue's column terms are
 * the upper halves of its biases. */
extern const gemm_loops gemm_long_sums;

/* Its first resort, which does nothing and returns false if zeros are too few. */
bool gemm_run_sparse(const gemm_plan *plan, const gemm_job *job, gemm_share share);

/* What the functions above do for a plan with a narrow tile. */
size_t gemm_narrow_bytes(const gemm_plan *plan);
double gemm_narrow_cycles(const gemm_plan *plan, size_t m);
void gemm_narrow_pack(const gemm_plan *plan, size_t column, const char *from, void *packed);
void gemm_narrow_run(const gemm_plan *plan, const gemm_job *job, cpu_range rows);

#endif
