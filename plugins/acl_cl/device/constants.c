#include "acl_cl/device/constants.h"

#include "acl_cl/writer/value.h"
#include "common/quant.h"

/* Columns that are transposed together: a cache line of floats. */
enum { BAND = 16 };

typedef struct upload {
    const plait_device *device;
    const kw_constant *constant;
    arena scratch;
    const void *data;
    size_t bytes;
} upload;

/* Some whole columns of a matrix as they are stored, and where they go. */
typedef struct band {
    const plait_tensor *tensor;
    const void *values;
    size_t first, count, depth, line;
    void *packed;
} band;

static void pack_floats(const band *b)
{
    const float *from = b->values;
    float *to = (float *)b->packed + b->first;
    for (size_t k = 0; k < b->depth; k++, to += b->line)
        for (size_t column = 0; column < b->count; column++)
            to[column] = from[column * b->depth + k];
}

static void pack_halves(const band *b)
{
    const float *from = b->values;
    uint16_t *to = (uint16_t *)b->packed + b->first;
    for (size_t k = 0; k < b->depth; k++, to += b->line)
        for (size_t column = 0; column < b->count; column++)
            to[column] = half_from_float(from[column * b->depth + k]);
}

static void pack_integers(const band *b)
{
    const uint8_t *from = b->values;
    const bool is_signed = b->tensor->dtype == PLAIT_I8;
    for (size_t column = 0; column < b->count; column++) {
        const int32_t zero = quant_zero(b->tensor, b->first + column);
        int16_t *to = (int16_t *)b->packed + b->first + column;
        for (size_t k = 0; k < b->depth; k++, from++)
            to[k * b->line] = (int16_t)((is_signed ? (int8_t)*from : *from) - zero);
    }
}

static plait_status pack_matrix(upload *job, plait_error *err)
{
    const kw_constant *constant = job->constant;
    const plait_tensor *tensor = constant->tensor;
    const bool is_float = tensor->dtype == PLAIT_F32;
    band b = { tensor, .depth = plait_element_count(tensor) / constant->columns,
               .line = round_up(constant->columns, KW_QUAD) };
    job->bytes = (b.depth * b.line + KW_QUAD) * (is_float && !constant->half ? 4 : 2);
    job->data = b.packed = arena_alloc(&job->scratch, job->bytes, 1);
    void *values = arena_alloc(&job->scratch, MIN(constant->columns, (size_t)BAND),
                               plait_dtype_bytes(tensor->dtype, b.depth));
    if (!b.packed || !values)
        return out_of_memory(err);
    void (*const pack_real)(const band *) = constant->half ? pack_halves : pack_floats;
    for (b.values = values; b.first < constant->columns; b.first += b.count) {
        b.count = MIN(constant->columns - b.first, (size_t)BAND);
        job->device->host->decode(tensor, b.first * b.depth, b.count * b.depth, values);
        (is_float ? pack_real : pack_integers)(&b);
    }
    return PLAIT_OK;
}

static plait_status prepare_data(upload *job, plait_error *err)
{
    const kw_constant *constant = job->constant;
    const plait_tensor *tensor = constant->tensor;
    if (constant->columns)
        return pack_matrix(job, err);
    job->bytes = tensor ? plait_tensor_bytes(tensor) : constant->table_bytes;
    job->data = tensor ? tensor->constant->data : constant->table;
    if (!tensor || tensor->constant->dtype == tensor->dtype)
        return PLAIT_OK;
    char *decoded;
    ARENA_NEW(&job->scratch, decoded, job->bytes, err);
    job->device->host->decode(tensor, 0, plait_element_count(tensor), decoded);
    job->data = decoded;
    return PLAIT_OK;
}

static plait_status make_buffer(void *context, void **object, plait_error *err)
{
    upload *job = context;
    const plait_device *device = job->device;
    PLAIT_TRY(prepare_data(job, err));
    cl_int code;
    cl_mem buffer = clCreateBuffer(device->context, CL_MEM_READ_ONLY, job->bytes, NULL, &code);
    PLAIT_TRY(ocl_check(code, "create a buffer for constants", err));
    code = clEnqueueWriteBuffer(device->queue, buffer, CL_TRUE, 0, job->bytes, job->data, 0, NULL,
                                NULL);
    if (code != CL_SUCCESS)
        ocl_release_buffer(buffer);
    else if (job->constant->tensor)
        device->host->evict(device->host, job->constant->tensor->constant);
    *object = buffer;
    return ocl_check(code, "upload constants", err);
}

/* Packed integers depend on their zero points, which tensors that share a constant need not. */
static plait_status share(upload *job, plait_weights *weights, void **buffer, plait_error *err)
{
    const kw_constant *constant = job->constant;
    const plait_tensor *tensor = constant->tensor;
    const uint64_t head[] = { tensor ? tensor->constant->id : 0,
                              tensor ? tensor->dtype : PLAIT_DTYPE_COUNT, constant->half,
                              constant->columns };
    const void *tail = tensor ? tensor->quant.zero_point : constant->table;
    const size_t tail_bytes =
        tensor ? tensor->quant.count * sizeof(int32_t) : constant->table_bytes;
    char *key;
    ARENA_NEW(&job->scratch, key, sizeof head + tail_bytes, err);
    memcpy(key, head, sizeof head);
    if (tail_bytes)
        memcpy(key + sizeof head, tail, tail_bytes);
    const plait_recipe recipe = { sizeof recipe, key,         sizeof head + tail_bytes,
                                  job,           make_buffer, ocl_release_buffer };
    return job->device->host->share(weights, &recipe, buffer, err);
}

plait_status constant_buffer(const plait_device *device, plait_weights *weights,
                             const kw_constant *constant, cl_mem *buffer, plait_error *err)
{
    upload job = { .device = device, .constant = constant };
    void *object = NULL;
    const plait_status status = share(&job, weights, &object, err);
    arena_release(&job.scratch);
    *buffer = object;
    return status;
}
