/* A layer's matrix product, C = epilogue(A B), in any arithmetic. Convolutions, dense layers, batch
 * products and recurrent cells all choose their micro-kernels, pack B and finish their sums here.
 *
 * Packed B is its matrix, then an array for each of bias, scale and column term, whether any scaled
 * sum can overflow an int16, and then the ones that give the sums of A's rows, if needed. */
#ifndef SIMD_MATMUL_MATMUL_H
#define SIMD_MATMUL_MATMUL_H

#include "simd/builder/builder.h"
#include "simd/matmul/gemm.h"

typedef enum matmul_math {
    MATMUL_F32,       /* Or halves, if A is. */
    MATMUL_QUANTISED, /* Integer sums are scaled to C's steps; or with no C, stored as int32. */
    MATMUL_DYNAMIC,   /* Integer sums become floats, by a scale for each row and each column. */
} matmul_math;

/* What the numbers mean. The tensors give only types, scales and zero points. */
typedef struct matmul_operands {
    matmul_math math;
    const plait_tensor *a, *b, *c;
    bool asymmetric;                /* How a float A is quantised. */
    bool b_has_zero, b_shares_zero; /* Whether matmul_b_zero is ever not 0, and always the same. */
    bool long_sums;                 /* A quantised sum may pass 32 bits. */
} matmul_operands;

matmul_operands matmul_operands_of(const plait_node *node, const plait_tensor *a,
                                   const plait_tensor *b, const plait_tensor *c);
/* How a column of an integer B is stored, and its zero once 128 is taken from a uint8. */
cpu_form matmul_b_form(const matmul_operands *o, size_t column);
int32_t matmul_b_zero(const matmul_operands *o, size_t column);
/* What a column's integer sums are multiplied by. */
float matmul_scale(const matmul_operands *o, size_t column);
/* An epilogue without its arrays. A quantised C has the activation's range, not `clamp`. */
cpu_epilogue matmul_output(const matmul_operands *o, plait_activation activation, float_range clamp,
                           cpu_form form);

typedef struct matmul_request {
    size_t m; /* The rows in a typical job. */
    size_t n, segments, depth;
    bool dense_c;   /* The rows of C are adjacent. */
    bool sparse_a;  /* A is likely to hold many zeros, and the epilogue has no slope. */
    bool f16;       /* Half precision is allowed. */
    gemm_kept kept; /* Of a float32 B with one segment, if it has been counted. */
    bool scaled;    /* Floats may be scaled to int16, with one scale for each row of A. */
    bool b_is_i7;   /* It is int8 with no zero point, and within GEMM_I7_MOST of zero. */
} matmul_request;

typedef struct matmul {
    matmul_operands operands;
    gemm_plan plan;
    gemm_plan sums;  /* Gives the sums of A's rows, which a zero point of B calls for; or n is 0. */
    cpu_form a_form; /* As the micro-kernels read it. */
    size_t arrays_at, array_bytes, ones_at, bytes; /* Of packed B. */
} matmul;

matmul matmul_of(const cpu_builder *builder, const matmul_operands *o, matmul_request request);

/* Packing: clear, and then give each vector of columns to gemm_pack_vector and each column to
 * matmul_set_column. Columns are float32, int16 less their zero point, or int8. */
typedef struct matmul_column {
    int32_t zero; /* As matmul_b_zero. It also fills any depth that A's row does not have. */
    float scale, real_bias;
    int64_t bias;
} matmul_column;

plait_dtype matmul_column_dtype(const matmul *self);
size_t matmul_column_bytes(const matmul *self);
/* `scratch` has room for a column, and slack. */
void matmul_clear(const matmul *self, char *packed, void *scratch);
void matmul_set_column(const matmul *self, char *packed, size_t at, const void *values,
                       matmul_column column);

/* Quantises one row of dynamic range, to a form of convert_ukernels.quantise. */
dynamic_quant matmul_quantise_row(const convert_ukernels *convert, void *to, plait_dtype dtype,
                                  const float *from, size_t depth, bool asymmetric);
/* The gemm_job.row_term of a row that was quantised so. */
int32_t matmul_row_term(const matmul *self, dynamic_quant quant);
/* Writes a row of A in a_form, with its row_scale and row_term for MATMUL_DYNAMIC. */
void matmul_load_row(const matmul *self, void *to, const void *from, cpu_form form, size_t depth,
                     float *scale, int32_t *term);

/* Points an epilogue at the arrays of packed B. */
void matmul_arrays(const matmul *self, const char *packed, cpu_epilogue *epilogue);
/* What gemm_job.work needs for a job of `rows` rows. */
size_t matmul_work_bytes(const matmul *self, size_t rows);
void matmul_run(const matmul *self, const gemm_job *job, gemm_share share);

#endif
