/* The comparisons, and choosing by their results. */
#include "reference/copy.h"
#include "reference/math/kernels.h"

/* NaN is unordered with everything, and so are strings that differ. */
typedef enum outcome { BELOW = 1, SAME = 2, ABOVE = 4, UNORDERED = 8 } outcome;

static const uint8_t true_outcomes[PLAIT_OP_COUNT] = {
    [PLAIT_OP_LESS] = BELOW,    [PLAIT_OP_LESS_EQUAL] = BELOW | SAME,
    [PLAIT_OP_GREATER] = ABOVE, [PLAIT_OP_GREATER_EQUAL] = ABOVE | SAME,
    [PLAIT_OP_EQUAL] = SAME,    [PLAIT_OP_NOT_EQUAL] = BELOW | ABOVE | UNORDERED,
};

typedef outcome (*comparison)(const ref_call *call, size_t a_at, size_t b_at);

static outcome compare_reals(const ref_call *call, size_t a_at, size_t b_at)
{
    const double a = ref_load_real(call->node->in[0], call->in[0], a_at);
    const double b = ref_load_real(call->node->in[1], call->in[1], b_at);
    if (a == b)
        return SAME;
    if (isunordered(a, b))
        return UNORDERED;
    return a < b ? BELOW : ABOVE;
}

static outcome compare_integers(const ref_call *call, size_t a_at, size_t b_at)
{
    const plait_dtype dtype = call->node->in[0]->dtype;
    const int64_t a = ref_load_integer(dtype, call->in[0], a_at);
    const int64_t b = ref_load_integer(dtype, call->in[1], b_at);
    if (a == b)
        return SAME;
    return a < b ? BELOW : ABOVE;
}

static outcome compare_strings(const ref_call *call, size_t a_at, size_t b_at)
{
    const plait_string a = ((const plait_string *)call->in[0])[a_at];
    const plait_string b = ((const plait_string *)call->in[1])[b_at];
    const bool same = a.length == b.length && (!a.length || !memcmp(a.text, b.text, a.length));
    return same ? SAME : UNORDERED;
}

static comparison comparison_for(const plait_tensor *a, const plait_tensor *b)
{
    if (a->dtype == PLAIT_STRING)
        return compare_strings;
    return dtype_is_float(a->dtype) || quant_is(a) || quant_is(b) ? compare_reals
                                                                  : compare_integers;
}

static plait_status run_compare(const ref_call *call, plait_error *err)
{
    (void)err;
    const plait_node *node = call->node;
    const comparison compare = comparison_for(node->in[0], node->in[1]);
    view_cursor a = ref_broadcast_cursor(call, 0), b = ref_broadcast_cursor(call, 1);
    uint8_t *y = call->out[0];
    for (size_t i = 0, count = plait_element_count(node->out[0]); i < count; i++)
        y[i] = (compare(call, view_next(&a), view_next(&b)) & true_outcomes[node->op]) != 0;
    return PLAIT_OK;
}

/* SELECT's condition lines up with the first axes, where broadcasting lines up the last. */
static view_cursor condition_cursor(const ref_call *call)
{
    if (call->node->op == PLAIT_OP_SELECT_V2)
        return ref_broadcast_cursor(call, 0);
    const size_t count = plait_element_count(call->node->in[0]);
    const size_t repeats = plait_element_count(call->node->out[0]) / count;
    return view_cursor_of(&(view){ .rank = 2, .dim = { count, repeats }, .stride = { 1, 0 } });
}

static plait_status run_select(const ref_call *call, plait_error *err)
{
    (void)err;
    const plait_tensor *y = call->node->out[0];
    const uint8_t *condition = call->in[0];
    view_cursor which = condition_cursor(call);
    view_cursor yes = ref_broadcast_cursor(call, 1), no = ref_broadcast_cursor(call, 2);
    for (size_t i = 0, count = plait_element_count(y); i < count; i++) {
        const bool holds = condition[view_next(&which)];
        const size_t yes_at = view_next(&yes), no_at = view_next(&no);
        ref_copy_run(y->dtype, call->out[0], i, call->in[holds ? 1 : 2], holds ? yes_at : no_at, 1);
    }
    return PLAIT_OK;
}

const ref_kernel ref_compare = { .run = run_compare };
const ref_kernel ref_select = { .run = run_select };
