/* What the parts of the ONNX reader share. */
#ifndef IMPORT_ONNX_READER_H
#define IMPORT_ONNX_READER_H

#include "import/common/emit.h"
#include "import/common/wire.h"
#include "import/onnx/ops/node.h"
#include "import/onnx/schema.h"

/* For messages: `"%.*s", SHOWN(span)`. */
#define SHOWN(span) (int)MIN((span).bytes, 200), (span).data ? (const char *)(span).data : ""

typedef struct onnx_reader {
    importer *importer;
    plait_error *err;
    ir_module *module;
    size_t graph_room;
    arena scratch; /* For what only the reading needs. */
    void *names;   /* The tree of names.c. */
    uint32_t space_count;
} onnx_reader;

/* A node as it is read. */
typedef struct file_node {
    const char *op_name, *name;
    ir_list in;
    int32_t attribute_count;
    onnx_attribute *attributes;
    wire_span message;
    uint32_t unnamed_outputs;
} file_node;

/* A tensor of the enclosing graph that a subgraph reads, and its own tensor for it. */
typedef struct capture {
    struct capture *next;
    int32_t outer, inner;
} capture;

/* Where a name has its meaning: a graph, or one call of a function. */
typedef struct scope {
    onnx_reader *reader;
    emitter *graph;
    uint32_t space;
    struct scope *outer; /* For a subgraph, which sees the names around it. */
    capture *captures;
    int32_t capture_count;
    const file_node *call; /* Within a function: whose attributes its nodes refer to. */
    int32_t opset, depth;
} scope;

/* names.c. A name stands for one record in each space, of which the first few are the model's. */
enum { SPACE_OF_FILES, SPACE_OF_FUNCTIONS, FIRST_SCOPE_SPACE };
typedef struct named {
    uint32_t space, hash;
    wire_span name;
    int32_t tensor;
    wire_span content;  /* Of a file or a function. */
    struct named *next; /* Another function of the same name. */
} named;
named *name_find(const onnx_reader *reader, uint32_t space, wire_span name);
/* Gives the record that is already there, if there is one. */
plait_status name_add(onnx_reader *reader, uint32_t space, wire_span name, named **record);
plait_status scope_define(scope *self, wire_span name, int32_t tensor);
/* An empty name gives NO_TENSOR. */
plait_status scope_find(scope *self, wire_span name, int32_t *tensor);
/* A scope within `from`, which sees none of its names until `outer` is set. */
plait_status scope_open(const scope *from, emitter *graph, scope *opened);
plait_status read_text(onnx_reader *reader, wire_span span, const char **text);

/* tensor.c */
plait_status read_constant(onnx_reader *reader, wire_span message, plait_tensor *tensor);
/* `axis_names` may be NULL. */
plait_status read_port(onnx_reader *reader, wire_span message, plait_tensor *tensor,
                       const char **axis_names);

/* attribute.c */
plait_status read_attributes(const scope *within, wire_span message, uint32_t field,
                             file_node *node);
const onnx_attribute *node_attribute(const file_node *node, const char *name);
/* The tensor that a Constant node gives. */
plait_status read_constant_node(scope *within, const file_node *node, int32_t *tensor);

/* graph.c */
plait_status read_initialisers(scope *within, wire_span graph);
plait_status read_nodes(scope *within, wire_span message, uint32_t field);
/* Makes the module's subgraph `index` of what has been emitted. */
plait_status finish_graph(scope *within, int32_t index, ir_list in, ir_list out);
plait_status reserve_graph(onnx_reader *reader, int32_t *index);
/* A tensor whose type and shape are not known yet. */
int32_t add_unknown(emitter *graph);
/* Appends a macro, which plans show as `shown`. Returns NULL if the emitter has failed. */
onnx_node *add_macro(scope *within, const onnx_op *op, const file_node *shown, ir_list in,
                     ir_list out);
/* Likewise, with one new result, which it returns. */
int32_t add_step(scope *within, const onnx_op *op, const file_node *shown, ir_list in);
/* Has plans show the node last emitted as the file's. */
void name_last_node(emitter *graph, const file_node *shown);

/* function.c. The results go in `out`, as for the functions of control.c. */
plait_status read_opset(onnx_reader *reader, wire_span message, uint32_t field, int32_t *opset);
plait_status list_functions(onnx_reader *reader, wire_span model);
/* The function that a node calls. Its data is NULL if there is none. */
wire_span find_function(const onnx_reader *reader, wire_span node);
plait_status inline_function(scope *within, wire_span function, const file_node *call, ir_list out);

/* control.c. `out` has a new tensor for each of the node's results, and each may be replaced. */
plait_status read_if(scope *within, const file_node *node, ir_list out);
plait_status read_loop(scope *within, const file_node *node, ir_list out);
plait_status read_scan(scope *within, const file_node *node, ir_list out);

/* fuse.c: lets each layer take over the nodes that only complete it. */
plait_status fuse_layers(onnx_reader *reader, ir_graph *graph);

#endif
