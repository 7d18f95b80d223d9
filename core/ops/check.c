#include "ops/check.h"

#include "base/text.h"
#include "ir/tensor.h"

static description name_of(const plait_tensor *tensor)
{
    description name = { "tensor " };
    if (tensor->name && *tensor->name)
        text_append(name.text, sizeof name.text, "'%.100s'", tensor->name);
    else
        text_append(name.text, sizeof name.text, "%" PRId32, tensor->index);
    return name;
}

description describe(const plait_tensor *tensor)
{
    description whole = name_of(tensor);
    text_append(whole.text, sizeof whole.text, " (%s %s)", plait_dtype_name(tensor->dtype),
                dims_to_text(tensor->rank, tensor->dim).text);
    return whole;
}

static description describe_types(dtype_set types)
{
    description list = { "" };
    for (plait_dtype dtype = 0; dtype < PLAIT_DTYPE_COUNT; dtype++) {
        if (!(types >> dtype & 1))
            continue;
        const char *separator = types >> (dtype + 1) ? ", " : " or ";
        text_append(list.text, sizeof list.text, "%s%s", *list.text ? separator : "",
                    plait_dtype_name(dtype));
    }
    return list;
}

plait_status check_type(const plait_tensor *tensor, dtype_set types, plait_error *err)
{
    REQUIRE(!tensor || has_type(tensor, types), err, "%s is %s, but must be %s",
            name_of(tensor).text, plait_dtype_name(tensor->dtype), describe_types(types).text);
    return PLAIT_OK;
}

plait_status check_rank(const plait_tensor *tensor, int min, int max, plait_error *err)
{
    if (!tensor || (tensor->rank >= min && tensor->rank <= max))
        return PLAIT_OK;
    REQUIRE(min != max, err, "%s must have rank %d", describe(tensor).text, min);
    return plait_fail(err, PLAIT_BAD_MODEL, "%s must have a rank from %d to %d",
                      describe(tensor).text, min, max);
}

plait_status check_shape(const plait_tensor *tensor, int rank, const int32_t *dim, plait_error *err)
{
    REQUIRE(!tensor || (tensor->rank == rank && !memcmp(tensor->dim, dim, rank * sizeof *dim)), err,
            "%s must have the shape %s", describe(tensor).text, dims_to_text(rank, dim).text);
    return PLAIT_OK;
}

plait_status check_count(const plait_tensor *tensor, size_t count, plait_error *err)
{
    REQUIRE(!tensor || plait_element_count(tensor) == count, err, "%s must have %zu element%s",
            describe(tensor).text, count, count == 1 ? "" : "s");
    return PLAIT_OK;
}

plait_status check_per_tensor(const plait_tensor *tensor, plait_error *err)
{
    REQUIRE(!tensor || tensor->quant.count <= 1, err, "%s has %zu scales, but must have one",
            name_of(tensor).text, tensor->quant.count);
    return PLAIT_OK;
}

plait_status check_indices(const plait_tensor *tensor, size_t count, plait_error *err)
{
    PLAIT_TRY(check_type(tensor, TYPES_INDEX, err));
    return check_count(tensor, count, err);
}

plait_status check_same_type(const plait_tensor *tensor, const plait_tensor *model,
                             plait_error *err)
{
    REQUIRE(!tensor || tensor->dtype == model->dtype, err, "%s is %s, but must be %s like %s",
            name_of(tensor).text, plait_dtype_name(tensor->dtype), plait_dtype_name(model->dtype),
            name_of(model).text);
    return PLAIT_OK;
}

plait_status check_same_shape(const plait_tensor *tensor, const plait_tensor *model,
                              plait_error *err)
{
    REQUIRE(!tensor || same_shape(tensor, model), err, "%s must have the shape of %s",
            describe(tensor).text, describe(model).text);
    return PLAIT_OK;
}

plait_status check_scalar_like(const plait_tensor *tensor, const plait_tensor *model,
                               plait_error *err)
{
    PLAIT_TRY(check_same_type(tensor, model, err));
    return check_count(tensor, 1, err);
}

plait_status check_clamp(const plait_node *node, plait_error *err)
{
    REQUIRE((unsigned)node->attrs->activation <= PLAIT_ACT_RELU6, err,
            "its fused activation must be a ReLU");
    return PLAIT_OK;
}

