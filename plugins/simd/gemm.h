/* Matrix products: C [m][n] = finish(A [m][k] * B [k][n]), with B packed.
 *
 * Depth is counted in units of four bytes of A: one float, two int16 or four bytes. B is cut into
 * panels of a few vectors of columns, each stored unit by unit. Where n is not a whole number of
 * vectors, the last vector steps back to end at column n, so that no access needs a mask. */
#ifndef SIMD_GEMM_H
#define SIMD_GEMM_H

#include "simd/isa.h"

enum { GEMM_MAX_VECTORS = 4, GEMM_MAX_ROWS = 8, GEMM_MAX_LANES = 16 };

/* What becomes of a sum before it is stored. Each array has an entry for every column, and at
 * least a vector's worth. */
typedef struct cpu_finish {
    const void *bias;   /* Of the sum's type; or NULL. */
    const float *scale; /* For integer sums. With neither this nor real_bias, they are stored. */
    /* For dynamic range: the result is sum * scale * row_scale + real_bias, and is not rounded.
     * For a quantised depthwise sum: the part of a large bias that is added last. */
    const float *real_bias;
    const int32_t *column_term; /* An integer sum gains this times its row_term; or NULL for 1. */
    bool clamps;
    bool shrinks;       /* Every scale is below 1, so a scaled sum fits 32 bits. */
    float min, max;     /* For a quantised result, less its zero point. */
    const float *slope; /* For a float result: what negative values are multiplied by; or NULL. */
    cpu_form form;
} cpu_finish;

/* Strides and offsets are in bytes. */
typedef struct gemm_job {
    size_t m;
    const void *a;
    size_t a_stride;
    const int32_t *a_offsets;       /* If not NULL, where each row begins, in place of a_stride. */
    const int32_t *segment_offsets; /* Where each run of depth lies in a row; NULL if one. */
    const void *packed;
    void *c; /* Overlaps no operand. */
    size_t c_stride;
    const cpu_finish *finish;
    const float *residual; /* Added to a float sum; or NULL. Its stride is c_stride. */
    const int32_t *row_term;
    size_t row_term_stride;
    const float *row_scale;
    size_t part, parts; /* The share to compute. With no parts, all of it. */
} gemm_job;

typedef struct gemm_plan {
    const struct gemm_kernels *kernels;
    const struct conv_kernels *helpers;
    const struct gemm_fold *fold; /* If not NULL, it runs in place of the kernels' strips. */
    size_t n, segments, units;    /* `units` is the depth of one segment. */
    size_t vectors, panel_vectors;
    size_t block_rows;   /* The rows of A that stay in cache while every panel passes over them. */
    size_t sparse_depth; /* If not 0, zeros of A may be skipped, in blocks this deep. */
    bool prefetches;     /* B is unlikely to be in cache. */
    bool heavy;          /* B is too large for every thread to read all of it. */
} gemm_plan;

/* Computes `tiles` tiles down one panel, from row `row` and column `column`. */
typedef void gemm_strip(const gemm_plan *plan, const gemm_job *job, const void *panel,
                        size_t column, size_t row, size_t tiles);

/* Does gemm_pack_vector's work, with `step` bytes from each unit of the result to the next. */
typedef void gemm_packer(const gemm_plan *plan, const void *columns, size_t stride, char *to,
                         size_t step);

typedef struct gemm_kernels {
    plait_dtype a_dtype, b_dtype;
    size_t lanes;
    double cycles;     /* For one unit of one vector. */
    gemm_packer *pack; /* For kernels that want a layout of their own; or NULL. */
    /* By vectors - 1 and rows - 1. Shapes that do not fit in registers, and some more, are NULL. */
    gemm_strip *strip[GEMM_MAX_VECTORS][GEMM_MAX_ROWS];
} gemm_kernels;

/* Where columns would leave lanes empty, each takes `units` neighbouring lanes for as many units of
 * depth, and their sums are added up at the end. A segment's first step is filled up with zeros.
 * C's rows must be adjacent, its jobs have no row terms, and the arrays of a finish repeat `units`
 * times. Lists of these end with an empty one, and those with more units come first. */
