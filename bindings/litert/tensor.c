#include "tensor.h"

#include "base/number.h"
#include "base/system/system.h"

#include <tensorflow/lite/c/c_api.h>

/* Programs written for LiteRT may read a vector's width past the end, as its own kernels do. */
bool block_reserve(block *self, size_t bytes)
{
    if (self->data && self->room >= bytes)
        return true;
    const size_t padded = round_up(bytes, TENSOR_ALIGNMENT) + TENSOR_ALIGNMENT;
    void *data = padded > bytes ? system_allocate_aligned(TENSOR_ALIGNMENT, padded) : NULL;
    if (!data)
        return false;
    free(self->data);
    *self = (block){ memset(data, 0, padded), bytes };
    return true;
}

static const struct {
    const char *name;
    plait_dtype dtype;
} types[] = {
    [kTfLiteNoType] = { "NOTYPE", PLAIT_DTYPE_COUNT },
    [kTfLiteFloat32] = { "FLOAT32", PLAIT_F32 },
    [kTfLiteInt32] = { "INT32", PLAIT_I32 },
    [kTfLiteUInt8] = { "UINT8", PLAIT_U8 },
    [kTfLiteInt64] = { "INT64", PLAIT_I64 },
    [kTfLiteString] = { "STRING", PLAIT_STRING },
    [kTfLiteBool] = { "BOOL", PLAIT_BOOL },
    [kTfLiteInt16] = { "INT16", PLAIT_I16 },
    [kTfLiteComplex64] = { "COMPLEX64", PLAIT_C64 },
    [kTfLiteInt8] = { "INT8", PLAIT_I8 },
    [kTfLiteFloat16] = { "FLOAT16", PLAIT_F16 },
    [kTfLiteFloat64] = { "FLOAT64", PLAIT_F64 },
    [kTfLiteComplex128] = { "COMPLEX128", PLAIT_C128 },
    [kTfLiteUInt64] = { "UINT64", PLAIT_U64 },
    [kTfLiteResource] = { "RESOURCE", PLAIT_RESOURCE },
    [kTfLiteVariant] = { "VARIANT", PLAIT_DTYPE_COUNT },
    [kTfLiteUInt32] = { "UINT32", PLAIT_U32 },
    [kTfLiteUInt16] = { "UINT16", PLAIT_U16 },
    [kTfLiteInt4] = { "INT4", PLAIT_I4 },
    [kTfLiteBFloat16] = { "BFLOAT16", PLAIT_BF16 },
    [kTfLiteInt2] = { "INT2", PLAIT_I2 },
    [kTfLiteUInt4] = { "UINT4", PLAIT_U4 },
};

TfLiteType type_of(plait_dtype dtype)
{
    for (size_t type = 0; type < COUNT_OF(types); type++)
        if (types[type].dtype == dtype)
            return (TfLiteType)type;
    return kTfLiteNoType;
}

plait_dtype dtype_of(TfLiteType type)
{
    return (size_t)type < COUNT_OF(types) ? types[type].dtype : PLAIT_DTYPE_COUNT;
}

const char *TfLiteTypeGetName(TfLiteType type)
{
    return (size_t)type < COUNT_OF(types) ? types[type].name : "Unknown type";
}

TfLiteIntArray *array_of(const int *items, int count)
{
    TfLiteIntArray *array = TfLiteIntArrayCreate(count);
    for (int i = 0; array && i < count; i++)
        array->data[i] = items[i];
    return array;
}

size_t array_product(const TfLiteIntArray *dims)
{
    size_t product = 1;
    for (int i = 0; i < dims->size; i++)
        product *= (size_t)dims->data[i];
    return product;
}

/* Scales for blocks have no form in LiteRT 2.17. */
static bool describe_scales(TfLiteTensor *tensor, const plait_quant *quant)
{
    if (!quant->count || quant->block)
        return true;
    if (quant->count == 1)
        tensor->params = (TfLiteQuantizationParams){ quant->scale[0], quant->zero_point[0] };
    TfLiteAffineQuantization *affine = malloc(sizeof *affine);
    if (!affine)
        return false;
    *affine =
        (TfLiteAffineQuantization){ TfLiteFloatArrayCreate((int)quant->count),
                                    array_of(quant->zero_point, (int)quant->count), quant->axis };
    tensor->quantization = (TfLiteQuantization){ kTfLiteAffineQuantization, affine };
    if (!affine->scale || !affine->zero_point)
        return false;
    memcpy(affine->scale->data, quant->scale, quant->count * sizeof(float));
    return true;
}

