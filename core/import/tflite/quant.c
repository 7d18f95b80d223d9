/* Scales and zero points: for a tensor, for each index of an axis, or for each block. */
#include "base/number.h"
#include "import/tflite/reader.h"
#include "import/tflite/schema.h"
#include "semantics/dtype.h"

#include <inttypes.h>
#include <stdalign.h>

enum { TFLITE_BLOCKWISE_TAG = 2, CIRCLE_BLOCKWISE_TAG = 3 };

static bool all_zero(fb_vector stored)
{
    const size_t bytes = (size_t)stored.count * stored.width;
    return !bytes || (!stored.data[0] && !memcmp(stored.data, stored.data + 1, bytes - 1));
}

static plait_status share_zeros(importer *self, plait_quant *quant)
{
    PLAIT_TRY(import_spend(self, quant->count));
    if (quant->count > self->zero_count) {
        IMPORT_NEW(self, self->zeros, quant->count);
        self->zero_count = quant->count;
    }
    quant->zero_point = self->zeros;
    return PLAIT_OK;
}

/* One stored zero point serves every scale, and none means 0. */
static plait_status read_zero_points(model_file *file, fb_vector stored, bool is_signed,
                                     plait_quant *quant)
{
    if (stored.count > 1 && (size_t)stored.count != quant->count)
        return BAD_MODEL(file->err, "it has %zu scales but %d zero points", quant->count,
                         stored.count);
    if (all_zero(stored))
        return share_zeros(file->importer, quant);
    int32_t *zero_points;
    IMPORT_NEW(file->importer, zero_points, quant->count);
    quant->zero_point = zero_points;
    for (int32_t i = 0; (size_t)i < quant->count; i++) {
        const int32_t at = MIN(i, stored.count - 1);
        const int64_t value =
            is_signed ? fb_signed_at(stored, at) : (int64_t)fb_unsigned_at(stored, at);
        if (value < INT32_MIN || value > INT32_MAX)
            return BAD_MODEL(file->err, "its zero point %" PRId64 " is out of range", value);
        zero_points[i] = (int32_t)value;
    }
    return PLAIT_OK;
}

static plait_status read_affine(model_file *file, fb_table table, plait_tensor *tensor)
{
    const fb_vector scales = fb_items(table, QUANT_SCALE, sizeof(float));
    /* Old converters write a scale of 0 on tensors that are not quantised. */
    if (!scales.count || (scales.count == 1 && fb_unsigned_at(scales, 0) == 0))
        return PLAIT_OK;
    plait_quant *quant = &tensor->quant;
    quant->count = (size_t)scales.count;
    quant->scale =
        import_aligned(file->importer, scales.data, quant->count * sizeof(float), alignof(float));
    if (!quant->scale)
        return file->err->status;
    /* Models for microcontrollers give a bias the axis of its weights. A vector has only one. */
    if (quant->count > 1 && tensor->rank > 1)
        quant->axis = (int32_t)fb_signed(table, QUANT_AXIS, 4, 0);
    return read_zero_points(file, fb_items(table, QUANT_ZERO_POINT, 8), true, quant);
}

/* The constant tensor that holds a value for each block. */
typedef struct block_values {
    plait_dtype dtype;
    fb_vector items;
    buffer_use *use;
} block_values;

static plait_status find_block_values(model_file *file, fb_vector tables, int64_t index,
                                      size_t count, block_values *values)
{
    if (index < 0 || index >= tables.count)
        return BAD_MODEL(file->err, "its blocks refer to tensor %" PRId64 ", which does not exist",
                         index);
    const fb_table table = fb_table_at(tables, (int32_t)index);
    const uint64_t buffer = fb_unsigned(table, TENSOR_BUFFER, 4);
    ir_blob stored;
    PLAIT_TRY(import_dtype(file, table, &values->dtype));
    PLAIT_TRY(import_buffer(file, buffer, &stored));
    if (stored.bytes != plait_dtype_bytes(values->dtype, count))
        return BAD_MODEL(file->err, "tensor %" PRId64 " lacks a value for each of its %zu blocks",
                         index, count);
    values->items = (fb_vector){ .data = stored.data,
                                 .width = plait_dtype_bytes(values->dtype, 1),
                                 .count = (int32_t)count };
    values->use = &file->buffer_uses[buffer];
    return PLAIT_OK;
}

