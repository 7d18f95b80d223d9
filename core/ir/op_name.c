#include <plait/graph.h>

const char *plait_op_name(plait_op op)
{
#define OP_NAME(enumerator, code) [enumerator] = #enumerator,
    static const char *const names[PLAIT_OP_COUNT] = { PLAIT_OPS(OP_NAME) };
    return (unsigned)op < PLAIT_OP_COUNT && names[op] ? names[op] + sizeof "PLAIT_OP_" - 1 : NULL;
}
