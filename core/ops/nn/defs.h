/* The definitions of this folder. table.c says which operators each one serves. */
#ifndef OPS_NN_DEFS_H
#define OPS_NN_DEFS_H

#include "ops/op.h"

extern const op_def op_convolution, op_transposed_convolution, op_fully_connected, op_batch_matmul;
extern const op_def op_pool, op_max_pool_with_argmax, op_max_unpool, op_resize;
extern const op_def op_softmax, op_l2_normalization, op_local_response_normalization, op_rms_norm,
    op_standardise;
extern const op_def op_rnn, op_bidirectional_rnn, op_lstm, op_sequence_lstm, op_bidirectional_lstm,
    op_gru, op_svdf;
extern const op_def op_sdpa, op_rope, op_attention;
extern const op_def op_nms_v4, op_nms_v5, op_detection_postprocess;
extern const op_def op_rfft2d, op_fft;
extern const op_def op_lsh_projection, op_embedding_lookup_sparse, op_skip_gram;

#endif
