/* Each file here ends in a table of its generators. */
#ifndef KIT_GENERATORS_GENERATORS_H
#define KIT_GENERATORS_GENERATORS_H

#include "kit/element.h"
#include "kit/random.h"

/* Sets of types, for the tables. */
enum {
    IN_F32 = 1 << KIT_F32,
    IN_F16 = 1 << KIT_F16,
    IN_DYNAMIC = 1 << KIT_DYNAMIC,
    IN_I4 = 1 << KIT_I4,
    IN_I8 = 1 << KIT_I8,
    IN_U8 = 1 << KIT_U8,
    IN_I16 = 1 << KIT_I16,
    IN_I32 = 1 << KIT_I32,
    IN_I64 = 1 << KIT_I64,
    IN_BOOL = 1 << KIT_BOOL,
    IN_C64 = 1 << KIT_C64,
    IN_STRING = 1 << KIT_STRING,

    IN_COMMON = IN_F32 | IN_I8 | IN_U8,
    IN_REALS = IN_COMMON | IN_I16,
    IN_WEIGHTED = IN_REALS | IN_F16 | IN_DYNAMIC,
    IN_INTEGERS = IN_I32 | IN_I64,
    IN_NUMBERS = IN_REALS | IN_INTEGERS,
    IN_ANY = IN_NUMBERS | IN_BOOL,
};

#define KIT_OPERATOR(op, build, types, essential)    \
    {                                                \
        PLAIT_OP_##op, build, types, essential, NULL \
    }
#define KIT_CHAIN(build, types, essential)              \
    {                                                   \
        PLAIT_OP_COUNT, build, types, essential, #build \
    }

typedef struct kit_family {
    const kit_generator *generators;
    size_t count;
} kit_family;

extern const kit_family kit_convolutions, kit_elementwise, kit_reductions, kit_movements,
    kit_lookups, kit_recurrent, kit_specials, kit_blocks, kit_transformers, kit_compressed,
    kit_tangles;

#endif
