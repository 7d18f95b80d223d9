#include "context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Kernels count on adding this many without their pointers to the others going stale. */
enum { SPARE_TENSORS = 16 };

void context_say(TfLiteContext *context, const char *format, va_list arguments)
{
    node_context *self = context->impl_;
    size_t length = strlen(self->said);
    if (length && length + sizeof "; " < sizeof self->said)
        length += (size_t)snprintf(self->said + length, sizeof "; ", "; ");
    (void)vsnprintf(self->said + length, sizeof self->said - length, format, arguments);
}

static void report_error(TfLiteContext *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    context_say(context, format, arguments);
    va_end(arguments);
}

static bool make_room(node_context *self, size_t more)
{
    const size_t room = self->base.tensors_size + more;
    if (room <= self->tensor_room)
        return true;
    TfLiteTensor *tensors = realloc(self->base.tensors, room * sizeof *tensors);
    if (!tensors)
        return false;
    self->base.tensors = tensors;
    block *memory = realloc(self->memory, room * sizeof *memory);
    if (!memory)
        return false;
    self->memory = memory;
    self->tensor_room = room;
    return true;
}

static TfLiteStatus add_tensors(TfLiteContext *context, int count, int *first_index)
{
    node_context *self = context->impl_;
    TF_LITE_ENSURE_MSG(context, count >= 0 && make_room(self, (size_t)count),
                       "%d tensors cannot be added", count);
    if (first_index)
        *first_index = (int)context->tensors_size;
    for (int i = 0; i < count; i++) {
        self->memory[context->tensors_size] = (block){ 0 };
        context->tensors[context->tensors_size++] =
            (TfLiteTensor){ .buffer_handle = kTfLiteNullBufferHandle };
    }
    return kTfLiteOk;
}

static TfLiteTensor *get_tensor(const TfLiteContext *context, int index)
{
    return (size_t)index < context->tensors_size ? &context->tensors[index] : NULL;
}

bool context_give_memory(node_context *self, size_t index)
{
    TfLiteTensor *tensor = &self->base.tensors[index];
    if (tensor_owns_data(tensor))
        return true;
    if (!block_reserve(&self->memory[index], tensor->bytes))
        return false;
    tensor->data.data = self->memory[index].data;
    return true;
}

static TfLiteStatus check_shape(TfLiteContext *context, const TfLiteIntArray *dims)
{
    TF_LITE_ENSURE_MSG(context, dims && dims->size <= PLAIT_MAX_RANK,
                       "a shape must have at most %d axes", PLAIT_MAX_RANK);
    int64_t count = 1;
    for (int i = 0; i < dims->size; i++) {
        count *= dims->data[i];
        TF_LITE_ENSURE_MSG(context, dims->data[i] >= 0 && count <= INT32_MAX,
                           "a shape has a negative size, or 2^31 elements or more");
    }
    return kTfLiteOk;
}

/* An operand gets its data only when the kernel is invoked. A string tensor's bytes are those of
 * whatever is written to it. */
static TfLiteStatus take_size(TfLiteContext *context, TfLiteTensor *tensor,
                              const TfLiteIntArray *dims)
{
    node_context *self = context->impl_;
    const size_t index = (size_t)(tensor - context->tensors);
    TF_LITE_ENSURE_STATUS(check_shape(context, dims));
    TF_LITE_ENSURE_MSG(context, index < context->tensors_size, "the tensor is not the context's");
    if (tensor->type == kTfLiteString)
        return kTfLiteOk;
    const size_t bytes = plait_dtype_bytes(dtype_of(tensor->type), array_product(dims));
    if (tensor_owns_data(tensor)) {
        TF_LITE_ENSURE_MSG(context, !TfLiteTensorRealloc(bytes, tensor), "out of memory");
        return kTfLiteOk;
    }
    const bool is_operand = index < self->operand_count;
    const bool is_fixed = self->is_invoking || tensor->allocation_type == kTfLiteMmapRo;
    TF_LITE_ENSURE_MSG(context, !is_operand || !is_fixed || TfLiteIntArrayEqual(tensor->dims, dims),
                       "'%.200s' cannot be resized now, since it is not dynamic", tensor->name);
    tensor->bytes = bytes;
    TF_LITE_ENSURE_MSG(context, is_operand || context_give_memory(self, index), "out of memory");
    return kTfLiteOk;
}

static TfLiteStatus resize_tensor(TfLiteContext *context, TfLiteTensor *tensor,
                                  TfLiteIntArray *dims)
{
    const TfLiteStatus status = take_size(context, tensor, dims);
    if (dims != tensor->dims)
        TfLiteIntArrayFree(status ? dims : tensor->dims);
    if (!status)
        tensor->dims = dims;
    return status;
}

TfLiteStatus context_refuse(TfLiteContext *context)
{
    report_error(context, "only a delegate may ask for the graph, or change it");
    return kTfLiteError;
}

static TfLiteStatus get_plan(TfLiteContext *context, TfLiteIntArray **plan)
{
    (void)plan;
    return context_refuse(context);
}

static TfLiteStatus get_node(TfLiteContext *context, int index, TfLiteNode **node,
                             TfLiteRegistration **registration)
{
    (void)index, (void)node, (void)registration;
    return context_refuse(context);
}

static TfLiteStatus replace_nodes(TfLiteContext *context, TfLiteRegistration registration,
                                  const TfLiteIntArray *nodes, TfLiteDelegate *delegate)
{
    (void)registration, (void)nodes, (void)delegate;
    return context_refuse(context);
}

static struct TfLiteExternalContext *get_external(TfLiteContext *context,
                                                  TfLiteExternalContextType type)
{
    const node_context *self = context->impl_;
    return (size_t)type < EXTERNAL_CONTEXTS ? self->external[type] : NULL;
}

static void set_external(TfLiteContext *context, TfLiteExternalContextType type,
                         struct TfLiteExternalContext *external)
{
    node_context *self = context->impl_;
    if ((size_t)type < EXTERNAL_CONTEXTS)
        self->external[type] = external;
}

bool context_open(node_context *self, size_t operand_count)
{
    *self = (node_context){ .operand_count = operand_count };
    self->base = (TfLiteContext){ .GetExecutionPlan = get_plan,
                                  .impl_ = self,
                                  .ResizeTensor = resize_tensor,
                                  .ReportError = report_error,
                                  .AddTensors = add_tensors,
                                  .GetNodeAndRegistration = get_node,
                                  .ReplaceNodeSubsetsWithDelegateKernels = replace_nodes,
                                  .GetExternalContext = get_external,
                                  .SetExternalContext = set_external,
                                  .GetTensor = get_tensor };
    return add_tensors(&self->base, (int)operand_count, NULL) == kTfLiteOk;
}

void context_close(node_context *self)
{
    for (size_t i = 0; i < self->base.tensors_size; i++) {
        TfLiteTensorFree(&self->base.tensors[i]);
        free(self->memory[i].data);
    }
    free(self->base.tensors);
    free(self->memory);
}

bool context_begin_call(node_context *self, bool invoking)
{
    self->is_invoking = invoking;
    self->said[0] = '\0';
    return make_room(self, SPARE_TENSORS);
}
