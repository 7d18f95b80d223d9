/* An operator's name, for the core and the plugins alike. */
#ifndef SEMANTICS_OP_NAME_H
#define SEMANTICS_OP_NAME_H

#include <plait/graph.h>

/* NULL for a code that is no operator. A table of pointers would take three times the room, with
 * its relocations. */
static inline const char *op_name_of(plait_op op)
{
#define OP_NAME_CASE(enumerator, code) \
    case enumerator:                   \
        return &#enumerator[sizeof "PLAIT_OP_" - 1];
    switch (op) {
        PLAIT_OPS(OP_NAME_CASE)
    default:
        return NULL;
    }
}

#endif
