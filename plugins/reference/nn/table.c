#include "reference/nn/kernels.h"

const ref_kernel *const ref_nn_table[PLAIT_OP_COUNT] = {
    [PLAIT_OP_CONV_2D] = &ref_convolution,
    [PLAIT_OP_DEPTHWISE_CONV_2D] = &ref_convolution,
    [PLAIT_OP_CONV_3D] = &ref_convolution,
    [PLAIT_OP_TRANSPOSE_CONV_BIAS] = &ref_convolution,
    [PLAIT_OP_TRANSPOSE_CONV] = &ref_convolution,
    [PLAIT_OP_CONV_3D_TRANSPOSE] = &ref_convolution,
    [PLAIT_OP_FULLY_CONNECTED] = &ref_matmul,
    [PLAIT_OP_BATCH_MATMUL] = &ref_matmul,

    [PLAIT_OP_AVERAGE_POOL_2D] = &ref_pool,
    [PLAIT_OP_MAX_POOL_2D] = &ref_pool,
    [PLAIT_OP_L2_POOL_2D] = &ref_pool,
    [PLAIT_OP_MAX_POOL_WITH_ARGMAX] = &ref_pool,
    [PLAIT_OP_MAX_UNPOOL] = &ref_max_unpool,
    [PLAIT_OP_RESIZE_BILINEAR] = &ref_resize,
    [PLAIT_OP_RESIZE_NEAREST_NEIGHBOR] = &ref_resize,

    [PLAIT_OP_SOFTMAX] = &ref_softmax,
    [PLAIT_OP_LOG_SOFTMAX] = &ref_normalise,
    [PLAIT_OP_L2_NORMALIZATION] = &ref_normalise,
    [PLAIT_OP_LOCAL_RESPONSE_NORMALIZATION] = &ref_normalise,
    [PLAIT_OP_RMS_NORM] = &ref_normalise,
    [PLAIT_OP_LAYER_NORM] = &ref_normalise,
    [PLAIT_OP_INSTANCE_NORM] = &ref_normalise,
};
