/* An input may reach only the outputs whose filter covers it. Two kinds of float algorithm break
 * that for unusual inputs. Each looks for the signs, and has those outputs computed again directly.
 *
 * Some layouts multiply other inputs by zero, which gives NaN if they are infinite or NaN.
 * Winograd's algorithm adds other inputs and takes them away again, which also leaves the rounding
 * error of one that is far larger than the rest, such as a no-data value.
 *
 * The kernel's state begins with its conv. `at` is the offset of redo_scratch_bytes in scratch. */
#ifndef SIMD_OPS_CONV_REDO_H
#define SIMD_OPS_CONV_REDO_H

#include "simd/ops/conv/conv.h"

/* Gives an output channel's filter, laid out as the model's, in `room` or where it lies. */
typedef const float *redo_filter_reader(const cpu_kernel *kernel, const cpu_task *task,
                                        size_t channel, float *room);

typedef struct redo_job {
    const cpu_kernel *kernel;
    const cpu_task *task;
    size_t at;
    cpu_range channels;
    redo_filter_reader *filter;
    const float *bias; /* Or NULL. */
} redo_job;

size_t redo_scratch_bytes(const conv *c);

/* For a kernel that has the ports CONV_W and CONV_BIAS: to lower it, to prepare it, and to run. */
void redo_read_weights(cpu_kernel *kernel);
plait_status redo_keep_weights(cpu_builder *builder, cpu_kernel *kernel);
redo_job redo_job_of(const cpu_kernel *kernel, const cpu_task *task, size_t at);

/* Redoes those that hold NaN among some pixels of the task's rows. */
void redo_nans(const cpu_kernel *kernel, const cpu_task *task, size_t at, cpu_range pixels);
/* Whether an input of the first magnitude could spoil an output that covers only the second. Both
 * are bits, as convert_ukernels.peak gives them. */
bool redo_is_outlier(uint32_t peak, uint32_t covered_peak);
/* Redoes these rows of an image that is one pixel wide. */
void redo_rows(const redo_job *job, const uint32_t *rows, size_t count);
/* Checks some columns of some rows of one image, which begin where a tile does. The window of
 * CONV_X gives the rows that have reached them. Returns whether any input is near infinity. */
bool redo_outliers(const redo_job *job, cpu_range rows, cpu_range columns);

#endif
