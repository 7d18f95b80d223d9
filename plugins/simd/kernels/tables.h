/* The parts of vector_kernels, each defined in the file of its name. */
#ifndef SIMD_KERNELS_TABLES_H
#define SIMD_KERNELS_TABLES_H

#include "simd/kernels/vec.h"
#include "simd/kernels/vector.h"

extern map_kernel *const ISA_NAME(map_forms)[MAP_LAST_ANY_FORM + 1];
extern map_kernel *const ISA_NAME(map_lanes)[MAP_CODE_COUNT];
map_kernel ISA_NAME(map_byte_sum);
void ISA_NAME(map_byte_sum_by_row)(const map_step *step, const map_rows *job);
map_kernel ISA_NAME(map_look_up);
void ISA_NAME(map_by_row)(const map_step *step, const map_rows *job);
extern const wide_kernels ISA_NAME(wide);
extern const fold_kernels ISA_NAME(fold)[FOLD_KIND_COUNT];
extern row_kernel *const ISA_NAME(row)[ROW_KIND_COUNT];
extern const move_kernels ISA_NAME(move);
extern const product_kernels ISA_NAME(product);
extern const struct matvec_kernels ISA_NAME(matvec);
void ISA_NAME(tiny_product)(const tiny_product *given);
void ISA_NAME(step_integer_cell)(const struct integer_cell *given, const int32_t *const sums[2],
                                 float *state, float *hidden);
extern const signal_kernels ISA_NAME(signal);
extern const rank_kernels ISA_NAME(rank);

/* For elements of 1, 2, 4 or 8 bytes whose rows are adjacent in the source. Returns the part that
 * is left to copy. */
grid ISA_NAME(transpose_grid)(const grid *job);

#endif
