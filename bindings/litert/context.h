/* The TfLiteContext of one node, and what its kernel may ask of that. */
#ifndef LITERT_CONTEXT_H
#define LITERT_CONTEXT_H

#include "tensor.h"

enum { EXTERNAL_CONTEXTS = kTfLiteCpuBackendContext + 1 };

typedef struct node_context {
    TfLiteContext base; /* Its tensors are the node's inputs, its outputs, then those added. */
    block *memory;      /* For each tensor, where it needs some and does not own its data. */
    size_t operand_count, tensor_room;
    struct TfLiteExternalContext *external[EXTERNAL_CONTEXTS];
    bool is_invoking;
    char said[1024]; /* What the kernel has reported. */
} node_context;

/* With zeroed operands. Call context_close after a failure too. */
bool context_open(node_context *self, size_t operand_count);
void context_close(node_context *self);
/* Call it before each of the kernel's functions. */
bool context_begin_call(node_context *self, bool invoking);
/* Points a tensor at the context's memory for it, unless it owns its data. */
bool context_give_memory(node_context *self, size_t index);

void context_say(TfLiteContext *context, const char *format, va_list arguments);
/* Says that only a delegate may ask that, and fails. */
TfLiteStatus context_refuse(TfLiteContext *context);

#endif
