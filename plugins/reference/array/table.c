#include "reference/kernel.h"

const ref_kernel *const ref_array_table[PLAIT_OP_COUNT] = { 0 };
