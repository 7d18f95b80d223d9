#include "kernel.h"

#include "base/arena.h"
#include "context.h"
#include "operator.h"

#include <stdlib.h>

struct kernel {
    const TfLiteRegistration *registration;
    const plait_host *host;
    node_context context;
    TfLiteNode node;
    bool is_prepared, has_results;
    uint64_t constant_ids[]; /* For each input, as prepared: its constant's, or 0. */
};

static TfLiteTensor *input_of(const kernel *self, int32_t i)
{
    return &self->context.base.tensors[i];
}

static TfLiteTensor *output_of(const kernel *self, const plait_node *node, int32_t i)
{
    return &self->context.base.tensors[node->in_count + i];
}

/* 0 also for a value of this run. */
static uint64_t constant_id(const plait_tensor *tensor)
{
    return tensor->constant ? tensor->constant->id : 0;
}

/* What a kernel says when it succeeds is a warning. */
static plait_status end_call(const kernel *self, const char *function, TfLiteStatus status,
                             plait_error *err)
{
    const char *said = self->context.said;
    if (status)
        return plait_fail(err, PLAIT_BAD_PLUGIN, "the kernel's %s failed%s%s", function,
                          *said ? ": " : "", said);
    if (*said)
        self->host->log(self->host, PLAIT_LOG_WARNING, said);
    return PLAIT_OK;
}

static bool open_node(kernel *self, const plait_node *node)
{
    self->node = (TfLiteNode){ .inputs = TfLiteIntArrayCreate(node->in_count),
                               .outputs = TfLiteIntArrayCreate(node->out_count),
                               .intermediates = TfLiteIntArrayCreate(0),
                               .temporaries = TfLiteIntArrayCreate(0),
                               .custom_initial_data = node->attrs->options,
                               .custom_initial_data_size = (int)node->attrs->options_bytes };
    if (!self->node.inputs || !self->node.outputs || !self->node.intermediates ||
        !self->node.temporaries)
        return false;
    for (int32_t i = 0; i < node->in_count; i++)
        self->node.inputs->data[i] = node->in[i] ? i : kTfLiteOptionalTensor;
    for (int32_t i = 0; i < node->out_count; i++) {
        self->node.outputs->data[i] = node->in_count + i;
        if (!tensor_describe(output_of(self, node, i), node->out[i]))
            return false;
    }
    return true;
}

plait_status kernel_new(const TfLiteRegistration *registration, const plait_host *host,
                        const plait_node *node, kernel **made, plait_error *err)
{
    kernel *self = calloc(1, sizeof *self + (size_t)node->in_count * sizeof *self->constant_ids);
    if (!self)
        return out_of_memory(err);
    self->registration = registration;
    self->host = host;
    if (!context_open(&self->context, (size_t)node->in_count + (size_t)node->out_count) ||
        !open_node(self, node) || !context_begin_call(&self->context, false)) {
        kernel_free(self);
        return out_of_memory(err);
    }
    self->context.base.recommended_num_threads = host->threads;
    self->context.base.allow_fp32_relax_to_fp16 = host->fp16;
    self->node.user_data = call_init(registration, &self->context.base, &self->node);
    *made = self;
    return end_call(self, "init", kTfLiteOk, err);
}

void kernel_free(kernel *self)
{
    call_free(self->registration, &self->context.base, &self->node);
    TfLiteIntArrayFree(self->node.inputs);
    TfLiteIntArrayFree(self->node.outputs);
    TfLiteIntArrayFree(self->node.intermediates);
    TfLiteIntArrayFree(self->node.temporaries);
    context_close(&self->context);
    free(self);
}

static bool is_prepared_for(const kernel *self, const plait_node *node)
{
    for (int32_t i = 0; i < node->in_count && self->is_prepared; i++)
        if (node->in[i] && (!tensor_has_shape(input_of(self, i), node->in[i]) ||
                            self->constant_ids[i] != constant_id(node->in[i])))
            return false;
    return self->is_prepared;
}

/* The kernel may keep pointers into a constant, so it gets a copy that lasts. */
static bool copy_constant(kernel *self, int32_t i, const plait_tensor *from)
{
    TfLiteTensor *to = input_of(self, i);
    block *memory = &self->context.memory[i];
    if (!block_reserve(memory, plait_tensor_bytes(from)))
        return false;
    self->host->decode(from, 0, plait_element_count(from), memory->data);
    if (from->dtype != PLAIT_STRING) {
        to->data.data = memory->data;
        return true;
    }
    if (!strings_write(to, memory->data, plait_element_count(from)))
        return false;
    free(memory->data);
    *memory = (block){ to->data.data, to->bytes };
    to->allocation_type = kTfLiteMmapRo;
    return true;
}

static bool describe_input(kernel *self, int32_t i, const plait_tensor *from)
{
    plait_tensor like = *from;
    self->constant_ids[i] = constant_id(from);
    if (!self->constant_ids[i])
        like.constant = NULL;
    TfLiteTensorFree(input_of(self, i));
    return tensor_describe(input_of(self, i), &like) &&
           (!like.constant || copy_constant(self, i, from));
}

