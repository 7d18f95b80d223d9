/* Turning the indices of a gather or a scatter into the numbers of slices. */
#ifndef SIMD_OPS_MOVE_SLICES_H
#define SIMD_OPS_MOVE_SLICES_H

#include "simd/builder/kernel.h"

enum { SLICES_AT_ONCE = 256 };

/* Each slice is named by `depth` indices, which run from `lowest` up to their axis's `limit`. Only
 * with a depth of 1 may `lowest` be negative. */
typedef struct slicing {
    const plait_node *node;
    const plait_tensor *indices;
    int depth;
    int32_t lowest, limit[PLAIT_MAX_RANK];
    bool passes_over; /* An index that is out of range is no fault, and gives the slice -1. */
} slicing;

/* Gives up to SLICES_AT_ONCE slices, in `room` or where they lie. If an index is
 * out of range, it reports the fault and returns NULL. */
const int32_t *cpu_find_slices(const slicing *how, const cpu_task *task, const cpu_port *indices,
                               cpu_range wanted, int32_t *room);

#endif
