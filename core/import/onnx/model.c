/* The outline of an ONNX file: its main graph's inputs and outputs, and its metadata. */
#include "import/onnx/onnx.h"
#include "import/onnx/reader.h"

#include "base/tree.h"

#include <inttypes.h>

enum { NODES_SEARCHED_PER_BYTE = 16 }; /* Of the import's allowance. */

typedef struct main_graph {
    scope scope;
    wire_span message;
    ir_list in, out;
    const char *(*axis_names)[PLAIT_MAX_RANK];
} main_graph;

/* Old exporters list the weights among the inputs too. They are constants all the same. */
static plait_status read_input(main_graph *self, wire_span port)
{
    scope *within = &self->scope;
    const wire_span name = wire_find(port, PORT_NAME).span;
    const named *known = name_find(within->reader, within->space, name);
    if (known && emit_declared(within->graph, known->tensor)->constant)
        return PLAIT_OK;
    plait_tensor declared;
    if (read_port(within->reader, port, &declared, self->axis_names[self->in.count]))
        return plait_context(within->reader->err, "input '%.200s'", declared.name);
    const int32_t tensor = self->in.at[self->in.count++] = emit_tensor(within->graph, &declared);
    return scope_define(within, name, tensor);
}

/* The macro that gives the tensor, and at which position, unless that is an output already. */
static onnx_node *find_giver(const ir_graph *graph, int32_t tensor, int32_t *position)
{
    for (int32_t n = graph->node_count - 1; n >= 0; n--) {
        const ir_node *node = &graph->nodes[n];
        onnx_node *giver = (onnx_node *)node->macro;
        for (*position = 0; *position < node->out.count; ++*position)
            if (node->out.at[*position] == tensor)
                return giver && !(giver->declared && giver->declared[*position]) ? giver : NULL;
    }
    return NULL;
}

/* Each output is a tensor of its own, which the macro that gives it holds to its declared type. */
static plait_status read_output(main_graph *self, wire_span port)
{
    scope *within = &self->scope;
    onnx_reader *reader = within->reader;
    ir_graph *graph = &within->graph->graph;
    plait_tensor *declared;
    int32_t tensor = NO_TENSOR, position = 0;
    IMPORT_NEW(reader->importer, declared, 1);
    if (read_port(reader, port, declared, self->axis_names[self->in.count + self->out.count]) ||
        scope_find(within, wire_find(port, PORT_NAME).span, &tensor))
        return plait_context(reader->err, "output '%.200s'", declared->name);
    PLAIT_TRY(
        import_spend(reader->importer, (uint64_t)graph->node_count / NODES_SEARCHED_PER_BYTE));
    onnx_node *giver = find_giver(graph, tensor, &position);
    if (!giver || strcmp(graph->tensors[tensor].name, declared->name) != 0) {
        const int32_t original = tensor;
        tensor = add_unknown(within->graph);
        position = 0;
        giver = add_macro(within, &onnx_identity, &(file_node){ "Identity" }, LIST(original),
                          LIST(tensor));
    }
    if (!giver)
        return reader->err->status;
    if (!giver->declared)
        IMPORT_NEW(reader->importer, giver->declared, giver->out_count);
    giver->declared[position] = declared;
    declared->index = self->out.at[self->out.count++] = tensor;
    graph->tensors[tensor] = *declared;
    return PLAIT_OK;
}

static plait_status read_main_graph(onnx_reader *reader, wire_span message, int32_t opset)
{
    emitter graph = { .importer = reader->importer };
    main_graph self = { { reader, &graph, FIRST_SCOPE_SPACE, .opset = opset }, message };
    const size_t in_count = wire_count(message, GRAPH_INPUTS),
                 out_count = wire_count(message, GRAPH_OUTPUTS);
    int32_t index;
    PLAIT_TRY(reserve_graph(reader, &index));
    IMPORT_NEW(reader->importer, self.in.at, in_count);
    IMPORT_NEW(reader->importer, self.out.at, out_count);
    IMPORT_NEW(reader->importer, self.axis_names, in_count + out_count);
    PLAIT_TRY(read_text(reader, wire_find(message, GRAPH_NAME).span, &graph.graph.name));
    PLAIT_TRY(read_initialisers(&self.scope, message));
    EACH_FIELD (port, message, GRAPH_INPUTS)
        PLAIT_TRY(read_input(&self, port.span));
    PLAIT_TRY(read_nodes(&self.scope, message, GRAPH_NODES));
    EACH_FIELD (port, message, GRAPH_OUTPUTS)
        PLAIT_TRY(read_output(&self, port.span));
    graph.graph.axis_names = self.axis_names;
    return finish_graph(&self.scope, index, self.in, self.out);
}

