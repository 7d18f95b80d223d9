#include "semantics/op_name.h"

const char *plait_op_name(plait_op op)
{
    return op_name_of(op);
}
