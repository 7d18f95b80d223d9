/* Copies, gathers and blends. Strides are in bytes, and results overlap no operand. */
#ifndef SIMD_UKERNELS_MOVE_MOVE_H
#define SIMD_UKERNELS_MOVE_MOVE_H

#include "simd/types.h"

/* Copies [rows][columns] elements to rows that are dense. */
typedef struct grid {
    char *to;
    const char *from;
    size_t rows, columns, element_bytes, to_stride;
    ptrdiff_t row_stride, column_stride; /* Of `from`. Either may be 0 or negative. */
} grid;

/* Where one pixel of a resized row comes from, in elements from the start of the row. */
typedef struct blend_source {
    uint32_t low, high;
    float weight;
} blend_source;

/* With less than a vector of channels, both rows need slack. */
typedef struct blend_job {
    void *to; /* Reals. */
    const char *from;
    plait_dtype dtype;
    float shift;    /* Added to each element. */
    bool quantised; /* The results will be rounded, and so need the reference's bits. */
    const blend_source *sources;
    size_t pixels, channels;
} blend_job;

typedef void blend_ukernel(const blend_job *job);

typedef struct move_ukernels {
    void (*copy_grid)(const grid *job);
    /* Item i of `to` becomes item indices[i] of `from`. */
    void (*pick)(void *to, const void *from, const int32_t *indices, size_t count, size_t bytes);
} move_ukernels;

static inline void move_fill(const move_ukernels *move, void *to, const void *value, size_t count,
                             size_t element_bytes)
{
    move->copy_grid(&(grid){ to, value, .rows = 1, .columns = count, element_bytes });
}

#endif
