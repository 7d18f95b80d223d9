#include "ops/op.h"

const op_def *const op_math_table[PLAIT_OP_COUNT] = { 0 };
