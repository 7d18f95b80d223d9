/* Operators that combine elements along axes, in windows or in segments. */
#include "common/movement.h"
#include "reference/combine.h"
#include "reference/copy.h"
#include "reference/math/kernels.h"

/* Gives the groups of input 0 that make each element of the output, one after another. */
typedef struct group_walk {
    const ref_call *call;
    size_t members;
    view_cursor kept, reduced;
} group_walk;

static group_walk groups_of(const ref_call *call)
{
    const reduction split = reduction_of(call->node, ref_values(call));
    return (group_walk){ call, view_count(&split.reduced), view_cursor_of(&split.kept),
                         view_cursor_of(&split.reduced) };
}

static number combine_next_group(group_walk *walk, const combiner *how, number total)
{
    const plait_dtype dtype = walk->call->node->in[0]->dtype;
    const size_t first = view_next(&walk->kept);
    for (size_t i = 0; i < walk->members; i++)
        total = combine(how, total, dtype, walk->call->in[0], first + view_next(&walk->reduced));
    return total;
}

static double multiply_next_real_group(group_walk *walk)
{
    const size_t first = view_next(&walk->kept);
    double product = 1;
    for (size_t i = 0; i < walk->members; i++)
        product *= ref_load_real(walk->call->node->in[0], walk->call->in[0],
                                 first + view_next(&walk->reduced));
    return product;
}

/* From the sum or the extreme of the stored values. */
static int32_t requantise(const plait_node *node, int64_t total, size_t members)
{
    const plait_tensor *x = node->in[0], *y = node->out[0];
    const bool sums = node->op == PLAIT_OP_SUM || node->op == PLAIT_OP_MEAN;
    const int64_t steps = total - (sums ? (int64_t)members : 1) * quant_zero(x, 0);
    const float factor = quant_mean_factor(x, y, node->op == PLAIT_OP_MEAN ? MAX(members, 1) : 1);
    return quant_round((float)steps * factor, quant_output_of(y, PLAIT_ACT_NONE));
}

/* The mean of nothing is NaN or, for integers, 0. */
static number finish(const plait_node *node, number total, size_t members)
{
    if (quant_is(node->in[0]) || quant_is(node->out[0]))
        return (number){ .integer = requantise(node, total.integer, members) };
    if (node->op != PLAIT_OP_MEAN)
        return total;
    if (dtype_is_float(node->out[0]->dtype))
        return (number){ .real = total.real / (double)members };
    return (number){ .integer = total.integer / (int64_t)MAX(members, 1) };
}

static plait_status run_reduce(const ref_call *call, plait_error *err)
{
    (void)err;
    const plait_node *node = call->node;
    const plait_tensor *y = node->out[0];
    const combiner *how = combiner_of(node->op);
    group_walk walk = groups_of(call);
    const number start =
        walk.members ? combine_identity(how, y->dtype) : combine_nothing(how, y->dtype);
    const bool real_product =
        node->op == PLAIT_OP_REDUCE_PROD && (quant_is(node->in[0]) || quant_is(y));
    for (size_t i = 0, count = plait_element_count(y); i < count; i++) {
        if (real_product)
            ref_store_real(y, call->out[0], i, multiply_next_real_group(&walk));
        else
            number_store(y->dtype, call->out[0], i,
                         finish(node, combine_next_group(&walk, how, start), walk.members));
    }
    return PLAIT_OK;
}

static plait_status run_reduce_window(const ref_call *call, plait_error *err)
{
    (void)err;
    const plait_tensor *y = call->node->out[0];
    const combiner *how = combiner_of_mode(call->attrs->mode);
    const number start = number_load(y->dtype, call->in[1], 0);
    group_walk walk = groups_of(call);
    for (size_t i = 0, count = plait_element_count(y); i < count; i++)
        number_store(y->dtype, call->out[0], i, combine_next_group(&walk, how, start));
    return PLAIT_OK;
}

/* A row whose id is negative belongs to no segment. */
static plait_status run_segment(const ref_call *call, plait_error *err)
{
    const plait_tensor *ids = call->node->in[1], *y = call->node->out[0];
    const combiner *how = combiner_of(call->node->op);
    const size_t row = elements_between(y, 1, y->rank);
    number start = { 0 };
    number_store(y->dtype, &start, 0, combine_nothing(how, y->dtype));
    ref_fill(y, call->out[0], &start);
    for (size_t i = 0, count = plait_element_count(ids); i < count; i++) {
        const int64_t id = index_at(ids, call->in[1], i);
        if (id >= y->dim[0])
            return ref_bad_index(id, y->dim[0], err);
        if (id >= 0)
            combine_run(how, y->dtype, call->out[0], (size_t)id * row, call->in[0], i * row, row);
    }
    return PLAIT_OK;
}

const ref_kernel ref_reduce = { .run = run_reduce };
const ref_kernel ref_reduce_window = { .run = run_reduce_window };
const ref_kernel ref_segment = { .run = run_segment };
