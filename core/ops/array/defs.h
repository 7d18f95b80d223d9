/* The operators that move, pick or make elements without computing on them. */
#ifndef OPS_ARRAY_DEFS_H
#define OPS_ARRAY_DEFS_H

#include "ops/check.h"

/* Every output has the type of `data`, and that type's elements can be moved one by one. */
static inline plait_status check_moves(const op_call *call, const plait_tensor *data,
                                       plait_error *err)
{
    PLAIT_TRY(check_type(data, TYPES_MOVABLE | TYPES_SUB_BYTE, err));
    for (int32_t i = 0; i < call->node->out_count; i++)
        PLAIT_TRY(check_same_type(call->out[i], data, err));
    return PLAIT_OK;
}

/* As check_moves for input 0, whose shape the output starts from. */
static inline plait_status start_from_input(const op_call *call, plait_error *err)
{
    shape_copy(call->out[0], call->node->in[0]);
    return check_moves(call, call->node->in[0], err);
}

/* reshape.c */
extern const op_def op_reshape, op_squeeze, op_expand_dims, op_bitcast, op_identity;
extern const op_def op_assign_variable;
/* rearrange.c */
extern const op_def op_slice, op_strided_slice, op_transpose, op_tile, op_reverse;
extern const op_def op_reverse_sequence, op_broadcast_to;
/* blocks.c */
extern const op_def op_depth_blocks, op_space_to_batch, op_batch_to_space;
/* parts.c */
extern const op_def op_concatenation, op_pack, op_split, op_split_v, op_unpack;
/* place.c */
extern const op_def op_pad, op_mirror_pad, op_dilate, op_matrix_diag, op_matrix_set_diag;
extern const op_def op_dynamic_update_slice;
/* index.c */
extern const op_def op_gather, op_gather_nd, op_embedding_lookup, op_hashtable_lookup;
extern const op_def op_scatter_nd, op_scatter_into, op_sparse_to_dense, op_where, op_unique;
/* generate.c */
extern const op_def op_shape, op_rank, op_fill, op_range, op_one_hot, op_broadcast_args;

#endif
