#include "ops/op.h"

const op_def *const op_array_table[PLAIT_OP_COUNT] = { 0 };
