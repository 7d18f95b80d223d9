/* Operators that combine or rank the elements along axes. */
#include "import/onnx/ops/families.h"

static value log_sum_exp(builder *b, value x, unsigned axes)
{
    value peak =
        FORMULA(b, "m: where(abs(m) < inf, m, 0)", reduced(b, PLAIT_OP_REDUCE_MAX, x, axes));
    value sum = reduced(b, PLAIT_OP_SUM, FORMULA(b, "x, m: exp(x - m)", x, peak), axes);
    return FORMULA(b, "sum, m: log(sum) + m", sum, peak);
}

/* The ends of a float's range are the infinities, as they are not for plait's own reductions. */
static value extreme(builder *b, plait_op op, value x, unsigned axes)
{
    value result = reduced(b, op, x, axes);
    if (plait_element_count(x))
        return result;
    return filled(b, shape_of(result),
                  scalar(b, x->dtype, op == PLAIT_OP_REDUCE_MAX ? -INFINITY : INFINITY));
}

/* The row's `code` combines the elements. Its formula is applied to them first. */
static value reduction_of(builder *b, value x, unsigned axes)
{
    const onnx_op *op = b->node->op;
    if (op->code == PLAIT_OP_REDUCE_MAX || op->code == PLAIT_OP_REDUCE_MIN)
        return extreme(b, op->code, x, axes);
    return reduced(b, op->code, op->formula ? FORMULA(b, op->formula, x) : x, axes);
}

static unsigned reduced_axes(builder *b, value x)
{
    sizes listed;
    (void)list_operand(b, "axes", 1, &listed);
    if (!listed.count && !integer_attribute(b, "noop_with_empty_axes", 0))
        listed = all_axes(x->rank);
    return checked_axes(b, listed, x->rank);
}

static void give_reduced(builder *b, value result, unsigned axes)
{
    give(b, 0, integer_attribute(b, "keepdims", 1) ? result : squeezed(b, result, axes));
}

static void expand_reduce(builder *b)
{
    value x = input(b, 0);
    const unsigned axes = reduced_axes(b, x);
    give_reduced(b, reduction_of(b, x, axes), axes);
}

/* Those with a root or a logarithm, which work on integers as reals. */
static void expand_real_reduce(builder *b)
{
    value given = input(b, 0), x = dtype_is_float(given->dtype) ? given : cast(b, given, PLAIT_F64);
    const unsigned axes = reduced_axes(b, x);
    value result;
    if (b->node->op->code == PLAIT_OP_SQRT)
        result = APPLY(b, SQRT, reduced(b, PLAIT_OP_SUM, APPLY(b, SQUARE, x), axes));
    else if (b->node->op->code == PLAIT_OP_LOG)
        result = APPLY(b, LOG, reduced(b, PLAIT_OP_SUM, x, axes));
    else
        result = log_sum_exp(b, x, axes);
    give_reduced(b, cast(b, result, given->dtype), axes);
}

value position_of_extreme(builder *b, plait_op op, value x, int32_t axis)
{
    const layout form = layout_of(b, x);
    sizes shape = shape_of(x);
    shape.at[axis] = 1;
    value found =
        add_node(b, op, NULL, TYPED(PLAIT_I64),
                 VALUES(as_stored(b, &form, x), scalar(b, PLAIT_I32, stored_axis(&form, axis))));
    return as_seen(b, &form, reshaped(b, found, stored_sizes(&form, shape, 1)));
}

static void expand_arg_extreme(builder *b)
{
    value x = input(b, 0);
    const int32_t axis = axis_attribute(b, 0, x->rank);
    const bool last_wins = integer_attribute(b, "select_last_index", 0);
    value found =
        position_of_extreme(b, b->node->op->code, last_wins ? reversed(b, x, 1U << axis) : x, axis);
    if (last_wins)
        found = APPLY(b, SUB, scalar(b, PLAIT_I64, x->dim[axis] - 1), found);
    give_reduced(b, found, 1U << axis);
}

value ranked_positions(builder *b, value x, int64_t count, bool greatest)
{
    implemented(b, x->dtype != PLAIT_U64, "ranking uint64");
    /* For an integer, this turns the order round and cannot overflow. */
    const double far = dtype_is_float(x->dtype)            ? 0
                       : dtype_is_signed_integer(x->dtype) ? -1
                                                           : INFINITY;
    x = greatest ? x : APPLY(b, SUB, scalar(b, x->dtype, far), x);
    value out[] = { x, TYPED(PLAIT_I32) };
    add_results(b, PLAIT_OP_TOPK_V2, NULL, VALUES(x, integers(b, PLAIT_I32, 0, SIZES(count))), out,
                2);
    return out[1];
}

static void expand_top_k(builder *b)
{
    value x = input(b, 0), given = optional(b, 1);
    const int32_t axis = axis_attribute(b, -1, x->rank);
    const int64_t count = given ? integer_at(b, given, 0) : integer_attribute(b, "k", -1);
    x = moved(b, x, axis, -1);
    value positions = ranked_positions(b, x, count, integer_attribute(b, "largest", 1));
    value chosen =
        NODE(b, GATHER, ATTRS(.axis = x->rank - 1, .batch_dims = x->rank - 1), x, positions);
    give(b, 0, moved(b, chosen, -1, axis));
    give(b, 1, moved(b, cast(b, positions, PLAIT_I64), -1, axis));
}

