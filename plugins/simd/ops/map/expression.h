/* A connected expression of elementwise nodes, which one stage computes chunk by chunk.
 *
 * A value is an int32, or else a float: a real, a truth, or a narrow integer less its zero point.
 */
#ifndef SIMD_OPS_MAP_EXPRESSION_H
#define SIMD_OPS_MAP_EXPRESSION_H

#include "simd/ops/move/source.h"
#include "simd/ops/scale.h"

enum { BYTE_VALUES = 256 };

typedef enum value_kind { VALUE_STEP, VALUE_INPUT, VALUE_CONSTANT } value_kind;

typedef struct map_value {
    struct map_value *next;
    value_kind kind;
    plait_dtype dtype; /* Of the tensor that it stands for, or float32. */
    int32_t zero;

    map_step step;
    struct map_value *in[MAP_OPERANDS];
    cpu_source *source; /* Of an input. */
    uint32_t bits;      /* Of a constant. */

    /* An 8-bit value that alone decides this one, perhaps itself; and this one for each of that
     * one's values, from the lowest up. */
    struct map_value *byte;
    float *samples;

    int32_t readers; /* These two belong to stage.c. */
    size_t place;
} map_value;

/* After a failure, values are still returned, but mean nothing. */
typedef struct expression {
    cpu_builder *builder;
    map_value *first, *last; /* Each follows its operands. */
    size_t count;
    plait_status status;
    map_value spare;
} expression;

map_value *expression_input(expression *e, const cpu_source *source);
map_value *expression_real(expression *e, float constant);
map_value *expression_integer(expression *e, int32_t constant);
/* Operands that the step does not have are NULL. `like` is the tensor whose type the result has,
 * or NULL for float32. */
map_value *expression_step(expression *e, map_step step, const plait_tensor *like, map_value *a,
                           map_value *b, map_value *c);
/* A plain step on float32. */
static inline map_value *expression_apply(expression *e, map_code code, map_value *a, map_value *b)
{
    return expression_step(e, cpu_step_of(code), NULL, a, b, NULL);
}
/* A quantised node that has a formula. */
map_value *expression_formula(expression *e, const plait_node *node, map_value *x);

/* The lowest that an 8-bit value can be. */
static inline int32_t value_lowest(const map_value *value)
{
    return (value->dtype == PLAIT_I8 ? INT8_MIN : 0) - value->zero;
}

/* nodes.c */
const char *expression_refusal(const plait_node *node);
map_value *expression_node(expression *e, const plait_node *node, map_value *const *in);
/* The elements of input `i` that the output's elements read. */
view expression_operand_view(const plait_node *node, int32_t i);
enum { MAP_MOST_NODE_INPUTS = 32 };

/* stage.c */
plait_status expression_emit(expression *e, const plait_node *node, map_value *result,
                             const plait_tensor *y);

/* collect.c. Emits a movement together with the deferred elementwise nodes that it reads, if there
 * are any and that needs no transposition. */
plait_status cpu_map_through(cpu_builder *builder, const plait_node *node, const cpu_source *source,
                             bool *emitted);

#endif
