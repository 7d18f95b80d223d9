#include "ops/nn/layer.h"

enum { TYPES_SIGNED_WEIGHT = DTYPE(PLAIT_I8) | DTYPE(PLAIT_I4) | DTYPE(PLAIT_I2) };

static plait_status check_scaled(const plait_tensor *tensor, plait_error *err)
{
    REQUIRE(has_type(tensor, TYPES_FLOAT | TYPES_GGML) || tensor->quant.count, err,
            "%s must have a scale", describe(tensor).text);
    return PLAIT_OK;
}

plait_status check_real(const plait_tensor *tensor, dtype_set types, plait_error *err)
{
    if (!tensor)
        return PLAIT_OK;
    PLAIT_TRY(check_type(tensor, types, err));
    PLAIT_TRY(check_per_tensor(tensor, err));
    return check_scaled(tensor, err);
}

static dtype_set weight_types(plait_dtype x)
{
    if (x == PLAIT_F32)
        return TYPES_FLOAT | TYPES_SIGNED_WEIGHT | DTYPE(PLAIT_U8) | TYPES_GGML;
    if (x == PLAIT_I8 || x == PLAIT_I16)
        return TYPES_SIGNED_WEIGHT | DTYPE(x);
    return x == PLAIT_U8 ? DTYPE(PLAIT_U8) : TYPES_FLOAT;
}

plait_status check_weights(const plait_tensor *w, const plait_tensor *x, int channel_axis,
                           plait_error *err)
{
    if (!w)
        return PLAIT_OK;
    PLAIT_TRY(check_type(w, weight_types(x->dtype), err));
    PLAIT_TRY(check_scaled(w, err));
    const plait_quant *quant = &w->quant;
    REQUIRE(!quant->block || (x->dtype == PLAIT_F32 && has_type(w, TYPES_SIGNED_WEIGHT)), err,
            "%s has blockwise scales, which need signed weights and a float32 input",
            describe(w).text);
    REQUIRE(quant->block || quant->count <= 1 || quant->axis == channel_axis, err,
            "%s has scales along axis %" PRId32 ", but its output channels lie along axis %d",
            describe(w).text, quant->axis, channel_axis);
    return PLAIT_OK;
}

plait_status check_matrix(const plait_tensor *w, const plait_tensor *x, int64_t rows,
                          int64_t columns, plait_error *err)
{
    REQUIRE(!w || (w->rank == 2 && w->dim[0] == rows && w->dim[1] == columns), err,
            "%s must have the shape [%" PRId64 ", %" PRId64 "]", describe(w).text, rows, columns);
    return check_weights(w, x, 0, err);
}

plait_status check_state(const plait_tensor *state, dtype_set types, size_t batches, int64_t width,
                         plait_error *err)
{
    REQUIRE(!state || (double)plait_element_count(state) == (double)batches * (double)width, err,
            "%s must hold %" PRId64 " values for each of a batch of %zu", describe(state).text,
            width, batches);
    return check_real(state, types, err);
}

plait_status check_bias(const plait_tensor *bias, const plait_tensor *x, int32_t count,
                        plait_error *err)
{
    const dtype_set integers = x->dtype == PLAIT_I16 ? TYPES_INDEX : DTYPE(PLAIT_I32);
    PLAIT_TRY(check_type(bias, dtype_is_float(x->dtype) ? TYPES_FLOAT : integers, err));
    return check_count(bias, (size_t)count, err);
}

plait_status check_activation(const plait_node *node, plait_error *err)
{
    const unsigned activation = node->attrs->activation;
    REQUIRE(activation <= PLAIT_ACT_SIGN_BIT, err, "%u is no activation", activation);
    REQUIRE(activation <= PLAIT_ACT_RELU6 || dtype_is_float(node->out[0]->dtype), err,
            "the only activations for a quantised result are the ReLUs");
    return PLAIT_OK;
}

plait_status check_product_result(const plait_node *node, const plait_tensor *x, plait_error *err)
{
    const dtype_set wider = dtype_is_float(x->dtype) ? 0 : DTYPE(PLAIT_I16);
    PLAIT_TRY(check_real(node->out[0], DTYPE(x->dtype) | wider, err));
    return check_activation(node, err);
}

static int64_t window_extent(window_rule window)
{
    return (int64_t)(window.taps - 1) * window.dilation + 1;
}

plait_status check_window(window_rule window, plait_error *err)
{
    REQUIRE((unsigned)window.padding <= PLAIT_PAD_VALID, err, "the padding must be SAME or VALID");
    REQUIRE(window.taps > 0, err, "the window's size is %" PRId32 ", but must be positive",
            window.taps);
    REQUIRE(window.stride > 0, err, "a stride is %" PRId32 ", but must be positive", window.stride);
    REQUIRE(window.dilation > 0, err, "a dilation is %" PRId32 ", but must be positive",
            window.dilation);
    REQUIRE(window_extent(window) <= INT32_MAX, err, "the dilated window spans %" PRId64 " values",
            window_extent(window));
    return PLAIT_OK;
}

/* How many places a valid window has in an input of `length`. */
static int64_t window_places(window_rule window, int32_t length)
{
    const int64_t needed = window.padding == PLAIT_PAD_SAME ? 1 : window_extent(window);
    return (length - needed + window.stride) / window.stride;
}

plait_status shape_append_window(plait_tensor *out, window_rule window, int32_t length,
                                 plait_error *err)
{
    PLAIT_TRY(check_window(window, err));
    const int64_t places = window_places(window, length);
    REQUIRE(places >= 0, err, "a window that spans %" PRId64 " does not fit an input of %" PRId32,
            window_extent(window), length);
    return shape_append(out, places, err);
}
