#include "import/onnx/ops/families.h"

const onnx_op *onnx_find_op(const char *name, bool microsoft)
{
    static const onnx_op *const families[] = {
        onnx_elementwise_ops, onnx_shape_ops,   onnx_part_ops,      onnx_index_ops,
        onnx_conv_ops,        onnx_matmul_ops,  onnx_reduce_ops,    onnx_quantise_ops,
        onnx_generate_ops,    onnx_norm_ops,    onnx_pool_ops,      onnx_resize_ops,
        onnx_attention_ops,   onnx_decoder_ops, onnx_recurrent_ops, onnx_select_ops,
        onnx_signal_ops,      onnx_sample_ops,  onnx_einsum_ops,    onnx_loss_ops,
    };
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const onnx_op *op = families[i]; op->name; op++)
            if (*op->name == *name && strcmp(op->name, name) == 0 &&
                microsoft == !!(op->traits & ONNX_MICROSOFT))
                return op;
    return NULL;
}