typedef struct gemm_fold {
    size_t units, vectors, rows;
    void (*strip)(const gemm_plan *plan, const gemm_job *job, size_t row, size_t tiles);
} gemm_fold;

enum { GEMM_SPARSE_VECTORS = 2, GEMM_SPARSE_LEAST_PANELS = 4, GEMM_SPARSE_MOST_PANELS = 7 };

/* Depths are whole vectors, and a block's is at most 64. */
typedef struct gemm_sparse_kernels {
    size_t (*count_nonzero)(const void *row, size_t depth);
    /* By panels, from the least up. Adds a block of depth to the sums, which wait in C. */
    void (*block[GEMM_SPARSE_MOST_PANELS - GEMM_SPARSE_LEAST_PANELS + 1])(
        const gemm_plan *plan, const gemm_job *job, size_t column, cpu_range rows, cpu_range depth);
} gemm_sparse_kernels;

static inline const char *gemm_row_of(const gemm_job *job, size_t row)
{
    return (const char *)job->a +
           (job->a_offsets ? (size_t)job->a_offsets[row] : row * job->a_stride);
}

/* `m` is only a hint of the rows in a typical job. A segment has `depth` elements; the rest of its
 * last unit is read from A and multiplied by zero. */
gemm_plan gemm_plan_of(const plait_device *device, const cpu_isa *isa, const gemm_kernels *kernels,
                       size_t m, size_t n, size_t segments, size_t depth);
/* The usual plan for float32. */
gemm_plan gemm_plan_float(const plait_device *device, size_t m, size_t n, size_t k);

/* Lets a float plan, before packing, skip zeros where its shape suits. Its jobs then need a bias,
 * and may have no slope. Each looks at a few rows to see whether that pays. */
void gemm_expect_zeros(const plait_device *device, gemm_plan *plan);

/* Makes a plan, before packing, use the fold for its shape, or returns false. */
bool gemm_fold_plan(gemm_plan *plan, const gemm_fold *folds);

double gemm_cycles(const gemm_plan *plan, size_t m);
size_t gemm_packed_bytes(const gemm_plan *plan);

/* The columns in vector `index` of a plan: a vector's worth, or all of them if there are fewer. */
cpu_range gemm_vector_columns(const gemm_plan *plan, size_t index);
/* Packs one vector from its first column on, where each column is a row of segments * units
 * units of A's type, and `stride` bytes lie between them. */
void gemm_pack_vector(const gemm_plan *plan, size_t index, const void *columns, size_t stride,
                      void *packed);
/* These pack all of a float32 B that is stored as [n][k] and as [k][n]. They are quick enough for
 * a B that changes with each run. */
void gemm_pack_transposed(const gemm_plan *plan, const void *b, size_t stride, void *packed);
void gemm_pack(const gemm_plan *plan, const void *b, size_t stride, void *packed);

void gemm_run(const gemm_plan *plan, const gemm_job *job);

/* The same in two halves, for a caller that has work of its own to do on the share. */
typedef struct gemm_share {
    cpu_range rows, vectors;
} gemm_share;
gemm_share gemm_share_of(const gemm_plan *plan, size_t m, size_t part, size_t parts);
void gemm_run_share(const gemm_plan *plan, const gemm_job *job, gemm_share share);

/* Its first resort, which does nothing and returns false if zeros are too few. */
bool gemm_run_sparse(const gemm_plan *plan, const gemm_job *job, gemm_share share);

/* What the functions above do for a plan with a fold. */
size_t gemm_fold_bytes(const gemm_plan *plan);
double gemm_fold_cycles(const gemm_plan *plan, size_t m);
void gemm_fold_pack(const gemm_plan *plan, size_t column, const char *from, void *packed);
void gemm_fold_run(const gemm_plan *plan, const gemm_job *job, cpu_range rows);

#endif
