/* Typed values in registers. */
#ifndef ACL_CL_WRITER_VALUE_H
#define ACL_CL_WRITER_VALUE_H

#include "acl_cl/writer/index.h"

/* Narrower integers widen to KW_INT, where a bool is 0 or 1, and float16 widens to KW_FLOAT.
 * KW_HALF is only for the factors of products and their short sums. */
typedef enum kw_type { KW_FLOAT, KW_INT, KW_LONG, KW_HALF } kw_type;

enum { KW_QUAD = 4 };

/* A scalar or a quad: a vector of four neighbouring elements. */
typedef struct kw_value {
    kw_type type;
    int lanes; /* 1 or KW_QUAD */
    const char *text;
} kw_value;

const char *kw_type_name(kw_type type, int lanes);

kw_value kw_float(kw_writer *kw, float value);
kw_value kw_integer(kw_writer *kw, kw_type type, int64_t value);
kw_value kw_zero(kw_writer *kw, kw_type type);

/* Computes an expression into a new constant. */
KW_PRINTF(4) kw_value kw_let(kw_writer *kw, kw_type type, int lanes, const char *format, ...);

/* Computes a formula in which $0, $1, ... stand for operands and $T for the result's type. Scalars
 * among quads are widened first, so one formula serves both. */
kw_value kw_apply(kw_writer *kw, kw_type type, const char *formula, const kw_value *operands,
                  size_t count);
#define KW_APPLY(kw, type, formula, ...)                           \
    kw_apply(kw, type, formula, (const kw_value[]){ __VA_ARGS__ }, \
             COUNT_OF(((const kw_value[]){ __VA_ARGS__ })))

/* Floats are truncated and saturate, and NaN gives 0. Integers wrap. */
kw_value kw_cast(kw_writer *kw, kw_value value, kw_type type);
/* 0 or 1, for a comparison written as for kw_apply. */
kw_value kw_compare(kw_writer *kw, const char *formula, kw_value a, kw_value b);
kw_value kw_select(kw_writer *kw, kw_value condition, kw_value if_true, kw_value if_false);
/* a * b + c. Floats may round once or twice. The factors of a KW_INT must fit in 24 bits. */
kw_value kw_multiply_add(kw_writer *kw, kw_value a, kw_value b, kw_value c);
/* c plus the dot product of the four signed bytes of a and of b, in each lane. */
kw_value kw_dot_words(kw_writer *kw, kw_value a, kw_value b, kw_value c);

kw_value kw_widen(kw_writer *kw, kw_value value, int lanes);
kw_value kw_lane(kw_writer *kw, kw_value value, int lane);
kw_value kw_from_lanes(kw_writer *kw, const kw_value *scalars, int lanes);

/* A variable for kw_assign. */
kw_value kw_mutable(kw_writer *kw, kw_value initial, int lanes);
/* `target` is a variable or an item of a tile. */
void kw_assign(kw_writer *kw, kw_value target, kw_value value);

#endif
