/* The kernels of this folder. table.c says which operators each one serves. */
#ifndef REFERENCE_NN_KERNELS_H
#define REFERENCE_NN_KERNELS_H

#include "reference/kernel.h"

extern const ref_kernel ref_convolution, ref_matmul;
extern const ref_kernel ref_pool, ref_max_unpool, ref_resize;
extern const ref_kernel ref_softmax, ref_normalise;
extern const ref_kernel ref_recurrent, ref_lstm, ref_gru, ref_svdf;
extern const ref_kernel ref_sdpa, ref_rope, ref_attention;
extern const ref_kernel ref_nms, ref_detection_postprocess;
extern const ref_kernel ref_rfft2d, ref_fft;
extern const ref_kernel ref_lsh_projection, ref_embedding_lookup_sparse, ref_skip_gram;

#endif
