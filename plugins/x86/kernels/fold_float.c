#include "x86/kernels/gemm_fold.h"

GEMM_FOLDS(float_folds, GEMM_FLOAT);
