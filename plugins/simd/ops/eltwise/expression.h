/* A connected expression of elementwise nodes, which one kernel computes chunk by chunk.
 *
 * A value is an int32 or a float: a real, a truth, or a narrow integer less its zero point. */
#ifndef SIMD_OPS_ELTWISE_EXPRESSION_H
#define SIMD_OPS_ELTWISE_EXPRESSION_H

#include "simd/ops/scale.h"
#include "simd/ops/view/source.h"

enum { BYTE_VALUES = 256 };

typedef enum value_kind { VALUE_INSTR, VALUE_INPUT, VALUE_CONSTANT } value_kind;

typedef struct eltwise_value {
    struct eltwise_value *next;
    value_kind kind;
    plait_dtype dtype; /* Of the tensor that it stands for, or float32. */
    int32_t zero;

    const plait_node *node; /* The one to blame for a fault. */
    eltwise_instr instr;
    struct eltwise_value *in[ELTWISE_OPERANDS];
    cpu_source *source; /* Of an input. */
    uint32_t bits;      /* Of a constant. */

    /* An 8-bit value that alone decides this one, perhaps itself; and this one for each of that
     * one's values, from the lowest up. */
    struct eltwise_value *byte;
    float *samples;

    int32_t readers; /* These two belong to emit.c. */
    size_t place;
} eltwise_value;

/* After a failure, values are still returned, but mean nothing. */
typedef struct expression {
    cpu_builder *builder;
    const plait_node *node;      /* The one whose values are being made. */
    eltwise_value *first, *last; /* Each follows its operands. */
    size_t count;
    plait_status status;
    eltwise_value spare;
} expression;

eltwise_value *expression_input(expression *e, const cpu_source *source);
eltwise_value *expression_real(expression *e, float constant);
eltwise_value *expression_integer(expression *e, int32_t constant);
/* Operands that the instruction does not have are NULL. `like` is the tensor whose type the result
 * has, or NULL for float32. */
eltwise_value *expression_instr(expression *e, eltwise_instr instr, const plait_tensor *like,
                                eltwise_value *a, eltwise_value *b, eltwise_value *c);
/* A plain instruction on float32. */
static inline eltwise_value *expression_apply(expression *e, eltwise_code code, eltwise_value *a,
                                              eltwise_value *b)
{
    return expression_instr(e, eltwise_instr_of(code), NULL, a, b, NULL);
}
/* A quantised node that has a formula. */
eltwise_value *expression_formula(expression *e, const plait_node *node, eltwise_value *x);

/* Whether any instruction reads and writes it. An expression with one half has only those. */
static inline bool fills_lane(plait_dtype dtype)
{
    return dtype == PLAIT_F32 || dtype == PLAIT_I32 || dtype == PLAIT_F16;
}

/* The lowest that an 8-bit value can be. */
static inline int32_t value_lowest(const eltwise_value *value)
{
    return (value->dtype == PLAIT_I8 ? INT8_MIN : 0) - value->zero;
}

/* nodes.c */
const char *expression_refusal(const plait_node *node);
eltwise_value *expression_node(expression *e, const plait_node *node, eltwise_value *const *in);
/* The elements of input `i` that the output's elements read. */
view expression_operand_view(const plait_node *node, int32_t i);
enum { ELTWISE_MOST_NODE_INPUTS = 32 };

/* wide.c: the nodes that an expression cannot hold. */
bool wide_takes(const plait_node *node);
plait_status wide_lower(cpu_builder *builder, const plait_node *node);

/* Emits a kernel for one node, whose state is a view of each input. */
plait_status eltwise_emit_alone(cpu_builder *builder, const cpu_kernel_type *type,
                                const plait_node *node, double vector_cycles, size_t scratch_bytes);

/* pairs.c: those on 16-bit floats and complex numbers that deserve to be quicker. */
bool pairs_take(const plait_node *node);
plait_status pairs_lower(cpu_builder *builder, const plait_node *node);

/* emit.c */
plait_status expression_emit(expression *e, const plait_node *node, eltwise_value *result,
                             const plait_tensor *y);

/* collect.c. Emits a movement together with the deferred elementwise nodes that it reads, if there
 * are any and that needs no transposition. */
plait_status eltwise_emit_through(cpu_builder *builder, const plait_node *node,
                                  const cpu_source *source, bool *emitted);

#endif
