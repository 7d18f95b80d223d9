#include "x86/kernels/gemm_fold.h"

GEMM_FOLDS(byte_folds, GEMM_BYTES);
