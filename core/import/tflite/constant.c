/* Constants. They stay in the file, unread, unless they are sparse, strings or misaligned. */
#include "base/number.h"
#include "import/tflite/reader.h"
#include "import/tflite/schema.h"
#include "ir/tensor.h"

#include <inttypes.h>

plait_status import_buffer(model_file *file, uint64_t index, ir_blob *blob)
{
    blob->data = "";
    blob->bytes = 0;
    if (index >= (uint64_t)file->buffers.count) {
        if (!index)
            return PLAIT_OK;
        return BAD_MODEL(file->err, "it refers to buffer %" PRIu64 ", but the model has %d", index,
                         file->buffers.count);
    }
    const fb_table table = fb_table_at(file->buffers, (int32_t)index);
    const fb_vector inside = fb_items(table, BUFFER_DATA, 1);
    const uint8_t *data = inside.data;
    uint64_t bytes = (uint64_t)inside.count;
    /* An offset of 1 is the placeholder that a writer leaves for an empty buffer. */
    const uint64_t offset = fb_unsigned(table, BUFFER_OFFSET, 8);
    if (!bytes && offset > 1) {
        bytes = fb_unsigned(table, BUFFER_SIZE, 8);
        data = fb_span(&file->bytes, offset, bytes);
    }
    if (data) {
        blob->data = data;
        blob->bytes = (size_t)bytes;
    }
    return PLAIT_OK;
}

/* Stored as a count, then count + 1 offsets from the buffer's start, then the text. */
static plait_status unpack_strings(model_file *file, const plait_tensor *tensor, ir_blob *blob)
{
    const uint8_t *stored = blob->data;
    const size_t count = plait_element_count(tensor), words = blob->bytes / 4;
    if (words < 2 || words - 2 < count || fb_load_unsigned(stored, 4) != count)
        return BAD_MODEL(file->err, "its buffer does not hold %zu strings", count);
    plait_string *strings;
    IMPORT_NEW(file->importer, strings, count);
    for (size_t i = 0; i < count; i++) {
        const uint64_t begin = fb_load_unsigned(stored + 4 * (i + 1), 4);
        const uint64_t end = fb_load_unsigned(stored + 4 * (i + 2), 4);
        if (begin > end || end > blob->bytes)
            return BAD_MODEL(file->err, "its string %zu lies outside its buffer", i);
        strings[i] = (plait_string){ (const char *)stored + begin, (size_t)(end - begin) };
    }
    blob->data = strings;
    blob->bytes = count * sizeof *strings;
    return PLAIT_OK;
}

static plait_status attach(importer *self, plait_tensor *tensor, ir_blob values)
{
    plait_constant *constant;
    IMPORT_NEW(self, constant, 1);
    *constant = (plait_constant){
        .size = sizeof *constant,
        .data = import_aligned(self, values.data, values.bytes, dtype_alignment(tensor->dtype)),
        .bytes = values.bytes,
        .dtype = tensor->dtype,
        .quant = tensor->quant,
        .id = ++self->constant_count,
    };
    tensor->constant = constant;
    return constant->data ? PLAIT_OK : self->err->status;
}

static bool reads_alike(const plait_tensor *a, const plait_tensor *b)
{
    return a->dtype == b->dtype && a->rank == b->rank && !memcmp(a->dim, b->dim, sizeof a->dim) &&
           import_same_quant(&a->quant, &b->quant);
}

/* Signatures repeat their weights' tensors. One constant for them all is packed only once. */
static plait_status attach_dense(model_file *file, buffer_use *use, plait_tensor *tensor,
                                 ir_blob stored)
{
    if (use->first && reads_alike(use->first, tensor)) {
        tensor->constant = use->first->constant;
        return PLAIT_OK;
    }
    if (!use->first)
        use->first = tensor;
    if (tensor->dtype == PLAIT_STRING)
        PLAIT_TRY(unpack_strings(file, tensor, &stored));
    return attach(file->importer, tensor, stored);
}

static plait_status check_storage(model_file *file, fb_table table)
{
    if (file->circle && fb_unsigned(table, CIRCLE_TENSOR_COMPRESSION, 1))
        return plait_fail(file->err, PLAIT_UNSUPPORTED,
                          "its values are Huffman-coded; export the model without compression");
    if (!file->circle && fb_unsigned(table, TFLITE_TENSOR_EXTERNAL_BUFFER, 4))
        return plait_fail(file->err, PLAIT_UNSUPPORTED,
                          "its values are in another file, which a model may not open; export the "
                          "model with its weights inside");
    return PLAIT_OK;
}

/* By convention buffer 0 is empty, and is named by every tensor that has no value. Some writers put
 * data there all the same. */
static bool owns_first_buffer(const plait_tensor *tensor, ir_blob stored)
{
    return !tensor->variable &&
           (tensor->dtype == PLAIT_STRING || stored.bytes == plait_tensor_bytes(tensor));
}

/* A constant with no elements has no buffer, so it is known only by having no other source. */
static plait_status read_constant(model_file *file, fb_table table, plait_tensor *tensor)
{
    const uint64_t buffer = fb_unsigned(table, TENSOR_BUFFER, 4);
    const fb_table sparsity = fb_child(table, TENSOR_SPARSITY);
    ir_blob stored;
    PLAIT_TRY(check_storage(file, table));
    PLAIT_TRY(import_buffer(file, buffer, &stored));
    if (sparsity.present) {
        PLAIT_TRY(import_densify(file, sparsity, tensor, &stored));
        return attach(file->importer, tensor, stored);
    }
    if (stored.bytes && (buffer || owns_first_buffer(tensor, stored)))
        return attach_dense(file, &file->buffer_uses[buffer], tensor, stored);
    if (!tensor->variable && !plait_element_count(tensor))
        return attach(file->importer, tensor, (ir_blob){ .data = "" });
    return PLAIT_OK;
}

static void mark(bool *marks, ir_list list)
{
    for (int32_t i = 0; i < list.count; i++)
        marks[list.at[i]] = true;
}

/* A buffer on an input or a result, such as onnx2tf leaves, is stale. A variable's is its first
 * value. */
plait_status import_constants(model_file *file, fb_vector tables, ir_graph *graph)
{
    bool *has_source;
    IMPORT_NEW(file->importer, has_source, graph->tensor_count);
    mark(has_source, graph->in);
    for (int32_t i = 0; i < graph->node_count; i++) {
        mark(has_source, graph->nodes[i].out);
        mark(has_source, graph->nodes[i].intermediate);
    }
    for (int32_t i = 0; i < graph->tensor_count; i++) {
        plait_tensor *tensor = &graph->tensors[i];
        if (has_source[i] && !tensor->variable)
            continue;
        if (read_constant(file, fb_table_at(tables, i), tensor) != PLAIT_OK)
            return plait_context(file->err, "tensor %d '%.200s'", i, tensor->name);
    }
    return PLAIT_OK;
}