static void add_metadata(ir_module *module, const char *name, wire_span text)
{
    if (text.bytes)
        module->metadata[module->metadata_count++] = (ir_blob){ name, text.data, text.bytes };
}

/* The file's own properties keep their keys. */
static plait_status read_metadata(onnx_reader *reader, wire_span model, wire_span graph)
{
    enum { DESCRIPTIONS = 6 };
    ir_module *module = reader->module;
    IMPORT_NEW(reader->importer, module->metadata,
               DESCRIPTIONS + wire_count(model, MODEL_PROPERTIES));
    add_metadata(module, "onnx.producer_name", wire_find(model, MODEL_PRODUCER_NAME).span);
    add_metadata(module, "onnx.domain", wire_find(model, MODEL_DOMAIN).span);
    add_metadata(module, "onnx.description", wire_find(model, MODEL_DESCRIPTION).span);
    add_metadata(module, "onnx.graph_name", wire_find(graph, GRAPH_NAME).span);
    add_metadata(module, "onnx.graph_description", wire_find(graph, GRAPH_DESCRIPTION).span);
    if (wire_count(model, MODEL_VERSION)) {
        const char *digits = arena_format(reader->importer->pool, "%" PRId64,
                                          (int64_t)wire_find(model, MODEL_VERSION).bits);
        if (!digits)
            return out_of_memory(reader->err);
        add_metadata(module, "onnx.version",
                     (wire_span){ NULL, (const uint8_t *)digits, strlen(digits) });
    }
    EACH_FIELD (pair, model, MODEL_PROPERTIES) {
        const wire_span text = wire_find(pair.span, PAIR_VALUE).span;
        ir_blob *added = &module->metadata[module->metadata_count++];
        *added =
            (ir_blob){ .data = text.bytes ? (const void *)text.data : "", .bytes = text.bytes };
        PLAIT_TRY(read_text(reader, wire_find(pair.span, PAIR_KEY).span, &added->name));
    }
    return PLAIT_OK;
}

static plait_status read_model(onnx_reader *reader, wire_span model)
{
    const wire_span graph = wire_find(model, MODEL_GRAPH).span;
    if (!graph.data || !wire_count(model, MODEL_OPSETS))
        return BAD_MODEL(reader->err, "the ONNX file is truncated or damaged: it has no %s",
                         graph.data ? "opset" : "graph");
    int32_t opset = 0;
    PLAIT_TRY(read_opset(reader, model, MODEL_OPSETS, &opset));
    PLAIT_TRY(list_functions(reader, model));
    PLAIT_TRY(read_main_graph(reader, graph, opset));
    return read_metadata(reader, model, graph);
}

plait_status import_onnx(importer *self, const ir_blob *source, ir_module *model)
{
    wire_file file = { 0 };
    onnx_reader reader = { .importer = self, .err = self->err, .module = model };
    model->format = "onnx";
    model->types_come_late = true;
    import_allow(self, source->bytes);
    const plait_status status =
        read_model(&reader, (wire_span){ &file, source->data, source->bytes });
    model->constant_count = self->constant_count;
    tree_forget(reader.names);
    arena_release(&reader.scratch);

    /* Damage outranks any other fault, which may only be its echo. */
    if (file.damaged_at)
        return BAD_MODEL(
            self->err,
            "the ONNX file is truncated or damaged: it has %zu bytes, and the field at "
            "byte %td cannot be read",
            source->bytes, file.damaged_at - (const uint8_t *)source->data);
    return status;
}
