/* The kernels behind ops/. Strides are in bytes, and results overlap no operand. */
#ifndef SIMD_KERNELS_VECTOR_H
#define SIMD_KERNELS_VECTOR_H

#include "simd/kernels/map.h"

typedef enum fold_kind {
    /* From float32 to float32. */
    FOLD_SUM,
    FOLD_PRODUCT,
    FOLD_MAX,
    FOLD_MIN,
    FOLD_MAX_NUMBER, /* Ignores NaN. */
    /* From whole numbers of any type to int32. */
    FOLD_INT_SUM,
    FOLD_INT_MAX,
    FOLD_INT_MIN,
    /* From int8 or uint8 to the same. */
    FOLD_BYTE_MAX,
    FOLD_KIND_COUNT
} fold_kind;

/* Combines [groups][rows][columns] into a dense [groups][columns]. */
typedef struct fold_job {
    void *to;
    const void *from;
    plait_dtype dtype;
    size_t groups, rows, columns;
    size_t group_stride, row_stride;
    const ptrdiff_t *row_offsets; /* If not NULL, in place of row_stride. */
    uint32_t start;               /* The bits of what each result is first combined with. */
    bool has_slack; /* A vector may be read and written at any row, in ascending order. */
} fold_job;

typedef struct fold_kernels {
    uint32_t identity;
    void (*columns)(const fold_job *job);
    /* For dense groups of one column. It does not serve bytes. */
    void (*runs)(const fold_job *job);
} fold_kernels;

/* Copies [rows][columns] elements to rows that are dense. */
typedef struct grid {
    char *to;
    const char *from;
    size_t rows, columns, element_bytes, to_stride;
    ptrdiff_t row_stride, column_stride; /* Of `from`. Either may be 0 or negative. */
} grid;

/* Where one pixel of a resized row comes from, in floats from the start of the row. */
typedef struct blend_source {
    uint32_t low, high;
    float weight;
} blend_source;

typedef struct move_kernels {
    void (*copy_grid)(const grid *job);
    /* Item i of `to` becomes item indices[i] of `from`. */
    void (*pick)(void *to, const void *from, const int32_t *indices, size_t count, size_t bytes);
    /* With less than a vector of channels, both rows need slack. */
    void (*blend_pixels)(float *to, const float *from, const blend_source *sources, size_t pixels,
                         size_t channels);
} move_kernels;

/* Dense float32 rows, each treated on its own. */
typedef struct row_job {
    float *to;
    const float *from;
    size_t rows, length;
    float factor;              /* A softmax's beta. A norm's epsilon. */
    const float *gamma, *beta; /* Of a norm: `length` each, or NULL. */
} row_job;

typedef enum row_kind {
    ROW_SOFTMAX,
    ROW_LOG_SOFTMAX,
    ROW_LAYER_NORM,
    ROW_RMS_NORM,
    ROW_L2_NORM,
    ROW_KIND_COUNT
} row_kind;

typedef void row_kernel(const row_job *job);

typedef struct vector_kernels {
    map_kernel *const *map_forms, *const *map_lanes;
    const fold_kernels *fold; /* By fold_kind. */
    row_kernel *const *row;   /* By row_kind. */
    const move_kernels *move;
} vector_kernels;

static inline map_kernel *map_kernel_of(const vector_kernels *kernels, map_code code)
{
    return code <= MAP_LAST_ANY_FORM ? kernels->map_forms[code] : kernels->map_lanes[code];
}

#endif
