#include "simd/kernels/lowbit_bytes.h"

const lowbit_dot_kernels ISA_NAME(lowbit_dot) = { multiply_bytes };
