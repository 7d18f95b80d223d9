#include "acl_cl/device/constants.h"

#include "acl_cl/device/packing.h"
#include "common/quant.h"

/* A matrix is transposed in bands of columns a cache line wide, and uploaded in pieces that stay in
 * the CPU's cache. A band's runs have an odd length in lines, so that they do not share a set. */
enum { BAND = 16, LONGEST_RUN = 256, RUN_STRIDE = LONGEST_RUN + BAND, PIECE_BYTES = 1 << 20 };

typedef struct upload {
    const plait_device *device;
    const kw_constant *constant;
    arena scratch;
    cl_mem buffer;
} upload;

/* Some depths of some columns as they are stored, and the piece that they go to. */
typedef struct band {
    const plait_tensor *tensor;
    size_t first_column, columns, depths, line;
    void *piece;
    union {
        float reals[BAND][RUN_STRIDE];
        uint8_t bytes[BAND][RUN_STRIDE * sizeof(float)];
    } runs;
} band;

static void pack_floats(const band *b)
{
    float *to = (float *)b->piece + b->first_column;
    for (size_t k = 0; k < b->depths; k++, to += b->line)
        for (size_t column = 0; column < b->columns; column++)
            to[column] = b->runs.reals[column][k];
}

static void pack_halves(const band *b)
{
    uint16_t *to = (uint16_t *)b->piece + b->first_column;
    for (size_t k = 0; k < b->depths; k++, to += b->line)
        for (size_t column = 0; column < b->columns; column++)
            to[column] = half_from_float(b->runs.reals[column][k]);
}

static void pack_integers(const band *b)
{
    const int flip = b->tensor->dtype == PLAIT_I8 ? -INT8_MIN : 0; /* Makes a byte unsigned. */
    int32_t zeros[BAND];
    for (size_t column = 0; column < b->columns; column++)
        zeros[column] = quant_zero(b->tensor, b->first_column + column) + flip;
    int16_t *to = (int16_t *)b->piece + b->first_column;
    for (size_t k = 0; k < b->depths; k++, to += b->line)
        for (size_t column = 0; column < b->columns; column++)
            to[column] = (int16_t)((b->runs.bytes[column][k] ^ flip) - zeros[column]);
}

static void pack_piece(const upload *job, band *b, size_t first_depth)
{
    const size_t columns = job->constant->columns, depth = plait_element_count(b->tensor) / columns;
    void (*const pack_reals)(const band *) = job->constant->half ? pack_halves : pack_floats;
    for (b->first_column = 0; b->first_column < columns; b->first_column += BAND) {
        b->columns = MIN(columns - b->first_column, (size_t)BAND);
        for (size_t i = 0; i < b->columns; i++)
            job->device->host->decode(b->tensor, (b->first_column + i) * depth + first_depth,
                                      b->depths, b->runs.bytes[i]);
        (b->tensor->dtype == PLAIT_F32 ? pack_reals : pack_integers)(b);
    }
}

static plait_status create(upload *job, size_t bytes, plait_error *err)
{
    cl_int code;
    job->buffer = clCreateBuffer(job->device->context, CL_MEM_READ_ONLY, bytes, NULL, &code);
    return ocl_check(code, "create a buffer for constants", err);
}

static plait_status write_at(const upload *job, size_t offset, const void *data, size_t bytes,
                             plait_error *err)
{
    return ocl_check(clEnqueueWriteBuffer(job->device->queue, job->buffer, CL_TRUE, offset, bytes,
                                          data, 0, NULL, NULL),
                     "upload constants", err);
}

static plait_status upload_matrix(upload *job, plait_error *err)
{
    const kw_constant *constant = job->constant;
    const size_t depth = plait_element_count(constant->tensor) / constant->columns;
    const size_t item_bytes = constant->tensor->dtype == PLAIT_F32 && !constant->half ? 4 : 2;
    const size_t line = round_up(constant->columns, KW_QUAD), line_bytes = line * item_bytes;
    const size_t lines = MIN(CLAMP(PIECE_BYTES / line_bytes, BAND, LONGEST_RUN), depth);
    const size_t spare_bytes = KW_QUAD * item_bytes;
    band *b;
    ARENA_NEW(&job->scratch, b, 1, err);
    b->tensor = constant->tensor;
    b->line = line;
    if (!(b->piece = arena_alloc(&job->scratch, lines * line_bytes + spare_bytes, 1)))
        return out_of_memory(err);
    PLAIT_TRY(create(job, depth * line_bytes + spare_bytes, err));
    for (size_t first = 0; first < depth; first += lines) {
        b->depths = MIN(depth - first, lines);
        pack_piece(job, b, first);
        PLAIT_TRY(
            write_at(job, first * line_bytes, b->piece, b->depths * line_bytes + spare_bytes, err));
    }
    return PLAIT_OK;
}

