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

    [PLAIT_OP_RNN] = &ref_recurrent,
    [PLAIT_OP_UNIDIRECTIONAL_SEQUENCE_RNN] = &ref_recurrent,
    [PLAIT_OP_BIDIRECTIONAL_SEQUENCE_RNN] = &ref_recurrent,
    [PLAIT_OP_LSTM] = &ref_lstm,
    [PLAIT_OP_UNIDIRECTIONAL_SEQUENCE_LSTM] = &ref_recurrent,
    [PLAIT_OP_BIDIRECTIONAL_SEQUENCE_LSTM] = &ref_recurrent,
    [PLAIT_OP_GRU] = &ref_gru,
    [PLAIT_OP_SVDF] = &ref_svdf,

    [PLAIT_OP_SDPA] = &ref_sdpa,
    [PLAIT_OP_ROPE] = &ref_rope,
    [PLAIT_OP_ATTENTION] = &ref_attention,

    [PLAIT_OP_NON_MAX_SUPPRESSION_V4] = &ref_nms,
    [PLAIT_OP_NON_MAX_SUPPRESSION_V5] = &ref_nms,
    [PLAIT_OP_DETECTION_POSTPROCESS] = &ref_detection_postprocess,

    [PLAIT_OP_RFFT2D] = &ref_rfft2d,
    [PLAIT_OP_FFT] = &ref_fft,
    [PLAIT_OP_LSH_PROJECTION] = &ref_lsh_projection,
    [PLAIT_OP_EMBEDDING_LOOKUP_SPARSE] = &ref_embedding_lookup_sparse,
    [PLAIT_OP_SKIP_GRAM] = &ref_skip_gram,
};
