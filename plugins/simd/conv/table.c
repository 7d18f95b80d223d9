#include "simd/builder.h"

const cpu_op *const cpu_conv_ops[PLAIT_OP_COUNT] = { 0 };
