/* The operators of this folder, and what several of them ask of a tensor. */
#ifndef SIMD_OPS_OPS_H
#define SIMD_OPS_OPS_H

#include "semantics/dtype.h"
#include "simd/fusion/fusion.h"
#include "simd/matmul/matrix.h"

/* By plait_op. An operator that is missing is declined. */
extern const cpu_op *const cpu_ops[PLAIT_OP_COUNT];

extern const cpu_op cpu_conv, cpu_transposed_conv, cpu_elementwise, cpu_cumsum;
extern const cpu_op cpu_reshape, cpu_rearrange, cpu_split, cpu_assign, cpu_join, cpu_pad;
extern const cpu_op cpu_fill, cpu_update, cpu_gather, cpu_hashtable_lookup;
extern const cpu_op cpu_space_to_batch, cpu_batch_to_space, cpu_scatter, cpu_scatter_into;
extern const cpu_op cpu_pool, cpu_l2_pool, cpu_resize_bilinear, cpu_resize_nearest;
extern const cpu_op cpu_reduce, cpu_normalise, cpu_instance_norm, cpu_arg_extreme, cpu_top_k;
extern const cpu_op cpu_batch_matmul, cpu_sdpa, cpu_rope, cpu_recurrent, cpu_svdf, cpu_conv_3d;
extern const cpu_op cpu_local_norm, cpu_conv_3d_transpose;
extern const cpu_op cpu_rfft2d, cpu_fft, cpu_reduce_window, cpu_complex_part, cpu_detection;
extern const cpu_op cpu_suppression, cpu_argmax_pool, cpu_unpool, cpu_one_hot, cpu_where;
extern const cpu_op cpu_range_of, cpu_reverse_sequence, cpu_zeros_like, cpu_gru,
    cpu_cached_attention;

static inline bool cpu_has_one_scale(const plait_tensor *tensor)
{
    return quant_is(tensor) && tensor->quant.count == 1;
}

static inline bool cpu_is_real(const plait_tensor *tensor)
{
    return tensor->dtype == PLAIT_F32 || cpu_has_one_scale(tensor);
}

/* Whether a stored number means the same in both. */
static inline bool cpu_same_quantisation(const plait_tensor *a, const plait_tensor *b)
{
    return quant_is(a) == quant_is(b) && quant_scale(a, 0) == quant_scale(b, 0) &&
           quant_zero(a, 0) == quant_zero(b, 0);
}

/* Fills `count` elements of a plain type with the number 0, which is the zero point. */
static inline void cpu_fill_zero(const cpu_isa *isa, const plait_tensor *tensor, void *to,
                                 size_t count)
{
    const int64_t zero[2] = { dtype_is_integer(tensor->dtype) ? quant_zero(tensor, 0) : 0 };
    move_fill(isa->ukernels->move, to, zero, count, plait_dtype_bytes(tensor->dtype, 1));
}

#define CPU_NOT_REAL "only float32, and integers with one scale, are implemented"
#define CPU_NOT_PLAIN "strings and packed types are not implemented"
#define CPU_NOT_CONSTANT "its sizes and axes must be constants"

/* A dense tensor of one type and shape, for use between the kernels of one node. */
static inline plait_status cpu_temporary_of(cpu_builder *builder, const plait_tensor *shape,
                                            plait_dtype dtype, const plait_tensor **tensor)
{
    plait_tensor like = *shape;
    like.dtype = dtype;
    like.quant.count = 0;
    return cpu_temporary(builder, &like, tensor);
}

#endif
