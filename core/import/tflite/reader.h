/* What the files of this folder share. */
#ifndef IMPORT_TFLITE_READER_H
#define IMPORT_TFLITE_READER_H

#include "base/flatbuffer.h"
#include "import/common/importer.h"

/* What has been made of one entry of Model.buffers, so that tensors can share it. */
typedef struct buffer_use {
    const plait_tensor *first; /* The first dense constant to be stored there. */
    const float *block_scales; /* Its float16 values, widened. */
} buffer_use;

typedef struct model_file {
    importer *importer;
    plait_error *err;
    fb_buffer bytes;
    bool circle;
    fb_vector operator_codes, buffers;
    buffer_use *buffer_uses;
} model_file;

/* model.c */
plait_status import_list(model_file *file, fb_vector indices, const ir_graph *graph, int32_t lowest,
                         ir_list *list);

/* signature.c */
plait_status import_signatures(model_file *file, fb_vector tables, ir_module *model);

/* tensor.c: `tables` are the tensors of its subgraph. */
plait_status import_tensor(model_file *file, fb_vector tables, int32_t index, plait_tensor *tensor);
plait_status import_dtype(model_file *file, fb_table table, plait_dtype *dtype);

/* quant.c */
plait_status import_quant(model_file *file, fb_vector tables, plait_tensor *tensor);

/* constant.c */
plait_status import_buffer(model_file *file, uint64_t index, ir_blob *blob);
/* Once the graph has its tensors, which `tables` are, and its nodes. */
plait_status import_constants(model_file *file, fb_vector tables, ir_graph *graph);

/* sparse.c: replaces the stored values in `blob` by the dense tensor. */
plait_status import_densify(model_file *file, fb_table sparsity, const plait_tensor *tensor,
                            ir_blob *blob);

/* operator.c */
plait_status import_operator(model_file *file, fb_table table, ir_graph *graph, ir_node *node);

/* options.c: fills the attributes of a builtin. */
plait_status import_options(model_file *file, fb_table operator_table, ir_node *node);

/* custom.c: gives a custom operator that plait knows its code and attributes, and others advice. */
plait_status import_custom(importer *self, ir_node *node);

#endif
