/* Operators that make a tensor from a shape and a few numbers. */
#include "import/onnx/ops/families.h"

static void expand_constant_of_shape(builder *b)
{
    const onnx_attribute *given = attribute(b, "value");
    sizes shape;
    NEED(b, list_operand(b, NULL, 0, &shape), "it has no shape");
    value element = given ? given->tensor : NULL;
    NEED(b, !element || plait_element_count(element) == 1, "its value must be one element");
    element = element ? constant(b, element->dtype, (sizes){ 0 }, element->constant->data)
                      : scalar(b, PLAIT_F32, 0);
    give(b, 0, filled(b, shape, element));
}

static value integer_range(builder *b, value start, int64_t count, value step)
{
    int64_t *elements = scratch(b, (size_t)count, sizeof *elements);
    const uint64_t first = (uint64_t)element_integer(start->dtype, start->constant->data, 0);
    const uint64_t pace = (uint64_t)element_integer(step->dtype, step->constant->data, 0);
    for (int64_t i = 0; i < count; i++)
        elements[i] = (int64_t)(first + (uint64_t)i * pace);
    return cast(b, constant(b, PLAIT_I64, SIZES(count), elements), start->dtype);
}

static void expand_range(builder *b)
{
    value start = input(b, 0), step = input(b, 2);
    const double length =
        ceil((real_at(b, input(b, 1), 0) - real_at(b, start, 0)) / real_at(b, step, 0));
    NEED(b, length <= INT32_MAX && real_at(b, step, 0) != 0,
         "its steps do not reach its limit in fewer than 2^31");
    const int64_t count = (int64_t)MAX(length, 0);
    if (dtype_is_float(start->dtype))
        give(b, 0,
             reshaped(b,
                      FORMULA(b, "start, i, step: start + i * step", start,
                              counting(b, start->dtype, count, 0), step),
                      SIZES(count)));
    else
        give(b, 0, integer_range(b, start, count, step));
}

static void expand_eye_like(builder *b)
{
    value x = ranked_input(b, 0, 2, 2);
    value on_diagonal = FORMULA(
        b, "row, column, k: column - row == k", counting(b, PLAIT_I32, x->dim[0], 1),
        counting(b, PLAIT_I32, x->dim[1], 0), scalar(b, PLAIT_I32, integer_attribute(b, "k", 0)));
    give(b, 0, cast(b, on_diagonal, type_attribute(b, "dtype", x->dtype)));
}

/* Without a seed, each session draws its own. */
static value drawn(builder *b, plait_op op, sizes shape)
{
    const onnx_attribute *seed = attribute(b, "seed");
    const plait_attrs attrs = { .seed = seed ? bits_of_float(seed->real) : 0,
                                .seed2 = seed != NULL };
    return add_node(b, op, &attrs, TYPED(PLAIT_F32), VALUES(int32s(b, shape)));
}

static void expand_random(builder *b)
{
    value like = optional(b, 0);
    sizes shape = like ? shape_of(like) : (sizes){ 0 };
    NEED(b, like || list_operand(b, "shape", -1, &shape), "it has no shape");
    value numbers = FORMULA(b, b->node->op->formula, drawn(b, b->node->op->code, shape));
    give(b, 0, cast(b, numbers, type_attribute(b, "dtype", like ? like->dtype : PLAIT_F32)));
}

static void expand_bernoulli(builder *b)
{
    value odds = input(b, 0);
    value hits =
        APPLY(b, LESS, drawn(b, PLAIT_OP_RANDOM_UNIFORM, shape_of(odds)), cast(b, odds, PLAIT_F32));
    give(b, 0, cast(b, hits, type_attribute(b, "dtype", odds->dtype)));
}

#define NORMAL(name)                                                                           \
    {                                                                                          \
        name, expand_random, 0, ONNX_OWN_TYPES | ONNX_RANDOM, PLAIT_OP_RANDOM_STANDARD_NORMAL, \
            "x: x * {scale 1} + {mean 0}"                                                      \
    }
#define UNIFORM(name)                                                                  \
    {                                                                                  \
        name, expand_random, 0, ONNX_OWN_TYPES | ONNX_RANDOM, PLAIT_OP_RANDOM_UNIFORM, \
            "x: x * {high 1} + (1 - x) * {low 0}"                                      \
    }

const onnx_op onnx_generate_ops[] = {
    { "Bernoulli", expand_bernoulli, .traits = ONNX_OWN_TYPES | ONNX_RANDOM },
    { "ConstantOfShape", expand_constant_of_shape, INPUT(0) },
    { "EyeLike", expand_eye_like, .traits = ONNX_OWN_TYPES },
    { "Range", expand_range, INPUT(0) | INPUT(1) | INPUT(2) },
    NORMAL("RandomNormal"),
    NORMAL("RandomNormalLike"),
    UNIFORM("RandomUniform"),
    UNIFORM("RandomUniformLike"),
    { NULL },
};
