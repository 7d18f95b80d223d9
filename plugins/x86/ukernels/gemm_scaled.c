#include "x86/ukernels/gemm_scaled.h"
