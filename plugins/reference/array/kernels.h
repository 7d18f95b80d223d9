/* The kernels that move, pick or make elements without computing on them. */
#ifndef REFERENCE_ARRAY_KERNELS_H
#define REFERENCE_ARRAY_KERNELS_H

#include "common/movement.h"
#include "reference/copy.h"

/* rearrange.c */
extern const ref_kernel ref_same_bytes, ref_assign_variable, ref_rearrange, ref_reverse_sequence;
extern const ref_kernel ref_batch_blocks, ref_join, ref_split;
/* place.c */
extern const ref_kernel ref_pad, ref_mirror_pad, ref_update;
/* index.c */
extern const ref_kernel ref_gather, ref_gather_nd, ref_hashtable_lookup, ref_scatter_nd;
extern const ref_kernel ref_scatter_into, ref_sparse_to_dense, ref_where, ref_unique;
/* generate.c */
extern const ref_kernel ref_shape, ref_rank, ref_fill_value, ref_zeros_like, ref_range;
extern const ref_kernel ref_one_hot, ref_broadcast_args;

#endif