plait_status check_axis(int64_t axis, int rank, int *resolved, plait_error *err)
{
    REQUIRE(axis >= -rank && axis < rank, err, "axis %" PRId64 " is out of range for rank %d", axis,
            rank);
    if (resolved)
        *resolved = axis_from_start(axis, rank);
    return PLAIT_OK;
}

plait_status check_sizes(const op_call *call, int input, size_t count, int32_t min,
                         plait_error *err)
{
    const plait_tensor *list = call->node->in[input];
    PLAIT_TRY(check_indices(list, count, err));
    for (size_t i = 0; i < count; i++) {
        const int64_t size = value_at(call, input, i);
        REQUIRE(size >= min && size <= INT32_MAX, err,
                "%s holds %" PRId64 ", but its values must lie from %d to 2^31 - 1",
                name_of(list).text, size, min);
    }
    return PLAIT_OK;
}

plait_status read_axis(const op_call *call, int input, int rank, int *resolved, plait_error *err)
{
    PLAIT_TRY(check_indices(call->node->in[input], 1, err));
    return check_axis(value_at(call, input, 0), rank, resolved, err);
}

plait_status read_axes(const op_call *call, int input, int rank, unsigned *axes, plait_error *err)
{
    const plait_tensor *list = call->node->in[input];
    PLAIT_TRY(check_type(list, TYPES_INDEX, err));
    *axes = 0;
    for (size_t i = 0; i < plait_element_count(list); i++) {
        int axis;
        PLAIT_TRY(check_axis(value_at(call, input, i), rank, &axis, err));
        *axes |= 1U << axis;
    }
    return PLAIT_OK;
}

void shape_copy(plait_tensor *out, const plait_tensor *from)
{
    out->rank = from->rank;
    memmove(out->dim, from->dim, sizeof out->dim);
}

plait_status shape_resize(plait_tensor *out, int axis, int64_t size, plait_error *err)
{
    REQUIRE(size >= 0 && size <= INT32_MAX, err, "%s would have the size %" PRId64 " along axis %d",
            name_of(out).text, size, axis);
    out->dim[axis] = (int32_t)size;
    return PLAIT_OK;
}

plait_status shape_append(plait_tensor *out, int64_t size, plait_error *err)
{
    REQUIRE(out->rank < PLAIT_MAX_RANK, err, "%s would have a rank above %d", name_of(out).text,
            PLAIT_MAX_RANK);
    return shape_resize(out, out->rank++, size, err);
}

plait_status shape_append_axes(plait_tensor *out, const plait_tensor *from, int first, int end,
                               plait_error *err)
{
    for (int axis = first; axis < end; axis++)
        PLAIT_TRY(shape_append(out, from->dim[axis], err));
    return PLAIT_OK;
}

plait_status shape_insert(plait_tensor *out, const plait_tensor *from, int axis, int64_t size,
                          plait_error *err)
{
    PLAIT_TRY(shape_append_axes(out, from, 0, axis, err));
    PLAIT_TRY(shape_append(out, size, err));
    return shape_append_axes(out, from, axis, from->rank, err);
}

plait_status shape_from_values(plait_tensor *out, const op_call *call, int input, plait_error *err)
{
    const plait_tensor *sizes = call->node->in[input];
    PLAIT_TRY(check_type(sizes, TYPES_INDEX, err));
    PLAIT_TRY(check_rank(sizes, 1, 1, err));
    out->rank = 0;
    for (int32_t axis = 0; axis < sizes->dim[0]; axis++)
        PLAIT_TRY(shape_append(out, value_at(call, input, axis), err));
    return PLAIT_OK;
}

plait_status shape_broadcast(plait_tensor *out, const plait_tensor *with, plait_error *err)
{
    plait_tensor both = { .rank = MAX(out->rank, with->rank) };
    for (int back = 1; back <= both.rank; back++) {
        const int32_t a = back <= out->rank ? out->dim[out->rank - back] : 1;
        const int32_t b = back <= with->rank ? with->dim[with->rank - back] : 1;
        REQUIRE(a == b || a == 1 || b == 1, err, "%s does not broadcast with the shape %s",
                describe(with).text, dims_to_text(out->rank, out->dim).text);
        both.dim[both.rank - back] = a == 1 ? b : a;
    }
    shape_copy(out, &both);
    return PLAIT_OK;
}
