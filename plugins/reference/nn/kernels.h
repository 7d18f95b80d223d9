/* The kernels of this folder. table.c says which operators each one serves. */
#ifndef REFERENCE_NN_KERNELS_H
#define REFERENCE_NN_KERNELS_H

#include "reference/kernel.h"

extern const ref_kernel ref_convolution, ref_matmul;
extern const ref_kernel ref_pool, ref_max_unpool, ref_resize;
extern const ref_kernel ref_softmax, ref_normalise;

#endif