static bool describe_open_sizes(TfLiteTensor *tensor, const plait_tensor *like)
{
    if (like->constant)
        return true;
    int sizes[PLAIT_MAX_RANK];
    for (int32_t i = 0; i < like->rank; i++)
        sizes[i] = like->open_dims >> i & 1 ? -1 : like->dim[i];
    tensor->dims_signature = array_of(sizes, like->open_dims ? like->rank : 0);
    return tensor->dims_signature != NULL;
}

static TfLiteAllocationType allocation_of(const plait_tensor *like)
{
    if (like->constant)
        return kTfLiteMmapRo;
    if (like->dtype == PLAIT_STRING)
        return kTfLiteDynamic;
    return like->variable ? kTfLiteArenaRwPersistent : kTfLiteArenaRw;
}

bool tensor_describe(TfLiteTensor *tensor, const plait_tensor *like)
{
    *tensor = (TfLiteTensor){ .type = type_of(like->dtype),
                              .allocation_type = allocation_of(like),
                              .name = like->name,
                              .buffer_handle = kTfLiteNullBufferHandle,
                              .is_variable = like->variable };
    return tensor_take_shape(tensor, like) && describe_scales(tensor, &like->quant) &&
           describe_open_sizes(tensor, like);
}

/* The array stays if it can, since a program may have kept a pointer to it. */
bool tensor_take_shape(TfLiteTensor *tensor, const plait_tensor *like)
{
    if (!tensor->dims || tensor->dims->size != like->rank) {
        TfLiteIntArray *dims = TfLiteIntArrayCreate(like->rank);
        if (!dims)
            return false;
        TfLiteIntArrayFree(tensor->dims);
        tensor->dims = dims;
    }
    memcpy(tensor->dims->data, like->dim, (size_t)like->rank * sizeof(int));
    if (tensor->type != kTfLiteString)
        tensor->bytes = plait_tensor_bytes(like);
    return true;
}

bool strings_write(TfLiteTensor *tensor, const plait_string *strings, size_t count)
{
    const uint64_t header_bytes = ((uint64_t)count + 2) * sizeof(int32_t);
    uint64_t bytes = header_bytes;
    for (size_t i = 0; i < count; i++)
        bytes += strings[i].length;
    int32_t *header = bytes <= INT32_MAX ? malloc(bytes) : NULL;
    if (!header)
        return false;
    header[0] = (int32_t)count;
    int32_t *offsets = header + 1;
    offsets[0] = (int32_t)header_bytes;
    for (size_t i = 0; i < count; i++) {
        if (strings[i].length)
            memcpy((char *)header + offsets[i], strings[i].text, strings[i].length);
        offsets[i + 1] = offsets[i] + (int32_t)strings[i].length;
    }
    TfLiteTensorDataFree(tensor);
    tensor->allocation_type = kTfLiteDynamic;
    tensor->data.data = header;
    tensor->bytes = bytes;
    return true;
}

/* The program's data need not be aligned. */
static uint32_t header_word(const TfLiteTensor *tensor, size_t position)
{
    uint32_t word;
    memcpy(&word, tensor->data.raw + position * sizeof word, sizeof word);
    return word;
}

int strings_count(const TfLiteTensor *tensor)
{
    const size_t words = tensor->data.raw ? tensor->bytes / sizeof(uint32_t) : 0;
    if (!words || tensor->bytes > INT32_MAX)
        return -1;
    const size_t count = header_word(tensor, 0);
    if (count && count >= words - 1)
        return -1;
    for (size_t i = 1; i <= count; i++)
        if (header_word(tensor, i) > header_word(tensor, i + 1) ||
            header_word(tensor, i + 1) > tensor->bytes)
            return -1;
    return (int)count;
}

plait_string strings_at(const TfLiteTensor *tensor, int position)
{
    const uint32_t start = header_word(tensor, (size_t)position + 1);
    return (plait_string){ tensor->data.raw + start,
                           header_word(tensor, (size_t)position + 2) - start };
}
