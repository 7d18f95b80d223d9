/* ROPE: each element turns together with a partner, a fixed distance before or after it. */
#include "acl_cl/ops/ops.h"
#include "semantics/operand.h"

static const char *validate(const plait_node *node)
{
    return node->in[0]->dtype == PLAIT_F32 ? NULL : "only float32 is implemented";
}

static size_t distance_of(const plait_node *node)
{
    return node->attrs->mode ? 1 : axis_split_of(node->in[0], -1).length / 2;
}

static bool has_quads(const plait_node *node)
{
    return distance_of(node) % KW_QUAD == 0;
}

static kw_value formula(kw_writer *kw, const plait_node *node, kw_place place)
{
    const size_t distance = distance_of(node);
    kw_index pair = place.at;
    const kw_index within = kw_split(kw, &pair, distance), side = kw_split(kw, &pair, 2);
    const kw_index other_side = kw_join(kw, pair, 2, kw_shift(kw_scale(side, -1), 1));
    const kw_value partner =
        kw_read(kw, node->in[0], kw_join(kw, other_side, distance, within), place.lanes);
    const kw_value own = kw_read(kw, node->in[0], place.at, place.lanes);
    const kw_value sign = kw_let(kw, KW_FLOAT, 1, "2 * (%s) - 1", kw_text(kw, side));
    const kw_value sine = kw_read_broadcast(kw, node->in[1], place);
    const kw_value cosine = kw_read_broadcast(kw, node->in[2], place);
    return KW_APPLY(kw, KW_FLOAT, "mad($0, $1, $2 * $3 * $4)", own, cosine, sign, partner, sine);
}

const ocl_op ocl_rope = { OP_MOVE, validate, formula, has_quads };
