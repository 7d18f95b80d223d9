/* The reductions, ARG_MAX and ARG_MIN, where a team of work-items shares each result, and CUMSUM.
 */
#include "acl_cl/ops/reduce.h"
#include "acl_cl/arithmetic/numeric.h"
#include "acl_cl/ops/ops.h"
#include "common/movement.h"
#include "semantics/operand.h"

static const struct reducer {
    const char *real, *integer;
    float start;
} reducers[PLAIT_OP_COUNT] = {
    [PLAIT_OP_MEAN] = { KW_SUM, WRAPPING("+"), 0 },
    [PLAIT_OP_SUM] = { KW_SUM, WRAPPING("+"), 0 },
    [PLAIT_OP_REDUCE_PROD] = { "$0 * $1", WRAPPING("*"), 1 },
    [PLAIT_OP_REDUCE_MAX] = { MAX_KEEPING_NAN, "max($0, $1)", -INFINITY },
    [PLAIT_OP_REDUCE_MIN] = { MIN_KEEPING_NAN, "min($0, $1)", INFINITY },
    [PLAIT_OP_REDUCE_ANY] = { NULL, "($0 | $1) != 0", 0 },
    [PLAIT_OP_REDUCE_ALL] = { NULL, "$0 && $1", 1 },
};

static const char *combination(plait_op op, kw_type type)
{
    return type == KW_FLOAT ? reducers[op].real : reducers[op].integer;
}

typedef struct reducing {
    const plait_tensor *x;
    view kept, reduced;
    kw_team team;
    kw_index first;
} reducing;

static reducing begin(kw_writer *kw, const plait_node *node)
{
    const reduction shape = reduction_of(node, constant_values(node).of);
    reducing r = { node->in[0], view_merged(&shape.kept), view_merged(&shape.reduced) };
    const bool rows_adjacent = r.reduced.stride[r.reduced.rank - 1] != 1;
    r.team = kw_teams(kw, view_count(&r.kept), view_count(&r.reduced), rows_adjacent);
    r.first = kw_view_source(kw, &r.kept, r.team.row);
    return r;
}

static kw_value read_term(kw_writer *kw, const reducing *r, kw_index along)
{
    return kw_read(kw, r->x, kw_add(kw, r->first, kw_view_source(kw, &r->reduced, along)), 1);
}

static kw_value start_value(kw_writer *kw, kw_type type, float start)
{
    const int64_t greatest = type == KW_LONG ? INT64_MAX : INT32_MAX;
    if (type == KW_FLOAT)
        return kw_float(kw, start);
    if (isinf(start))
        return kw_integer(kw, type, start > 0 ? greatest : -greatest - 1);
    return kw_integer(kw, type, (int64_t)start);
}

static const char *validate(const plait_node *node)
{
    const plait_tensor *x = node->in[0], *y = node->out[0];
    const bool quantised =
        is_quantised_8(x) && is_quantised_8(y) && node->op != PLAIT_OP_REDUCE_PROD;
    const bool plain =
        x->dtype == y->dtype && x->dtype != PLAIT_F16 && !quant_is(x) && !quant_is(y);
    return quantised || plain ? unless_constant_parameters(node)
                              : "the reduction is not implemented for this type";
}

/* Sums that must be exact are 64 bits wide where 32 might not hold them. */
static kw_type total_type(const plait_node *node, size_t length)
{
    const plait_tensor *x = node->in[0];
    const bool exact = node->op == PLAIT_OP_MEAN || quant_is(x);
    const bool fits = is_8_bit(x) && length <= INT32_MAX / UINT8_MAX;
    return kw_type_of(x->dtype) == KW_INT && exact && !fits ? KW_LONG : kw_type_of(x->dtype);
}

kw_value reduction_result(kw_writer *kw, const plait_node *node, kw_value total, size_t length)
{
    const plait_tensor *y = node->out[0];
    const size_t count = node->op == PLAIT_OP_MEAN ? length : 1;
    if (quant_is(y))
        return rescale(kw, node->in[0], y, total, count, PLAIT_ACT_NONE);
    if (count > 1)
        total =
            KW_APPLY(kw, total.type, "$0 / $1", total, kw_integer(kw, total.type, (int64_t)count));
    return kw_narrow(kw, kw_cast(kw, total, kw_type_of(y->dtype)), y->dtype);
}

static void reduce(kw_writer *kw, const plait_node *node)
{
    const reducing r = begin(kw, node);
    const kw_type type = total_type(node, r.team.length);
    const char *combine = combination(node->op, type);
    const kw_value start = start_value(kw, type, reducers[node->op].start);
    const kw_accumulator own = kw_accumulator_new(kw, start, 1, combine, kw_team_share(&r.team));
    const kw_value term = less_zero_point(kw, r.x, read_term(kw, &r, kw_team_for(kw, &r.team)));
    kw_accumulate(kw, &own, kw_cast(kw, term, type));
    kw_end(kw);
    const kw_value total = kw_team_reduce(kw, &r.team, own.total, combine);
    kw_team_leader(kw, &r.team);
    kw_emit(kw, node->out[0], r.team.row, reduction_result(kw, node, total, r.team.length));
    kw_end(kw);
}

static bool widens(const plait_node *node, const kw_features *features)
{
    (void)features;
    const size_t length = plait_element_count(node->in[0]) / plait_element_count(node->out[0]);
    return total_type(node, length) == KW_LONG;
}