static plait_status prepare(kernel *self, const plait_node *node, plait_error *err)
{
    if (is_prepared_for(self, node))
        return PLAIT_OK;
    self->is_prepared = self->has_results = false;
    for (int32_t i = 0; i < node->in_count; i++)
        if (node->in[i] && !describe_input(self, i, node->in[i]))
            return out_of_memory(err);
    if (!context_begin_call(&self->context, false))
        return out_of_memory(err);
    const TfLiteStatus status = call_prepare(self->registration, &self->context.base, &self->node);
    PLAIT_TRY(end_call(self, "prepare", status, err));
    self->is_prepared = true;
    return PLAIT_OK;
}

/* With no `buffers`, the inputs' values are in their constants, and the results stay here. */
static bool point_at_data(kernel *self, const plait_node *node, void *const *buffers)
{
    for (int32_t i = 0; i < node->in_count; i++) {
        const plait_tensor *input = node->in[i];
        if (!input || self->constant_ids[i])
            continue;
        void *data = buffers ? buffers[input->index] : (void *)input->constant->data;
        if (input->dtype != PLAIT_STRING)
            input_of(self, i)->data.data = data;
        else if (!strings_write(input_of(self, i), data, plait_element_count(input)))
            return false;
    }
    for (int32_t i = 0; i < node->out_count; i++) {
        TfLiteTensor *output = output_of(self, node, i);
        if (buffers && !tensor_owns_data(output))
            output->data.data = buffers[node->out[i]->index];
        else if (!context_give_memory(&self->context, (size_t)node->in_count + (size_t)i))
            return false;
    }
    return true;
}

static plait_status invoke(kernel *self, const plait_node *node, void *const *buffers,
                           plait_error *err)
{
    if (!context_begin_call(&self->context, true) || !point_at_data(self, node, buffers))
        return out_of_memory(err);
    const TfLiteStatus status = call_invoke(self->registration, &self->context.base, &self->node);
    return end_call(self, "invoke", status, err);
}

static bool has_dynamic_output(const kernel *self, const plait_node *node)
{
    for (int32_t i = 0; i < node->out_count; i++)
        if (output_of(self, node, i)->allocation_type == kTfLiteDynamic)
            return true;
    return false;
}

plait_status kernel_infer(kernel *self, const plait_node *node, int32_t output, int32_t *rank,
                          int32_t *dim, plait_error *err)
{
    const bool has_values = *rank == PLAIT_SHAPE_NEEDS_VALUES;
    PLAIT_TRY(prepare(self, node, err));
    if (!has_values && has_dynamic_output(self, node)) {
        *rank = PLAIT_SHAPE_NEEDS_VALUES;
        return PLAIT_OK;
    }
    if (has_values && output == 0) {
        self->has_results = false;
        PLAIT_TRY(invoke(self, node, NULL, err));
        self->has_results = true;
    }
    const TfLiteIntArray *dims = output_of(self, node, output)->dims;
    if (!dims || dims->size > PLAIT_MAX_RANK)
        return plait_fail(err, PLAIT_BAD_PLUGIN, "the kernel gave it no shape of at most %d axes",
                          PLAIT_MAX_RANK);
    *rank = dims->size;
    memcpy(dim, dims->data, (size_t)dims->size * sizeof *dim);
    return PLAIT_OK;
}

static plait_status check_outputs(const kernel *self, const plait_node *node, plait_error *err)
{
    for (int32_t i = 0; i < node->out_count; i++) {
        const TfLiteTensor *output = output_of(self, node, i);
        if (output->type != type_of(node->out[i]->dtype))
            return plait_fail(err, PLAIT_BAD_PLUGIN,
                              "the kernel makes output %d %s, but the model declares it %s", i,
                              TfLiteTypeGetName(output->type),
                              plait_dtype_name(node->out[i]->dtype));
        if (!output->dims || !tensor_has_shape(output, node->out[i]))
            return plait_fail(err, PLAIT_BAD_PLUGIN,
                              "the kernel gives output %d another shape than it did before for the "
                              "same inputs; make that output dynamic",
                              i);
    }
    return PLAIT_OK;
}

/* The text of strings stays the kernel's, until it is next invoked. */
static plait_status hand_over(const TfLiteTensor *from, const plait_tensor *like, void *to,
                              plait_error *err)
{
    const size_t count = plait_element_count(like);
    if (!count || from->data.data == to)
        return PLAIT_OK;
    if (from->type == kTfLiteString ? (size_t)strings_count(from) != count
                                    : !from->data.data || from->bytes < plait_tensor_bytes(like))
        return plait_fail(err, PLAIT_BAD_PLUGIN,
                          "the kernel left '%.200s' without its %zu elements", like->name, count);
    if (from->type != kTfLiteString)
        memcpy(to, from->data.data, plait_tensor_bytes(like));
    for (size_t i = 0; from->type == kTfLiteString && i < count; i++)
        ((plait_string *)to)[i] = strings_at(from, (int)i);
    return PLAIT_OK;
}

plait_status kernel_run(kernel *self, const plait_node *node, void *const *buffers,
                        plait_error *err)
{
    if (!self->has_results) {
        PLAIT_TRY(prepare(self, node, err));
        PLAIT_TRY(check_outputs(self, node, err));
        PLAIT_TRY(invoke(self, node, buffers, err));
    }
    self->has_results = false;
    PLAIT_TRY(check_outputs(self, node, err));
    for (int32_t i = 0; i < node->out_count; i++)
        PLAIT_TRY(
            hand_over(output_of(self, node, i), node->out[i], buffers[node->out[i]->index], err));
    return PLAIT_OK;
}