static plait_status read_block_scales(model_file *file, block_values stored, plait_quant *quant)
{
    if (stored.dtype == PLAIT_F32) {
        quant->scale = import_aligned(file->importer, stored.items.data,
                                      quant->count * sizeof(float), alignof(float));
        return quant->scale ? PLAIT_OK : file->err->status;
    }
    if (stored.dtype != PLAIT_F16)
        return plait_fail(file->err, PLAIT_UNSUPPORTED,
                          "its blocks' scales are %s, not float16 or float32",
                          plait_dtype_name(stored.dtype));
    if (!stored.use->block_scales) {
        float *scales;
        IMPORT_NEW(file->importer, scales, quant->count);
        for (int32_t i = 0; i < stored.items.count; i++)
            scales[i] = float_from_half((uint16_t)fb_unsigned_at(stored.items, i));
        stored.use->block_scales = scales;
    }
    quant->scale = stored.use->block_scales;
    return PLAIT_OK;
}

static plait_status read_block_zero_points(model_file *file, fb_vector tables, int64_t index,
                                           plait_quant *quant)
{
    block_values stored = { .dtype = PLAIT_I32 };
    if (index >= 0)
        PLAIT_TRY(find_block_values(file, tables, index, quant->count, &stored));
    if (!dtype_is_in(stored.dtype, TYPES_INTEGER) || stored.dtype == PLAIT_U64)
        return plait_fail(file->err, PLAIT_UNSUPPORTED,
                          "its blocks' zero points are %s, not whole-byte integers",
                          plait_dtype_name(stored.dtype));
    return read_zero_points(file, stored.items, dtype_is_signed_integer(stored.dtype), quant);
}

/* The schema's default is tensor 0, but ai-edge-quantizer up to 0.3 leaves the field out to mean
 * none. So tensor 0 counts only if it is integers in the shape of the scales. */
static int64_t zero_points_index(model_file *file, fb_vector tables, fb_table details)
{
    if (fb_has(details, BLOCKWISE_ZERO_POINTS))
        return fb_signed(details, BLOCKWISE_ZERO_POINTS, 4, 0);
    const fb_table first = fb_table_at(tables, 0);
    const fb_table scales =
        fb_table_at(tables, (int32_t)fb_signed(details, BLOCKWISE_SCALES, 4, 0));
    const fb_vector shape = fb_items(first, TENSOR_SHAPE, 4);
    const fb_vector wanted = fb_items(scales, TENSOR_SHAPE, 4);
    plait_dtype dtype;
    const bool fits = import_dtype(file, first, &dtype) == PLAIT_OK &&
                      dtype_is_in(dtype, TYPES_INTEGER) && fb_unsigned(first, TENSOR_BUFFER, 4) &&
                      shape.count && shape.count == wanted.count &&
                      !memcmp(shape.data, wanted.data, (size_t)shape.count * shape.width);
    return fits ? 0 : -1;
}

/* 0 for blocks that do not lie along the last axis alone. */
static int64_t block_length(fb_table details)
{
    const fb_vector shape = fb_items(details, BLOCKWISE_SHAPE, 4);
    if (!shape.count)
        return fb_signed(details, BLOCKWISE_SIZE, 4, 0);
    if (shape.count > PLAIT_MAX_RANK)
        return 0;
    for (int32_t i = 0; i < shape.count - 1; i++)
        if (fb_signed_at(shape, i) != 1)
            return 0;
    return fb_signed_at(shape, shape.count - 1);
}

static plait_status read_blockwise(model_file *file, fb_vector tables, fb_table details,
                                   plait_tensor *tensor)
{
    const int64_t block = block_length(details);
    const size_t elements = plait_element_count(tensor);
    if (block <= 0 || !tensor->rank || !elements || tensor->dim[tensor->rank - 1] % block)
        return plait_fail(file->err, PLAIT_UNSUPPORTED,
                          "its quantisation blocks must lie along its last axis and divide it");
    plait_quant *quant = &tensor->quant;
    *quant = (plait_quant){ .count = elements / (size_t)block, .block = (int32_t)block };
    block_values scales = { 0 };
    PLAIT_TRY(find_block_values(file, tables, fb_signed(details, BLOCKWISE_SCALES, 4, 0),
                                quant->count, &scales));
    PLAIT_TRY(read_block_scales(file, scales, quant));
    return read_block_zero_points(file, tables, zero_points_index(file, tables, details), quant);
}

plait_status import_quant(model_file *file, fb_vector tables, plait_tensor *tensor)
{
    if (!dtype_is_integer(tensor->dtype))
        return PLAIT_OK;
    const fb_table table = fb_child(fb_table_at(tables, tensor->index), TENSOR_QUANTIZATION);
    const uint64_t tag = fb_unsigned(table, QUANT_DETAILS_TAG, 1);
    if (!tag)
        return read_affine(file, table, tensor);
    if (tag == (file->circle ? CIRCLE_BLOCKWISE_TAG : TFLITE_BLOCKWISE_TAG))
        return read_blockwise(file, tables, fb_child(table, QUANT_DETAILS), tensor);
    return plait_fail(file->err, PLAIT_UNSUPPORTED,
                      "its quantisation is custom, multi-axis or microscaling; plait reads scales "
                      "per tensor, per channel and per block");
}
