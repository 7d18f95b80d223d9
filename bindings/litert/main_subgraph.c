/* The calls on an interpreter that are about its main subgraph. */
#include "interpreter.h"

static int index_at(index_list list, int32_t position)
{
    return (size_t)position < list.count ? list.at[position] : -1;
}

static TfLiteTensor *tensor_at(const TfLiteInterpreter *self, index_list list, int32_t position)
{
    const int index = index_at(list, position);
    return index < 0 ? NULL : &self->subgraphs->slots[index].tensor;
}

int32_t TfLiteInterpreterGetInputTensorCount(const TfLiteInterpreter *self)
{
    return (int32_t)self->subgraphs->inputs.count;
}

int32_t TfLiteInterpreterGetOutputTensorCount(const TfLiteInterpreter *self)
{
    return (int32_t)self->subgraphs->outputs.count;
}

int32_t TfLiteInterpreterGetVariableTensorCount(const TfLiteInterpreter *self)
{
    return (int32_t)self->subgraphs->variables.count;
}

size_t plait_litert_tensor_count(const TfLiteInterpreter *self)
{
    return self->subgraphs->slot_count;
}

size_t plait_litert_operator_count(const TfLiteInterpreter *self)
{
    const int32_t *in, *out;
    size_t count = 0, in_count, out_count;
    while (plait_model_operator(self->subgraphs->model, 0, count, &in, &in_count, &out, &out_count))
        count++;
    return count;
}

const int *TfLiteInterpreterInputTensorIndices(const TfLiteInterpreter *self)
{
    return self->subgraphs->inputs.at;
}

const int *TfLiteInterpreterOutputTensorIndices(const TfLiteInterpreter *self)
{
    return self->subgraphs->outputs.at;
}

const int *plait_litert_variables(const TfLiteInterpreter *self)
{
    return self->subgraphs->variables.at;
}

int32_t TfLiteInterpreterGetInputTensorIndex(const TfLiteInterpreter *self, int32_t position)
{
    return index_at(self->subgraphs->inputs, position);
}

int32_t TfLiteInterpreterGetOutputTensorIndex(const TfLiteInterpreter *self, int32_t position)
{
    return index_at(self->subgraphs->outputs, position);
}

TfLiteTensor *TfLiteInterpreterGetInputTensor(const TfLiteInterpreter *self, int32_t position)
{
    return tensor_at(self, self->subgraphs->inputs, position);
}

const TfLiteTensor *TfLiteInterpreterGetOutputTensor(const TfLiteInterpreter *self,
                                                     int32_t position)
{
    return tensor_at(self, self->subgraphs->outputs, position);
}

TfLiteTensor *TfLiteInterpreterGetVariableTensor(const TfLiteInterpreter *self, int32_t position)
{
    return tensor_at(self, self->subgraphs->variables, position);
}

TfLiteTensor *TfLiteInterpreterGetTensor(const TfLiteInterpreter *self, int index)
{
    plait_error err;
    TfLiteTensor *tensor;
    (void)translate(&self->options->reporter,
                    subgraph_tensor(self->subgraphs, index, &tensor, &err), &err);
    return tensor;
}

TfLiteStatus plait_litert_resize(TfLiteInterpreter *self, int index, const int *dims, int rank,
                                 bool strict)
{
    RETURN_TRANSLATED(self, subgraph_resize(self->subgraphs, index, dims, rank, strict, &err));
}

TfLiteStatus TfLiteInterpreterResizeInputTensor(TfLiteInterpreter *self, int32_t position,
                                                const int *dims, int32_t rank)
{
    const int index = index_at(self->subgraphs->inputs, position);
    if (index < 0)
        return report(&self->options->reporter, "there is no input %d: the model has %zu", position,
                      self->subgraphs->inputs.count);
    return plait_litert_resize(self, index, dims, rank, false);
}

TfLiteStatus plait_litert_set_outputs(TfLiteInterpreter *self, const int *indices, int count)
{
    const index_list outputs = { (int *)indices, count < 0 ? 0 : (size_t)count };
    RETURN_TRANSLATED(
        self, subgraph_set_outputs(self->subgraphs, outputs, self->options->preserve_all, &err));
}

TfLiteStatus TfLiteInterpreterSetCustomAllocationForTensor(TfLiteInterpreter *self, int index,
                                                           const TfLiteCustomAllocation *allocation,
                                                           int64_t flags)
{
    RETURN_TRANSLATED(self, subgraph_lend(self->subgraphs, index, allocation, flags, &err));
}

TfLiteStatus TfLiteInterpreterAllocateTensors(TfLiteInterpreter *self)
{
    RETURN_TRANSLATED(self, subgraph_allocate(self->subgraphs, &err));
}

TfLiteStatus TfLiteInterpreterInvoke(TfLiteInterpreter *self)
{
    RETURN_TRANSLATED(self, subgraph_invoke(self->subgraphs, &err));
}

TfLiteStatus TfLiteInterpreterResetVariableTensors(TfLiteInterpreter *self)
{
    RETURN_TRANSLATED(self, subgraph_reset_variables(self->subgraphs, &err));
}

TfLiteStatus TfLiteInterpreterEnsureTensorDataIsReadable(TfLiteInterpreter *self, int index)
{
    return TfLiteInterpreterGetTensor(self, index) ? kTfLiteOk : kTfLiteError;
}

TfLiteStatus TfLiteInterpreterGetBufferHandle(TfLiteInterpreter *self, int index,
                                              TfLiteBufferHandle *handle,
                                              TfLiteOpaqueDelegate **delegate)
{
    *handle = kTfLiteNullBufferHandle;
    *delegate = NULL;
    return TfLiteInterpreterEnsureTensorDataIsReadable(self, index);
}

TfLiteStatus TfLiteInterpreterSetBufferHandle(TfLiteInterpreter *self, TfLiteTensor *tensor,
                                              TfLiteBufferHandle handle,
                                              TfLiteOpaqueDelegate *delegate)
{
    (void)tensor, (void)handle, (void)delegate;
    return report(&self->options->reporter,
                  "plait's delegates have no buffer handles; see plait_buffer in plait.h");
}

void TfLiteSetAllowBufferHandleOutput(const TfLiteInterpreter *self, bool allow)
{
    (void)self, (void)allow;
}
