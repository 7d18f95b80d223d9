#include "ir/tensor.h"

#include "base/number.h"

#include <math.h>

dims_text dims_to_text(int32_t rank, const int32_t *dim)
{
    dims_text shape = { "[" };
    size_t length = 1;
    for (int32_t i = 0; i < rank; i++)
        length += (size_t)snprintf(shape.text + length, sizeof shape.text - length,
                                   i ? ", %d" : "%d", dim[i]);
    shape.text[length] = ']';
    return shape;
}

plait_status tensor_check_shape(int32_t rank, const int32_t *dim, plait_status status,
                                plait_error *err)
{
    if (rank < 0 || rank > PLAIT_MAX_RANK)
        return plait_fail(err, status, "its rank is %d, and the most is %d", rank, PLAIT_MAX_RANK);
    /* A zero counts as one, so that no partial product overflows either. */
    int64_t count = 1;
    for (int32_t i = 0; i < rank; i++) {
        if (dim[i] < 0)
            return plait_fail(err, status, "its shape %s has a negative dimension",
                              dims_to_text(rank, dim).text);
        count *= MAX(dim[i], 1);
        if (count > INT32_MAX)
            return plait_fail(err, status, "its shape %s has 2^31 elements or more",
                              dims_to_text(rank, dim).text);
    }
    return PLAIT_OK;
}

static bool zero_point_fits(plait_dtype dtype, int32_t zero_point)
{
    static const int32_t range[PLAIT_DTYPE_COUNT][2] = {
        [PLAIT_I8] = { INT8_MIN, INT8_MAX },    [PLAIT_U8] = { 0, UINT8_MAX },
        [PLAIT_I16] = { INT16_MIN, INT16_MAX }, [PLAIT_U16] = { 0, UINT16_MAX },
        [PLAIT_I4] = { INT8_MIN, INT8_MAX },    [PLAIT_U4] = { 0, UINT8_MAX },
        [PLAIT_I2] = { INT8_MIN, INT8_MAX },
    };
    return !range[dtype][1] || (zero_point >= range[dtype][0] && zero_point <= range[dtype][1]);
}

/* A scale of zero passes: converters give it to pruned channels. So does a negative scale of a
 * block, which quantisers use to reach the type's lowest value. */
plait_status tensor_check_scales(const plait_tensor *tensor, plait_error *err)
{
    const plait_quant *quant = &tensor->quant;
    /* As bits, since a branch on the signs of blocks would be mispredicted millions of times. */
    const uint32_t sign = bits_of_float(-0.0F), compared = quant->block ? ~sign : UINT32_MAX;
    for (size_t i = 0; i < quant->count; i++) {
        if ((bits_of_float(quant->scale[i]) & compared) >= bits_of_float(INFINITY))
            return plait_fail(err, PLAIT_BAD_MODEL, "scale %zu is negative or not finite", i);
        if (!zero_point_fits(tensor->dtype, quant->zero_point[i]))
            return plait_fail(err, PLAIT_BAD_MODEL, "its zero point %d does not fit %s",
                              quant->zero_point[i], plait_dtype_name(tensor->dtype));
    }
    return PLAIT_OK;
}

plait_status tensor_check_scale_count(const plait_tensor *tensor, plait_error *err)
{
    const plait_quant *quant = &tensor->quant;
    if (!quant->count || (quant->count == 1 && !quant->block))
        return PLAIT_OK;
    if (quant->block < 0)
        return plait_fail(err, PLAIT_BAD_MODEL, "its quantisation block is %d", quant->block);
    if (!quant->block && (quant->axis < 0 || quant->axis >= tensor->rank))
        return plait_fail(err, PLAIT_BAD_MODEL, "it is quantised along axis %d, but has rank %d",
                          quant->axis, tensor->rank);
    const size_t needed = quant->block
                              ? divide_up(plait_element_count(tensor), (size_t)quant->block)
                              : (size_t)tensor->dim[quant->axis];
    if (quant->count != needed)
        return plait_fail(err, PLAIT_BAD_MODEL, "it has %zu scales, but its shape %s needs %zu",
                          quant->count, dims_to_text(tensor->rank, tensor->dim).text, needed);
    return PLAIT_OK;
}
