/* RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR. Where each coordinate reads is a table from the
 * host, so a device's own rounding cannot move a sample. */
#include "acl_cl/arithmetic/numeric.h"
#include "acl_cl/ops/ops.h"
#include "acl_cl/ops/window.h"

typedef struct samples {
    kw_index low, high;
    kw_value weight;
} samples;

static samples samples_at(kw_writer *kw, const plait_node *node, int axis, kw_index o)
{
    const size_t in = (size_t)node->in[0]->dim[axis], out = (size_t)node->out[0]->dim[axis];
    int32_t(*table)[KW_QUAD] = arena_alloc(&kw->scratch, out, sizeof *table);
    for (size_t i = 0; table && i < out; i++) {
        const resize_sample sample = resize_sample_of(node, axis, (int32_t)i);
        table[i][0] = sample.low;
        table[i][1] = sample.high;
        table[i][2] = (int32_t)bits_of_float(sample.weight);
    }
    const kw_value entry =
        kw_load_table(kw, PLAIT_I32, table, out * KW_QUAD, kw_scale(o, KW_QUAD), KW_QUAD);
    return (samples){ kw_variable(kw_lane(kw, entry, 0).text, in),
                      kw_variable(kw_lane(kw, entry, 1).text, in),
                      KW_APPLY(kw, KW_FLOAT, "as_float($0)", kw_lane(kw, entry, 2)) };
}

static kw_value read_pixel(kw_writer *kw, const plait_tensor *x, pixel at, kw_index row,
                           kw_index column, int lanes)
{
    const kw_index line = kw_join(kw, at.image, (size_t)x->dim[1], row);
    const kw_index source = kw_join(kw, line, (size_t)x->dim[2], column);
    return kw_read(kw, x, kw_join(kw, source, (size_t)x->dim[3], at.channel), lanes);
}

static kw_value nearest(kw_writer *kw, const plait_node *node, kw_place place)
{
    const pixel at = pixel_of(kw, place);
    const samples row = samples_at(kw, node, 1, at.y), column = samples_at(kw, node, 2, at.x);
    return read_pixel(kw, node->in[0], at, row.low, column.low, place.lanes);
}

const ocl_op ocl_resize_nearest = { OP_MOVE, NULL, nearest, op_always };

/* Integer results are to have the CPU's bits. */
static kw_value blend(kw_writer *kw, const plait_tensor *x, kw_value low, kw_value high,
                      kw_value weight)
{
    low = kw_cast(kw, low, KW_FLOAT);
    const kw_value rise = KW_APPLY(kw, KW_FLOAT, "$0 - $1", kw_cast(kw, high, KW_FLOAT), low);
    return (x->dtype == PLAIT_F32 ? kw_multiply_add : rounded_multiply_add)(kw, rise, weight, low);
}

static kw_value blend_row(kw_writer *kw, const plait_tensor *x, pixel at, kw_index row,
                          const samples *column, int lanes)
{
    const kw_value low = read_pixel(kw, x, at, row, column->low, lanes);
    return blend(kw, x, low, read_pixel(kw, x, at, row, column->high, lanes), column->weight);
}

static const char *validate_bilinear(const plait_node *node)
{
    const plait_tensor *x = node->in[0];
    return x->dtype == PLAIT_F32 || x->dtype == PLAIT_I16 || is_8_bit(x)
               ? NULL
               : "only float32 and 8- and 16-bit tensors are implemented";
}

static kw_value bilinear(kw_writer *kw, const plait_node *node, kw_place place)
{
    const pixel at = pixel_of(kw, place);
    const samples row = samples_at(kw, node, 1, at.y), column = samples_at(kw, node, 2, at.x);
    const kw_value above = blend_row(kw, node->in[0], at, row.low, &column, place.lanes);
    const kw_value below = blend_row(kw, node->in[0], at, row.high, &column, place.lanes);
    const kw_value value = blend(kw, node->in[0], above, below, row.weight);
    if (place.tensor->dtype == PLAIT_F32)
        return value;
    return round_quantised(kw, value, (quant_output){ 0, INT16_MIN, INT16_MAX });
}

const ocl_op ocl_resize_bilinear = { OP_WINDOW, validate_bilinear, bilinear, op_always };
