#include "acl_cl/arithmetic/low_bit.h"

#include "acl_cl/arithmetic/rounding.h"
#include "common/weight_fields.h"

static bool is_real_matrix(const plait_tensor *w)
{
    const size_t group = fields_group_depth(w);
    return fields_bits(w) && (!group || (group % KW_QUAD == 0 && (size_t)w->dim[1] % group == 0));
}

bool low_bit_is_real(const plait_tensor *w)
{
    return w->dtype == PLAIT_F32 || fields_group_depth(w);
}

/* uint8 that meets floats holds int8 bits, which fields would misread. */
bool is_low_bit(const plait_tensor *w)
{
    if (!w->constant || !w->rank || !plait_element_count(w) || w->constant->dtype == PLAIT_U8)
        return false;
    const bool is_narrow = plait_dtype_bytes(w->constant->dtype, 2) == 1;
    if (low_bit_is_real(w))
        return (is_narrow || w->dtype != PLAIT_F32) && is_real_matrix(w);
    return is_narrow && (w->quant.count == 1 || (w->quant.count && w->quant.axis == 0));
}

static kw_index group_of(kw_writer *kw, const plait_tensor *w, kw_index k)
{
    const size_t depth = fields_group_depth(w);
    return depth ? kw_quotient(kw, k, depth) : kw_fixed(0);
}

static kw_value zeros_of(kw_writer *kw, const plait_tensor *w, kw_index row, kw_index k, int lanes)
{
    if (fields_have_zeros(w))
        return kw_packed_fields(kw, w, KW_FIELD_ZEROS, group_of(kw, w, k), row, lanes);
    return kw_integer(kw, KW_INT, (int64_t)fields_scale(w, 0).zero);
}

/* `position` says which of the four fields in each lane. */
static kw_value unpack(kw_writer *kw, const plait_tensor *w, kw_value packed, kw_value position,
                       kw_value zero)
{
    const int bits = kw_field_bits(w);
    const char *formula = kw_format(kw, "($0 >> $1 * %d & %d) - $2", bits, (1 << bits) - 1);
    return KW_APPLY(kw, KW_INT, formula, packed, position, zero);
}

static kw_value position_in_quad(kw_writer *kw, kw_index *k)
{
    return kw_let(kw, KW_INT, 1, "%s", kw_text(kw, kw_split(kw, k, KW_QUAD)));
}

kw_value low_bit_column(kw_writer *kw, const plait_tensor *w, kw_index row, kw_index k)
{
    kw_index quad = k;
    const kw_value position = position_in_quad(kw, &quad);
    const kw_index first = kw_scale(quad, KW_QUAD);
    const kw_value packed = kw_packed_fields(kw, w, KW_FIELDS, quad, row, KW_QUAD);
    const kw_value levels = unpack(kw, w, packed, position, zeros_of(kw, w, row, first, KW_QUAD));
    if (!low_bit_is_real(w))
        return levels;
    return KW_APPLY(kw, KW_FLOAT, "convert_$T($0) * $1", levels,
                    kw_packed_fields(kw, w, KW_FIELD_SCALES, group_of(kw, w, first), row, KW_QUAD));
}

kw_value low_bit_row(kw_writer *kw, const plait_tensor *w, kw_index row, kw_index k, int lanes)
{
    kw_index quad = k;
    kw_value position = position_in_quad(kw, &quad);
    if (lanes == KW_QUAD)
        position = kw_let(kw, KW_INT, KW_QUAD, "(int4)(0, 1, 2, 3)");
    const kw_value packed = kw_packed_fields(kw, w, KW_FIELDS, quad, row, 1);
    const kw_value levels = unpack(kw, w, packed, position, zeros_of(kw, w, row, k, 1));
    return rounded_product(kw, kw_cast(kw, levels, KW_FLOAT),
                           kw_packed_fields(kw, w, KW_FIELD_SCALES, group_of(kw, w, k), row, 1));
}
