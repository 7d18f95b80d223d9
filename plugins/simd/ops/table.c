#include "simd/builder.h"

const cpu_op *const cpu_other_ops[PLAIT_OP_COUNT] = { 0 };
