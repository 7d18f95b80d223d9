/* A tensor's type and shape. */
#include "ir/tensor.h"
#include "base/number.h"
#include "import/tflite/reader.h"
#include "import/tflite/schema.h"

#define NO_DTYPE PLAIT_DTYPE_COUNT

typedef struct stored_type {
    plait_dtype dtype;
    const char *name; /* Of a type that plait lacks. */
} stored_type;

/* By TensorType. A variant is as opaque as a resource, until it is found to be a tensor list. */
static const stored_type types[] = {
    [0] = { PLAIT_F32 },
    [1] = { PLAIT_F16 },
    [2] = { PLAIT_I32 },
    [3] = { PLAIT_U8 },
    [4] = { PLAIT_I64 },
    [5] = { PLAIT_STRING },
    [6] = { PLAIT_BOOL },
    [7] = { PLAIT_I16 },
    [8] = { PLAIT_C64 },
    [9] = { PLAIT_I8 },
    [10] = { PLAIT_F64 },
    [11] = { PLAIT_C128 },
    [12] = { PLAIT_U64 },
    [13] = { PLAIT_RESOURCE },
    [14] = { PLAIT_RESOURCE },
    [15] = { PLAIT_U32 },
    [16] = { PLAIT_U16 },
    [17] = { PLAIT_I4 },
    [18] = { PLAIT_BF16 },
    [19] = { PLAIT_I2 },
    [20] = { PLAIT_U4 },
    [21] = { NO_DTYPE, "FLOAT8_E4M3FN" },
    [22] = { NO_DTYPE, "FLOAT8_E5M2" },
};

/* Circle's own types count down from -1. */
static const stored_type circle_types[] = {
    [1] = { PLAIT_U4 },
    [2] = { PLAIT_Q4_0 },
    [3] = { NO_DTYPE, "GGML_Q4_1" },
    [4] = { PLAIT_Q8_0 },
    [5] = { NO_DTYPE, "GGML_Q8_1" },
    [6] = { NO_DTYPE, "MXFP4" },
    [7] = { NO_DTYPE, "MXINT8" },
};

plait_status import_dtype(model_file *file, fb_table table, plait_dtype *dtype)
{
    const int code = (int)fb_signed(table, TENSOR_TYPE, 1, 0);
    const stored_type *type = NULL;
    if (code >= 0 && code < (int)COUNT_OF(types))
        type = &types[code];
    else if (file->circle && code < 0 && -code < (int)COUNT_OF(circle_types))
        type = &circle_types[-code];
    if (!type)
        return plait_fail(file->err, PLAIT_UNSUPPORTED, "its type has the unknown code %d", code);
    if (type->dtype == NO_DTYPE)
        return plait_fail(file->err, PLAIT_UNSUPPORTED, "plait does not implement its type, %s",
                          type->name);
    *dtype = type->dtype;
    return PLAIT_OK;
}

/* Some writers mark an open dimension with -1 in the shape itself. It then starts as 1. */
static plait_status read_shape(model_file *file, fb_table table, plait_tensor *tensor)
{
    const fb_vector shape = fb_items(table, TENSOR_SHAPE, 4);
    const fb_vector signature = fb_items(table, TENSOR_SHAPE_SIGNATURE, 4);
    if (shape.count > PLAIT_MAX_RANK)
        return plait_fail(file->err, PLAIT_UNSUPPORTED, "its rank is %d, and the most is %d",
                          shape.count, PLAIT_MAX_RANK);
    tensor->rank = shape.count;
    if (!shape.count && !fb_unsigned(table, TENSOR_HAS_RANK, 1))
        tensor->open_dims = TENSOR_OPEN_RANK;
    int64_t elements = 1; /* Without the zeros, so that no partial product overflows later. */
    for (int32_t i = 0; i < shape.count; i++) {
        const int32_t dim = (int32_t)fb_signed_at(shape, i);
        if (dim < -1)
            return BAD_MODEL(file->err, "its dimension %d is %d", i, dim);
        if (dim < 0 || (signature.count == shape.count && fb_signed_at(signature, i) < 0))
            tensor->open_dims |= (uint8_t)(1U << i);
        tensor->dim[i] = dim < 0 ? 1 : dim;
        elements *= MAX(dim, 1);
        if (elements > INT32_MAX)
            return plait_fail(file->err, PLAIT_OVER_LIMIT, "it has 2^31 elements or more");
    }
    return PLAIT_OK;
}

plait_status import_tensor(model_file *file, fb_vector tables, int32_t index, plait_tensor *tensor)
{
    const fb_table table = fb_table_at(tables, index);
    *tensor = (plait_tensor){ .size = sizeof *tensor,
                              .name = fb_string(table, TENSOR_NAME),
                              .variable = fb_unsigned(table, TENSOR_IS_VARIABLE, 1) != 0,
                              .index = index };
    PLAIT_TRY(import_dtype(file, table, &tensor->dtype));
    PLAIT_TRY(read_shape(file, table, tensor));
    return import_quant(file, tables, tensor);
}
