/* CONCATENATION and PACK, which join parts, and SPLIT, SPLIT_V and UNPACK, which take them out. */
#include "acl_cl/ops/parts.h"
#include "acl_cl/arithmetic/numeric.h"
#include "acl_cl/ops/ops.h"

static parts all_parts(const plait_node *node)
{
    return parts_of(node, constant_values(node).of);
}

static size_t part_length(const parts *all, int32_t i)
{
    return parts_view(all, i, 0).dim[1];
}

static bool has_quads(const plait_node *node)
{
    const parts all = all_parts(node);
    for (int32_t i = 0; i < all.count; i++)
        if (part_length(&all, i) % KW_QUAD)
            return false;
    return true;
}

bool join_rescales(const plait_node *node, const plait_tensor *part)
{
    const plait_tensor *y = node->out[0];
    return node->op == PLAIT_OP_CONCATENATION && quant_is(y) && quant_is(part) &&
           (quant_scale(part, 0) != quant_scale(y, 0) || quant_zero(part, 0) != quant_zero(y, 0));
}

static const char *validate_join(const plait_node *node)
{
    const plait_tensor *y = node->out[0];
    if (y->quant.count > 1)
        return "only tensors with one scale are implemented";
    return node->attrs->activation && y->dtype != PLAIT_F32
               ? "a fused activation is implemented only for float32"
               : NULL;
}

static kw_value read_part(kw_writer *kw, const plait_node *node, const plait_tensor *part,
                          kw_index at, int lanes)
{
    const kw_value value = kw_read(kw, part, at, lanes);
    if (!join_rescales(node, part))
        return value;
    return rescale(kw, part, node->out[0], less_zero_point(kw, part, value), 1, PLAIT_ACT_NONE);
}

static kw_value join(kw_writer *kw, const plait_node *node, kw_place place)
{
    const parts all = all_parts(node);
    const kw_value value =
        kw_mutable(kw, kw_zero(kw, kw_type_of(place.tensor->dtype)), place.lanes);
    kw_index row = place.at, column = kw_split(kw, &row, all.row_length);
    for (int32_t i = 0; i < all.count; i++) {
        const size_t length = part_length(&all, i);
        if (!length)
            continue;
        kw_sampler source = { .at = row };
        kw_axis(kw, &source, column, length, KW_FILL);
        kw_if(kw, source.inside);
        kw_assign(kw, value, read_part(kw, node, all.part[i], source.at, place.lanes));
        kw_end(kw);
        column = kw_shift(column, -(int64_t)length);
    }
    return activate(kw, value, node->attrs->activation);
}

const ocl_op ocl_join = { OP_MOVE, validate_join, join, has_quads, .takes_empty_inputs = true };

static kw_value split(kw_writer *kw, const plait_node *node, kw_place place)
{
    const parts all = all_parts(node);
    size_t start = 0;
    for (int32_t i = 0; i < place.output; i++)
        start += part_length(&all, i);
    const view source = parts_view(&all, place.output, start);
    return kw_read(kw, all.whole, kw_view_source(kw, &source, place.at), place.lanes);
}

const ocl_op ocl_split = { OP_MOVE, unless_constant_parameters, split, has_quads };
