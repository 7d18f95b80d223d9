#include "reference/kernel.h"

const ref_kernel *const ref_math_table[PLAIT_OP_COUNT] = { 0 };
