/* Matrix products: C [m][n] = epilogue(A [m][k] * B [k][n]), with B packed.
 *
 * Depth is counted in units of A: one float or half, two int16 or four bytes. B is cut into
 * panels of a few vectors of columns, each stored unit by unit. Where n is not a whole number of
 * vectors, the last vector steps back to end at column n, so that no access needs a mask. */
#ifndef SIMD_UKERNELS_GEMM_GEMM_H
#define SIMD_UKERNELS_GEMM_GEMM_H

#include "simd/types.h"

enum { GEMM_MAX_VECTORS = 4, GEMM_MAX_ROWS = 8, GEMM_MAX_LANES = 16 };
/* A product with one row waits on memory, and a core fetches more at once from several far places:
 * two Zen 3 cores read 23 GB/s from one place each, and 35 from four. */
enum { GEMM_STREAMS = 4, GEMM_STREAM_UNITS = 4, GEMM_STREAM_PREFETCH = 512 };

/* Two products of a byte and such a weight fit an int16. Their panels have one width. */
enum { GEMM_I7_MOST = 64, GEMM_I7_VECTORS = 2 };

/* What becomes of a sum before it is stored. Each array has an entry for every column, and at
 * least a vector's worth. */
typedef struct cpu_epilogue {
    const void *bias;   /* Of the sum's type; or NULL. */
    const float *scale; /* For integer sums. With neither this nor real_bias, they are stored. */
    /* For dynamic range: the result is sum * scale * row_scale + real_bias, and is not rounded.
     * For a quantised depthwise sum: the part of a large bias that is added last. */
    const float *real_bias;
    const int32_t *column_term; /* An integer sum gains this times its row_term; or NULL for 1. */
    bool clamps;
    bool shrinks;      /* Every scale is below 1, so a scaled sum fits 32 bits. */
    bool fits_i16;     /* Every scaled sum does, with a byte's zero point added. */
    bool spans_i8;     /* That, and the bounds are an int8's. */
    bool saturates;    /* That, and the zero point is even. */
    float min, max;    /* For a quantised result, less its zero point. */
    const void *slope; /* For a float result: what negative values are multiplied by; or NULL. */
    cpu_form form;
} cpu_epilogue;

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
    const cpu_epilogue *epilogue;
    const void *residual; /* Added to a float sum; or NULL. Its stride is c_stride. */
    const int32_t *row_term;
    size_t row_term_stride;
    const float *row_scale;
    size_t part, parts; /* The share to compute. With no parts, all of it. */
    void *work;         /* For gemm_loops: as many bytes as they ask for. */
} gemm_job;

typedef struct gemm_share {
    cpu_range rows, vectors;
} gemm_share;

/* How many weights are not zero: in all, and in the column that has the most. */
typedef struct gemm_kept {
    size_t total, most;
} gemm_kept;

typedef struct gemm_plan {
    const struct gemm_ukernels *ukernels;
    const struct gemm_ukernels *little; /* For little cores, with the same layout; or NULL. */
    const struct gemm_loops *loops;     /* Or NULL for the usual ones. */
    const struct convert_ukernels *convert;
    const struct cpu_costs *costs;
    const struct gemm_narrow
        *narrow;               /* If not NULL, it runs in place of the micro-kernels' strips. */
    size_t n, segments, units; /* `units` is the depth of one segment. */
    size_t vectors, panel_vectors;
    size_t gap_units;  /* Unused, after each panel. */
    size_t block_rows; /* The rows of A that stay in cache while every panel passes over them. */
    const struct gemm_sparse_ukernels *sparse;
    const struct gemm_scaling *scaling; /* If not NULL, floats are multiplied on 16 bits. */
    size_t sparse_depth; /* If not 0, zeros of A may be skipped, in blocks this deep. */
    gemm_kept kept;      /* For a pruned B. */
    bool prefetches;     /* B is unlikely to be in cache. */
    bool heavy;          /* B is too large for every thread to read all of it. */
} gemm_plan;

/* Loops that take the place of those in matmul/gemm.c. */
typedef struct gemm_loops {
    void (*run)(const gemm_plan *plan, const gemm_job *job, gemm_share share);
    size_t (*work_bytes)(const gemm_plan *plan);
    /* Any of these may be NULL. They stand for the functions of matmul/gemm.h. */
    double (*cycles)(const gemm_plan *plan, size_t m);
    void (*pack)(const gemm_plan *plan, size_t index, const void *columns, size_t stride,
                 void *packed);
    size_t (*packed_bytes)(const gemm_plan *plan);
} gemm_loops;

