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

    [PLAIT_OP_RNN] = &op_rnn,
    [PLAIT_OP_UNIDIRECTIONAL_SEQUENCE_RNN] = &op_rnn,
    [PLAIT_OP_BIDIRECTIONAL_SEQUENCE_RNN] = &op_bidirectional_rnn,
    [PLAIT_OP_LSTM] = &op_lstm,
    [PLAIT_OP_UNIDIRECTIONAL_SEQUENCE_LSTM] = &op_sequence_lstm,
    [PLAIT_OP_BIDIRECTIONAL_SEQUENCE_LSTM] = &op_bidirectional_lstm,
    [PLAIT_OP_GRU] = &op_gru,
    [PLAIT_OP_SVDF] = &op_svdf,

    [PLAIT_OP_SDPA] = &op_sdpa,
    [PLAIT_OP_ROPE] = &op_rope,
    [PLAIT_OP_ATTENTION] = &op_attention,

    [PLAIT_OP_NON_MAX_SUPPRESSION_V4] = &op_nms_v4,
    [PLAIT_OP_NON_MAX_SUPPRESSION_V5] = &op_nms_v5,
    [PLAIT_OP_DETECTION_POSTPROCESS] = &op_detection_postprocess,

    [PLAIT_OP_RFFT2D] = &op_rfft2d,
    [PLAIT_OP_FFT] = &op_fft,
    [PLAIT_OP_LSH_PROJECTION] = &op_lsh_projection,
    [PLAIT_OP_EMBEDDING_LOOKUP_SPARSE] = &op_embedding_lookup_sparse,
    [PLAIT_OP_SKIP_GRAM] = &op_skip_gram,
};
