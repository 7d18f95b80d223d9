/* A model as written: what the importers and graph.h produce, and nothing later changes. */
#ifndef IR_MODULE_H
#define IR_MODULE_H

#include "base/held_file.h"

#include <plait/node.h>

/* Indices of tensors in one subgraph. Among a node's inputs, -1 is an absent one. */
typedef struct ir_list {
    int32_t count;
    int32_t *at;
} ir_list;

/* A custom operator that plait knows has its own code. Any other operator without a code is
 * PLAIT_OP_CUSTOM, so that a model's missing operators can all be listed at once. */
typedef struct ir_node {
    plait_op op;
    const char *op_name; /* The schema's name for it, or the custom operator's. */
    const char *advice;  /* What to do if nothing runs it, such as for a Flex operator; or NULL. */
    plait_attrs attrs;
    ir_list in, out, intermediate;
    const char *name;             /* The file's own name for this node, or NULL. */
    const struct ir_macro *macro; /* If not NULL, it is what the PLAIT_OP_CUSTOM node does. */
} ir_node;

/* Shapes are as declared; only those of inputs, constants and variables are to be trusted. A
 * sparse constant has been made dense, in its stored type. A variable may have a constant, which
 * is its first value. */
typedef struct ir_graph {
    const char *name;
    int32_t tensor_count, node_count;
    plait_tensor *tensors;
    ir_node *nodes;
    ir_list in, out;
    /* The importer wrote it, and calls it in place of an operator that had the code `written_op`.
     * Such subgraphs follow their file's own. */
    bool is_decomposition;
    plait_op written_op;
    /* NULL, or for each input and then each output, the names of its open axes, or NULL. */
    const char *(*axis_names)[PLAIT_MAX_RANK];
} ir_graph;

typedef struct ir_signature {
    const char *key;
    int32_t graph;
    /* One for each input and output of the graph, in its order; NULL where it names none. */
    const char **in_names, **out_names;
} ir_signature;

typedef struct ir_blob {
    const char *name;
    const void *data;
    size_t bytes;
} ir_blob;

typedef struct ir_module {
    arena arena;        /* Owns everything below, files included. */
    const char *format; /* "tflite", "circle", "onnx", "nnpackage" or "graph" */
    int32_t graph_count, signature_count, metadata_count, file_count;
    ir_graph *graphs;
    ir_signature *signatures;
    ir_blob *metadata;
    ir_blob *files; /* The model files' bytes. */
    /* Every file that was opened. Only `files` and large constants point into their mappings. */
    held_file *held;
    ir_blob package_settings; /* An nnpackage's configuration file, if it has one. */
    /* Its macros settle the types of the tensors within. Only those of the constants, and of the
     * first subgraph's inputs and outputs, are as declared. */
    bool types_come_late;
    uint64_t constant_count; /* Constants have the ids from 1 to this. */
} ir_module;

#endif
