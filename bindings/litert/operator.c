#include "operator.h"

#include <string.h>
#include <tensorflow/lite/c/c_api.h>

typedef struct node_function {
    TfLiteNodeFunction *plain;
    TfLiteNodeWithData *with_data;
} node_function;

/* Of each pair of functions, the one with data wins. */
struct TfLiteOperator {
    TfLiteBuiltinOperator code;
    const char *name;
    int version;
    void *user_data;
    TfLiteInitFunction *init;
    TfLiteInitWithData *init_with_data;
    TfLiteFreeFunction *free;
    TfLiteFreeWithData *free_with_data;
    node_function prepare, invoke;
};

void *call_init(const TfLiteRegistration *kernel, TfLiteContext *context, const TfLiteNode *node)
{
    const TfLiteOperator *op = kernel->registration_external;
    const char *options = node->custom_initial_data;
    const size_t bytes = (size_t)node->custom_initial_data_size;
    if (!op)
        return kernel->init ? kernel->init(context, options, bytes) : NULL;
    if (op->init_with_data)
        return op->init_with_data(op->user_data, (TfLiteOpaqueContext *)context, options, bytes);
    return op->init ? op->init((TfLiteOpaqueContext *)context, options, bytes) : NULL;
}

/* As in LiteRT, there is nothing to free if `init` gave NULL. */
void call_free(const TfLiteRegistration *kernel, TfLiteContext *context, const TfLiteNode *node)
{
    const TfLiteOperator *op = kernel->registration_external;
    if (!node->user_data)
        return;
    if (op && op->free_with_data)
        op->free_with_data(op->user_data, (TfLiteOpaqueContext *)context, node->user_data);
    else if (op && op->free)
        op->free((TfLiteOpaqueContext *)context, node->user_data);
    else if (kernel->free)
        kernel->free(context, node->user_data);
}

static TfLiteStatus call_opaque(const TfLiteOperator *op, node_function function,
                                TfLiteContext *context, TfLiteNode *node)
{
    if (function.with_data)
        return function.with_data(op->user_data, (TfLiteOpaqueContext *)context,
                                  (TfLiteOpaqueNode *)node);
    return function.plain((TfLiteOpaqueContext *)context, (TfLiteOpaqueNode *)node);
}

TfLiteStatus call_prepare(const TfLiteRegistration *kernel, TfLiteContext *context,
                          TfLiteNode *node)
{
    const TfLiteOperator *op = kernel->registration_external;
    if (op && (op->prepare.plain || op->prepare.with_data))
        return call_opaque(op, op->prepare, context, node);
    return kernel->prepare ? kernel->prepare(context, node) : kTfLiteOk;
}

TfLiteStatus call_invoke(const TfLiteRegistration *kernel, TfLiteContext *context, TfLiteNode *node)
{
    const TfLiteOperator *op = kernel->registration_external;
    if (op && (op->invoke.plain || op->invoke.with_data))
        return call_opaque(op, op->invoke, context, node);
    TF_LITE_ENSURE_MSG(context, kernel->invoke, "there is no such function");
    return kernel->invoke(context, node);
}

TfLiteOperator *TfLiteOperatorCreateWithData(TfLiteBuiltinOperator code, const char *name,
                                             int version, void *user_data)
{
    const size_t name_bytes = name ? strlen(name) + 1 : 0;
    TfLiteOperator *op = malloc(sizeof *op + name_bytes);
    if (op)
        *op = (TfLiteOperator){ code, name ? memcpy(op + 1, name, name_bytes) : NULL, version,
                                user_data };
    return op;
}

TfLiteOperator *(TfLiteOperatorCreate)(TfLiteBuiltinOperator code, const char *name, int version,
                                       void *user_data)
{
    return TfLiteOperatorCreateWithData(code, name, version, user_data);
}

void TfLiteOperatorDelete(TfLiteOperator *op)
{
    free(op);
}

TfLiteBuiltinOperator TfLiteOperatorGetBuiltInCode(const TfLiteOperator *op)
{
    return op->code;
}

const char *TfLiteOperatorGetCustomName(const TfLiteOperator *op)
{
    return op->name;
}

int TfLiteOperatorGetVersion(const TfLiteOperator *op)
{
    return op ? op->version : -1;
}

void *TfLiteOperatorGetUserData(const TfLiteOperator *op)
{
    return op ? op->user_data : NULL;
}

void TfLiteOperatorSetInit(TfLiteOperator *op, TfLiteInitFunction *function)
{
    op->init = function;
}

void TfLiteOperatorSetFree(TfLiteOperator *op, TfLiteFreeFunction *function)
{
    op->free = function;
}

void TfLiteOperatorSetPrepare(TfLiteOperator *op, TfLiteNodeFunction *function)
{
    op->prepare.plain = function;
}

void TfLiteOperatorSetInvoke(TfLiteOperator *op, TfLiteNodeFunction *function)
{
    op->invoke.plain = function;
}

TfLiteStatus TfLiteOperatorSetInitWithData(TfLiteOperator *op, TfLiteInitWithData *function)
{
    op->init_with_data = function;
    return kTfLiteOk;
}

TfLiteStatus TfLiteOperatorSetFreeWithData(TfLiteOperator *op, TfLiteFreeWithData *function)
{
    op->free_with_data = function;
    return kTfLiteOk;
}

TfLiteStatus TfLiteOperatorSetPrepareWithData(TfLiteOperator *op, TfLiteNodeWithData *function)
{
    op->prepare.with_data = function;
    return kTfLiteOk;
}

TfLiteStatus TfLiteOperatorSetInvokeWithData(TfLiteOperator *op, TfLiteNodeWithData *function)
{
    op->invoke.with_data = function;
    return kTfLiteOk;
}

void TfLiteOperatorSetInplaceOperator(TfLiteOperator *op, uint64_t flags)
{
    (void)op, (void)flags;
}

void TfLiteOperatorSetAsyncKernel(TfLiteOperator *op,
                                  struct TfLiteAsyncKernel *(*function)(TfLiteOpaqueContext *,
                                                                        TfLiteOpaqueNode *))
{
    (void)op, (void)function;
}

TfLiteStatus TfLiteOperatorSetAsyncKernelWithData(
    TfLiteOperator *op,
    struct TfLiteAsyncKernel *(*function)(void *, TfLiteOpaqueContext *, TfLiteOpaqueNode *))
{
    (void)op, (void)function;
    return kTfLiteOk;
}
