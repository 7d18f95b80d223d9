/* Copying the input rows that some output rows need into scratch, padded and in the form that a
 * micro-kernel reads, so that the micro-kernel meets no edge. */
#ifndef SIMD_OPS_CONV_STAGING_H
#define SIMD_OPS_CONV_STAGING_H

#include "simd/ops/conv/conv.h"

typedef struct staging {
    const convert_ukernels *ukernels;
    cpu_form form;
    size_t pixel_bytes, row_bytes;
    size_t row_step; /* The staged rows from one output row to the next. */
    size_t tap_step; /* And from one row of taps to the next. */
} staging;

staging staging_of(const cpu_builder *builder, const conv *c, plait_dtype dtype);
/* The rows and bytes that `rows` output rows need. */
size_t staging_rows(const staging *s, const conv *c, size_t rows);
size_t staging_bytes(const staging *s, const conv *c, size_t rows);
/* The most output rows, from 1 up, whose input fits in `bytes`. */
size_t staging_rows_in(const staging *s, const conv *c, size_t bytes);

/* For chunks of up to `rows`: leaves out the rows that lie between a dilated filter's taps. */
void staging_skip_gaps(staging *s, size_t rows);

/* Copies in the input for some rows of one image. With `quant`, it quantises on the fly. */
void staging_fill(const staging *s, const cpu_kernel *kernel, const cpu_task *task, cpu_range rows,
                  const dynamic_quant *quant, char *to);

/* The first rows of `rows` that lie in one image and number at most `most`. */
cpu_range staging_next_rows(const conv *c, cpu_range rows, size_t most);

/* For dynamic range: emits the kernel that finds each image's range, and points `port` at that. */
plait_status staging_lower_ranges(cpu_builder *builder, const conv *c, cpu_port *port);
dynamic_quant staging_quant(const cpu_task *task, const cpu_port *ranges, const conv *c, size_t row,
                            bool asymmetric);

#endif
