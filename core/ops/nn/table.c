#include "ops/nn/defs.h"

const op_def *const op_nn_table[PLAIT_OP_COUNT] = {
    [PLAIT_OP_CONV_2D] = &op_convolution,
    [PLAIT_OP_DEPTHWISE_CONV_2D] = &op_convolution,
    [PLAIT_OP_CONV_3D] = &op_convolution,
    [PLAIT_OP_TRANSPOSE_CONV_BIAS] = &op_convolution,
    [PLAIT_OP_TRANSPOSE_CONV] = &op_transposed_convolution,
    [PLAIT_OP_CONV_3D_TRANSPOSE] = &op_transposed_convolution,
    [PLAIT_OP_FULLY_CONNECTED] = &op_fully_connected,
    [PLAIT_OP_BATCH_MATMUL] = &op_batch_matmul,

    [PLAIT_OP_AVERAGE_POOL_2D] = &op_pool,
    [PLAIT_OP_MAX_POOL_2D] = &op_pool,
    [PLAIT_OP_L2_POOL_2D] = &op_pool,
    [PLAIT_OP_MAX_POOL_WITH_ARGMAX] = &op_max_pool_with_argmax,
    [PLAIT_OP_MAX_UNPOOL] = &op_max_unpool,
    [PLAIT_OP_RESIZE_BILINEAR] = &op_resize,
    [PLAIT_OP_RESIZE_NEAREST_NEIGHBOR] = &op_resize,

    [PLAIT_OP_SOFTMAX] = &op_softmax,
    [PLAIT_OP_LOG_SOFTMAX] = &op_softmax,
    [PLAIT_OP_L2_NORMALIZATION] = &op_l2_normalization,
    [PLAIT_OP_LOCAL_RESPONSE_NORMALIZATION] = &op_local_response_normalization,
    [PLAIT_OP_RMS_NORM] = &op_rms_norm,
    [PLAIT_OP_LAYER_NORM] = &op_standardise,
    [PLAIT_OP_INSTANCE_NORM] = &op_standardise,
};
