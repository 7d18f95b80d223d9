/* Buffers whose type or layout is not the model's. */
#include "session.h"

#include <stdlib.h>

static const struct type_pair {
    plait_dtype plait;
    NNFW_TYPE nnfw;
} types[] = {
    { PLAIT_F32, NNFW_TYPE_TENSOR_FLOAT32 },
    { PLAIT_I32, NNFW_TYPE_TENSOR_INT32 },
    { PLAIT_U8, NNFW_TYPE_TENSOR_QUANT8_ASYMM },
    { PLAIT_BOOL, NNFW_TYPE_TENSOR_BOOL },
    { PLAIT_I64, NNFW_TYPE_TENSOR_INT64 },
    { PLAIT_I8, NNFW_TYPE_TENSOR_QUANT8_ASYMM_SIGNED },
    { PLAIT_I16, NNFW_TYPE_TENSOR_QUANT16_SYMM_SIGNED },
};

bool describe(const plait_tensor *tensor, nnfw_tensorinfo *info)
{
    for (size_t i = 0; tensor->rank <= NNFW_MAX_RANK && i < sizeof types / sizeof *types; i++) {
        if (types[i].plait != tensor->dtype)
            continue;
        const bool plain_bytes = tensor->dtype == PLAIT_U8 && !tensor->quant.count;
        *info =
            (nnfw_tensorinfo){ plain_bytes ? NNFW_TYPE_TENSOR_UINT8 : types[i].nnfw, tensor->rank };
        memcpy(info->dims, tensor->dim, (size_t)tensor->rank * sizeof *info->dims);
        return true;
    }
    return false;
}

static NNFW_STATUS set_layout(nnfw_session *session, side which, uint32_t index, NNFW_LAYOUT layout)
{
    port *found;
    NNFW_TRY(enter(session, LOADED, true));
    NNFW_TRY(find_port(session, which, index, &found));
    if ((unsigned)layout > NNFW_LAYOUT_CHANNELS_FIRST)
        return fail(session, NNFW_STATUS_ERROR, "there is no layout %d", layout);
    found->channels_first = layout == NNFW_LAYOUT_CHANNELS_FIRST;
    return NNFW_STATUS_NO_ERROR;
}

NNFW_STATUS nnfw_set_input_layout(nnfw_session *session, uint32_t index, NNFW_LAYOUT layout)
{
    return set_layout(session, INPUT, index, layout);
}

NNFW_STATUS nnfw_set_output_layout(nnfw_session *session, uint32_t index, NNFW_LAYOUT layout)
{
    return set_layout(session, OUTPUT, index, layout);
}

static NNFW_STATUS set_type(nnfw_session *session, side which, uint32_t index, NNFW_TYPE type)
{
    port *found;
    NNFW_TRY(enter(session, LOADED, true));
    NNFW_TRY(find_port(session, which, index, &found));
    const plait_tensor *tensor = tensor_of(session, which, index);
    if (type != NNFW_TYPE_TENSOR_FLOAT32 ||
        (tensor->dtype != PLAIT_F32 && tensor->quant.count != 1))
        return fail(session, NNFW_STATUS_ERROR,
                    "only a quantised tensor's type can change, and only to float32");
    found->as_float = tensor->dtype != PLAIT_F32;
    return NNFW_STATUS_NO_ERROR;
}

NNFW_STATUS nnfw_set_input_type(nnfw_session *session, uint32_t index, NNFW_TYPE type)
{
    return set_type(session, INPUT, index, type);
}

NNFW_STATUS nnfw_set_output_type(nnfw_session *session, uint32_t index, NNFW_TYPE type)
{
    return set_type(session, OUTPUT, index, type);
}

static bool is_reordered(const port *self, const plait_tensor *tensor)
{
    return self->channels_first && tensor->rank == 4;
}

bool needs_conversion(const port *self, const plait_tensor *tensor)
{
    return self->as_float || is_reordered(self, tensor);
}

plait_tensor callers_view(const port *self, const plait_tensor *tensor)
{
    plait_tensor view = *tensor;
    const int32_t *dim = tensor->dim;
    if (self->as_float)
        view.dtype = PLAIT_F32;
    if (is_reordered(self, tensor))
        memcpy(view.dim, (int32_t[]){ dim[0], dim[3], dim[1], dim[2] }, 4 * sizeof *dim);
    return view;
}

NNFW_STATUS reserve(nnfw_session *session, block *self, size_t bytes)
{
    if (self->data && self->bytes >= bytes)
        return NNFW_STATUS_NO_ERROR;
    free(self->data);
    *self = (block){ malloc(bytes + 1), bytes };
    return self->data ? NNFW_STATUS_NO_ERROR : no_memory(session);
}

/* Inlined with a constant `width`, so that each copy is one move. */
__attribute__((always_inline)) static inline void transpose(const char *from, size_t rows,
                                                            size_t columns, size_t width, char *to)
{
    for (size_t column = 0; column < columns; column++)
        for (size_t row = 0; row < rows; row++, to += width)
            memcpy(to, from + (row * columns + column) * width, width);
}

static void reorder(const plait_tensor *tensor, side which, size_t width, const char *from,
                    char *to)
{
    const size_t pixels = (size_t)tensor->dim[1] * (size_t)tensor->dim[2],
                 channels = (size_t)tensor->dim[3];
    const size_t rows = which == INPUT ? channels : pixels,
                 columns = which == INPUT ? pixels : channels;
    for (size_t image = 0; image < (size_t)tensor->dim[0]; image++) {
        const size_t at = image * pixels * channels * width;
        if (width == 1)
            transpose(from + at, rows, columns, 1, to + at);
        else if (width == 4)
            transpose(from + at, rows, columns, 4, to + at);
        else
            transpose(from + at, rows, columns, width, to + at);
    }
}

static NNFW_STATUS change_type(nnfw_session *session, const plait_tensor *tensor, side which,
                               const void *from, void *to)
{
    return translate(session, which == INPUT ? plait_quantize(tensor, from, to, &session->error)
                                             : plait_dequantize(tensor, from, to, &session->error));
}

/* The layout changes on the quantised side, where there are fewer bytes to move. */
NNFW_STATUS convert(nnfw_session *session, side which, size_t index, const void *from, void *to)
{
    port *self = &session->entry->ports[which][index];
    const plait_tensor *tensor = tensor_of(session, which, index);
    if (!is_reordered(self, tensor))
        return change_type(session, tensor, which, from, to);
    if (self->as_float)
        NNFW_TRY(reserve(session, &self->between, plait_tensor_bytes(tensor)));
    if (self->as_float && which == INPUT) {
        NNFW_TRY(change_type(session, tensor, which, from, self->between.data));
        from = self->between.data;
    }
    const bool dequantizes = self->as_float && which == OUTPUT;
    reorder(tensor, which, plait_dtype_bytes(tensor->dtype, 1), from,
            dequantizes ? self->between.data : to);
    return dequantizes ? change_type(session, tensor, which, self->between.data, to)
                       : NNFW_STATUS_NO_ERROR;
}