/* Fills a column of the lines of kw_packed_words from its weights as they are stored. */
static void pack_words(const kw_constant *constant, size_t column, const uint8_t *weights,
                       uint32_t *lines)
{
    const plait_tensor *tensor = constant->tensor;
    const size_t depth = plait_element_count(tensor) / constant->columns;
    const size_t line = round_up(constant->columns, KW_QUAD);
    const int offset = tensor->dtype == PLAIT_U8 ? -INT8_MIN : 0;
    int32_t sum = (offset - quant_zero(tensor, column)) * (int32_t)depth;
    for (size_t k = 0; k < depth; k++) {
        const uint8_t byte = weights[k] ^ offset;
        lines[k / KW_WORD_BYTES * line + column] |= (uint32_t)byte << (k % KW_WORD_BYTES * 8);
        sum += (int8_t)byte;
    }
    lines[(kw_packed_lines(constant) - 1) * line + column] = (uint32_t)sum;
}

static plait_status upload_words(upload *job, plait_error *err)
{
    const kw_constant *constant = job->constant;
    const size_t depth = plait_element_count(constant->tensor) / constant->columns;
    const size_t count = kw_packed_lines(constant) * round_up(constant->columns, KW_QUAD) + KW_QUAD;
    uint32_t *lines;
    uint8_t *weights;
    ARENA_NEW(&job->scratch, lines, count, err);
    ARENA_NEW(&job->scratch, weights, depth, err);
    for (size_t column = 0; column < constant->columns; column++) {
        job->device->host->decode(constant->tensor, column * depth, depth, weights);
        pack_words(constant, column, weights, lines);
    }
    PLAIT_TRY(create(job, count * sizeof *lines, err));
    return write_at(job, 0, lines, count * sizeof *lines, err);
}

static plait_status upload_halves(upload *job, plait_error *err)
{
    const size_t count = plait_element_count(job->constant->tensor);
    float *reals;
    uint16_t *halves;
    ARENA_NEW(&job->scratch, reals, count, err);
    ARENA_NEW(&job->scratch, halves, count, err);
    job->device->host->decode(job->constant->tensor, 0, count, reals);
    for (size_t i = 0; i < count; i++)
        halves[i] = half_from_float(reals[i]);
    PLAIT_TRY(create(job, count * sizeof *halves, err));
    return write_at(job, 0, halves, count * sizeof *halves, err);
}

static plait_status upload_whole(upload *job, plait_error *err)
{
    const plait_tensor *tensor = job->constant->tensor;
    const size_t bytes = tensor ? plait_tensor_bytes(tensor) : job->constant->table_bytes;
    const void *data = tensor ? tensor->constant->data : job->constant->table;
    if (tensor && tensor->constant->dtype != tensor->dtype) {
        char *decoded;
        ARENA_NEW(&job->scratch, decoded, bytes, err);
        job->device->host->decode(tensor, 0, plait_element_count(tensor), decoded);
        data = decoded;
    }
    PLAIT_TRY(create(job, bytes, err));
    return write_at(job, 0, data, bytes, err);
}

static plait_status upload_packed(upload *job, packed_weights packed, plait_error *err)
{
    if (!packed.data)
        return out_of_memory(err);
    PLAIT_TRY(create(job, packed.bytes, err));
    return write_at(job, 0, packed.data, packed.bytes, err);
}

static plait_status upload_any(upload *job, plait_error *err)
{
    if (job->constant->layout == KW_FRAGMENTS)
        return upload_packed(job, pack_fragments(&job->scratch, job->device->host, job->constant),
                             err);
    if (job->constant->layout != KW_LINES)
        return upload_packed(job, pack_fields(&job->scratch, job->constant), err);
    if (job->constant->columns)
        return (job->constant->words ? upload_words : upload_matrix)(job, err);
    return (job->constant->half ? upload_halves : upload_whole)(job, err);
}

static plait_status make_buffer(void *context, void **object, plait_error *err)
{
    upload *job = context;
    const plait_host *host = job->device->host;
    const plait_status status = upload_any(job, err);
    if (status != PLAIT_OK && job->buffer)
        ocl_release_buffer(job->buffer);
    if (job->constant->tensor)
        host->evict(host, job->constant->tensor->constant);
    *object = job->buffer;
    return status;
}

/* Packed integers depend on their zero points or scales, which tensors that share a constant need
 * not. */
static plait_status share(upload *job, plait_weights *weights, void **buffer, plait_error *err)
{
    const kw_constant *constant = job->constant;
    const plait_tensor *tensor = constant->tensor;
    const uint64_t head[] = { tensor ? tensor->constant->id : 0,
                              tensor ? tensor->dtype : PLAIT_DTYPE_COUNT,
                              constant->half,
                              constant->words,
                              constant->columns,
                              constant->layout };
    const void *tail = tensor ? tensor->quant.zero_point : constant->table;
    if (tensor && constant->layout == KW_FIELD_SCALES)
        tail = tensor->quant.scale;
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