/* Computes `tiles` tiles from row `row` and column `column`. They lie down one panel or, if they
 * are one row high, in one panel each. */
typedef void gemm_strip(const gemm_plan *plan, const gemm_job *job, const void *panel,
                        size_t column, size_t row, size_t tiles);

/* One row's raw sums for a panel. */
typedef struct gemm_stream {
    _Alignas(64) float sums[GEMM_MAX_VECTORS * GEMM_MAX_LANES];
    const char *panel;
} gemm_stream;

/* Adds the row's first `units`, a multiple of GEMM_STREAM_UNITS, to each of GEMM_STREAMS in turns.
 */
typedef void gemm_streams(const char *row, size_t units, gemm_stream *streams);

/* Does gemm_pack_vector's work, with `step` bytes from each unit of the result to the next. */
typedef void gemm_packer(const gemm_plan *plan, const void *columns, size_t stride, char *to,
                         size_t step);

typedef struct gemm_ukernels {
    plait_dtype a_dtype, b_dtype;
    size_t lanes;
    double cycles;       /* For one unit of one vector. */
    gemm_packer *pack;   /* For micro-kernels that want a layout of their own; or NULL. */
    size_t header_units; /* What that layout has before a panel's first unit. */
    /* By vectors - 1 and rows - 1. Shapes that do not fit in registers, and some more, are NULL. */
    gemm_strip *strip[GEMM_MAX_VECTORS][GEMM_MAX_ROWS];
    const gemm_loops *loops; /* Or NULL. Micro-kernels that have these may have no strips. */
    int32_t a_shift;         /* What they add to each value of A before they multiply it. */
    gemm_streams *streams[GEMM_MAX_VECTORS]; /* By vectors - 1; or all NULL. */
} gemm_ukernels;

/* Where columns would leave lanes empty, each takes `units` neighbouring lanes for as many units of
 * depth, and their sums are added up at the end. A segment's first step is filled up with zeros.
 * C's rows must be adjacent, its jobs have no row terms, and the arrays of an epilogue repeat
 * `units` times. Lists of these end with an empty one, and those with more units come first. */
typedef struct gemm_narrow {
    size_t units, vectors, rows;
    void (*strip)(const gemm_plan *plan, const gemm_job *job, size_t row, size_t tiles);
} gemm_narrow;

enum { GEMM_SPARSE_WIDTHS = 4 };

/* Depths are whole vectors, and a block's is at most 64. */
typedef struct gemm_sparse_ukernels {
    size_t panel_vectors, least_panels;
    size_t (*count_nonzero)(const void *row, size_t depth);
    /* By panels, from the least up. Adds a block of depth to the sums, which wait in C. */
    void (*block[GEMM_SPARSE_WIDTHS])(const gemm_plan *plan, const gemm_job *job, size_t column,
                                      cpu_range rows, cpu_range depth);
} gemm_sparse_ukernels;

/* From one panel to the next. */
static inline size_t gemm_panel_units(const gemm_plan *plan)
{
    return plan->ukernels->header_units + plan->segments * plan->units + plan->gap_units;
}

/* The same job without the rows before `row`. */
static inline gemm_job gemm_job_from(const gemm_job *job, size_t row)
{
    gemm_job rest = *job;
    rest.m -= row;
    rest.c = (char *)job->c + row * job->c_stride;
    if (job->a_offsets)
        rest.a_offsets += row;
    else
        rest.a = (const char *)job->a + row * job->a_stride;
    if (job->residual)
        rest.residual = (const char *)job->residual + row * job->c_stride;
    if (job->row_term)
        rest.row_term += row * job->row_term_stride / sizeof(int32_t);
    if (job->row_scale)
        rest.row_scale += row;
    return rest;
}

/* The panel that a stream takes in a round, of a multiple of GEMM_STREAMS. */
static inline size_t gemm_stream_panel(cpu_range panels, size_t stream, size_t round)
{
    return panels.first + stream * ((panels.end - panels.first) / GEMM_STREAMS) + round;
}

static inline const char *gemm_row_of(const gemm_job *job, size_t row)
{
    return (const char *)job->a +
           (job->a_offsets ? (size_t)job->a_offsets[row] : row * job->a_stride);
}

#endif