const ocl_op ocl_reduce = { OP_KERNEL, validate, .write = reduce, .widens = widens };

/* As in LiteRT, NaN wins if it comes first, and never otherwise. */
static kw_value ranking_key(kw_writer *kw, const plait_node *node, kw_value term, kw_index along)
{
    kw_value key = sort_key(kw, term);
    if (node->op == PLAIT_OP_ARG_MIN)
        key = KW_APPLY(kw, key.type, "~$0", key);
    if (term.type != KW_FLOAT)
        return key;
    return kw_let(kw, KW_INT, 1, "!isnan(%s) ? %s : %s == 0 ? INT_MAX : INT_MIN", term.text,
                  key.text, kw_text(kw, along));
}

/* Among equals, the first wins. */
static void find_extreme(kw_writer *kw, const plait_node *node)
{
    const reducing r = begin(kw, node);
    const kw_value none = kw_integer(kw, KW_INT, INT32_MAX), where = kw_mutable(kw, none, 1);
    const kw_type type = r.x->dtype == PLAIT_I64 ? KW_LONG : KW_INT;
    const kw_value best = kw_mutable(kw, start_value(kw, type, -INFINITY), 1);
    const kw_index along = kw_team_for(kw, &r.team);
    const kw_value key = ranking_key(kw, node, read_term(kw, &r, along), along);
    kw_open(kw, "if (%s > %s || %s == %s)", key.text, best.text, where.text, none.text);
    kw_assign(kw, best, key);
    kw_line(kw, "%s = %s;", where.text, kw_text(kw, along));
    kw_end(kw);
    kw_end(kw);
    const kw_value overall = kw_team_reduce(kw, &r.team, best, "max($0, $1)");
    const kw_value own = KW_APPLY(kw, KW_INT, "$0 == $1 ? $2 : $3", best, overall, where, none);
    const kw_value first = kw_team_reduce(kw, &r.team, own, "min($0, $1)");
    kw_team_leader(kw, &r.team);
    kw_emit(kw, node->out[0], r.team.row, kw_cast(kw, first, kw_type_of(node->out[0]->dtype)));
    kw_end(kw);
}

const ocl_op ocl_arg_extreme = { OP_KERNEL, unless_constant_parameters, .write = find_extreme };

/* A member of a team takes one stretch of a row that is summed cumulatively. */
typedef struct scan {
    const plait_node *node;
    axis_split around;
    kw_team team;
    size_t stretch;
} scan;

/* Opens a loop over the stretch and a block in it, and gives the position of an element. */
static kw_index open_stretch(kw_writer *kw, const scan *s)
{
    const size_t length = s->around.length;
    kw_index outer = s->team.row;
    const kw_index inner = kw_split(kw, &outer, s->around.inner);
    const char *in_row = s->team.active;
    kw_index along = kw_join(kw, s->team.member, s->stretch, kw_for(kw, s->stretch, 1));
    along = kw_require(kw, &in_row, along, length);
    kw_if(kw, in_row);
    if (s->node->attrs->reverse)
        along = kw_shift(kw_scale(along, -1), (int64_t)length - 1);
    return kw_join(kw, kw_join(kw, outer, length, along), s->around.inner, inner);
}

static kw_accumulator running_sum(kw_writer *kw, const scan *s, size_t terms)
{
    const kw_type type = kw_type_of(s->node->in[0]->dtype);
    return kw_accumulator_new(kw, kw_zero(kw, type), 1, combination(PLAIT_OP_SUM, type), terms);
}

static kw_value stretch_total(kw_writer *kw, const scan *s)
{
    const kw_accumulator sum = running_sum(kw, s, s->stretch);
    kw_accumulate(kw, &sum, kw_read(kw, s->node->in[0], open_stretch(kw, s), 1));
    kw_end(kw);
    kw_end(kw);
    return sum.total;
}

static void accumulate(kw_writer *kw, const plait_node *node)
{
    enum { LEAST_STRETCH = 16 }; /* Sharing a row means reading it twice. */
    const plait_tensor *x = node->in[0], *axis = node->in[1];
    scan s = { node, axis_split_of(x, index_at(axis, axis->constant->data, 0)) };
    s.team = kw_teams(kw, s.around.outer * s.around.inner, s.around.length / LEAST_STRETCH, true);
    s.stretch = divide_up(s.around.length, s.team.size);
    const kw_accumulator sum = running_sum(kw, &s, s.around.length);
    if (s.team.size > 1)
        kw_team_scan(kw, &s.team, stretch_total(kw, &s), &sum);
    const kw_index at = open_stretch(kw, &s);
    const kw_value before = KW_APPLY(kw, sum.total.type, "$0", sum.total);
    kw_accumulate(kw, &sum, kw_read(kw, x, at, 1));
    const kw_value result = node->attrs->exclusive ? before : sum.total;
    kw_emit(kw, node->out[0], at, kw_narrow(kw, result, x->dtype));
    kw_end(kw);
    kw_end(kw);
}

static const char *validate_cumsum(const plait_node *node)
{
    return quant_is(node->in[0]) ? "quantised tensors are not implemented" : validate(node);
}

const ocl_op ocl_cumsum = { OP_KERNEL, validate_cumsum, .write = accumulate };