static void expand_cumulative_sum(builder *b)
{
    value x = input(b, 0);
    const layout form = layout_of(b, x);
    const int32_t axis =
        stored_axis(&form, checked_axis(b, integer_at(b, input(b, 1), 0), x->rank));
    const plait_attrs attrs = { .exclusive = integer_attribute(b, "exclusive", 0),
                                .reverse = integer_attribute(b, "reverse", 0) };
    give(b, 0,
         as_seen(b, &form,
                 NODE(b, CUMSUM, &attrs, as_stored(b, &form, x), scalar(b, PLAIT_I32, axis))));
}

/* Each round combines every element with the one twice as far back as in the round before. */
static value accumulated(builder *b, value x, int32_t axis, const char *combination,
                         double identity)
{
    for (int64_t distance = 1; distance < x->dim[axis]; distance *= 2)
        x = FORMULA(b, combination, x,
                    padded_axis(b, x, axis, distance, -distance, scalar(b, x->dtype, identity)));
    return x;
}

static void expand_cumulative_product(builder *b)
{
    value x = input(b, 0);
    const int32_t axis = checked_axis(b, integer_at(b, input(b, 1), 0), x->rank);
    const unsigned turned = integer_attribute(b, "reverse", 0) ? 1U << axis : 0;
    x = reversed(b, x, turned);
    if (integer_attribute(b, "exclusive", 0) && x->dim[axis])
        x = padded_axis(b, x, axis, 1, -1, scalar(b, x->dtype, 1));
    give(b, 0, reversed(b, accumulated(b, x, axis, "x, y: x * y", 1), turned));
}

static void expand_log_cumulative_sum_exp(builder *b)
{
    value x = input(b, 0);
    const char *text = "x, y: max(x, y) + log1p(exp(where(x == y, 0, -abs(x - y))))";
    give(b, 0, accumulated(b, x, axis_attribute(b, 0, x->rank), text, -INFINITY));
}

value softmax_along(builder *b, plait_op op, value x, int32_t axis)
{
    const layout form = layout_ending_with(b, x, axis);
    return as_seen(b, &form,
                   add_like_first(b, op, ATTRS(.beta = 1), VALUES(as_stored(b, &form, x))));
}

static value hardmax_along(builder *b, value x, int32_t axis)
{
    value found = position_of_extreme(b, PLAIT_OP_ARG_MAX, x, axis);
    return cast(b, APPLY(b, EQUAL, found, counting(b, PLAIT_I64, x->dim[axis], x->rank - 1 - axis)),
                x->dtype);
}

/* Before opset 13, all the axes from the given one on count as one. */
static void expand_softmax(builder *b)
{
    enum { FIRST_OPSET_WITH_ONE_AXIS = 13 };
    value given = input(b, 0), x = given;
    const plait_op op = b->node->op->code;
    const bool flattens = b->node->opset < FIRST_OPSET_WITH_ONE_AXIS;
    const int32_t axis = axis_attribute(b, flattens ? MIN(1, x->rank - 1) : -1, x->rank);
    if (flattens)
        x = reshaped(b, x,
                     joined(b, part_of(shape_of(x), 0, axis),
                            SIZES((int64_t)elements_between(x, axis, x->rank))));
    x = op == PLAIT_OP_ARG_MAX ? hardmax_along(b, x, axis) : softmax_along(b, op, x, axis);
    give(b, 0, reshaped(b, x, shape_of(given)));
}

#define REDUCE(name, op, text)                                \
    {                                                         \
        name, expand_reduce, INPUT(1), 0, PLAIT_OP_##op, text \
    }
#define REAL_REDUCE(name, op)                                \
    {                                                        \
        name, expand_real_reduce, INPUT(1), 0, PLAIT_OP_##op \
    }

const onnx_op onnx_reduce_ops[] = {
    REDUCE("ReduceL1", SUM, "x: abs(x)"),
    REDUCE("ReduceMax", REDUCE_MAX, NULL),
    REDUCE("ReduceMean", MEAN, NULL),
    REDUCE("ReduceMin", REDUCE_MIN, NULL),
    REDUCE("ReduceProd", REDUCE_PROD, NULL),
    REDUCE("ReduceSum", SUM, NULL),
    REDUCE("ReduceSumSquare", SUM, "x: x * x"),
    REAL_REDUCE("ReduceL2", SQRT),
    REAL_REDUCE("ReduceLogSum", LOG),
    REAL_REDUCE("ReduceLogSumExp", EXP),
    { "ArgMax", expand_arg_extreme, .code = PLAIT_OP_ARG_MAX },
    { "ArgMin", expand_arg_extreme, .code = PLAIT_OP_ARG_MIN },
    { "CumProd", expand_cumulative_product, INPUT(1) },
    { "CumSum", expand_cumulative_sum, INPUT(1) },
    { "Hardmax", expand_softmax, .code = PLAIT_OP_ARG_MAX },
    { "LogCumSumExp", expand_log_cumulative_sum_exp },
    { "LogSoftmax", expand_softmax, .code = PLAIT_OP_LOG_SOFTMAX },
    { "Softmax", expand_softmax, .code = PLAIT_OP_SOFTMAX },
    { "TopK", expand_top_k, INPUT(1) },
    { NULL },
};
