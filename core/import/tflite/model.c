/* The outline of a tflite or circle file: its subgraphs and metadata. */
#include "import/decompose/decompose.h"
#include "import/tflite/reader.h"
#include "import/tflite/schema.h"
#include "import/tflite/tflite.h"

#include <inttypes.h>

enum { NEWEST_TFLITE_VERSION = 3 };

plait_status import_list(model_file *file, fb_vector indices, const ir_graph *graph, int32_t lowest,
                         ir_list *list)
{
    IMPORT_NEW(file->importer, list->at, indices.count);
    list->count = indices.count;
    for (int32_t i = 0; i < list->count; i++) {
        list->at[i] = (int32_t)fb_signed_at(indices, i);
        if (list->at[i] < lowest || list->at[i] >= graph->tensor_count)
            return BAD_MODEL(file->err, "it refers to tensor %d, but the subgraph has %d tensors",
                             list->at[i], graph->tensor_count);
    }
    return PLAIT_OK;
}

static plait_status read_tensors(model_file *file, fb_vector tables, ir_graph *graph)
{
    IMPORT_NEW(file->importer, graph->tensors, tables.count);
    graph->tensor_count = tables.count;
    for (int32_t i = 0; i < tables.count; i++)
        if (import_tensor(file, tables, i, &graph->tensors[i]) != PLAIT_OK)
            return plait_context(file->err, "tensor %d '%.200s'", i, graph->tensors[i].name);
    return PLAIT_OK;
}

static plait_status read_nodes(model_file *file, fb_vector tables, ir_graph *graph)
{
    importer *self = file->importer;
    self->node_count += (uint64_t)tables.count;
    if (self->node_count > self->limits->nodes)
        return plait_fail(file->err, PLAIT_OVER_LIMIT,
                          "the model has more operators than max_nodes, which is %" PRIu64,
                          self->limits->nodes);
    IMPORT_NEW(self, graph->nodes, tables.count);
    graph->node_count = tables.count;
    for (int32_t i = 0; i < tables.count; i++)
        if (import_operator(file, fb_table_at(tables, i), graph, &graph->nodes[i]) != PLAIT_OK)
            return plait_context(file->err, "operator %d (%.200s)", i, graph->nodes[i].op_name);
    return PLAIT_OK;
}

static plait_status read_graph(model_file *file, fb_table table, ir_graph *graph)
{
    if (file->circle && fb_unsigned(table, CIRCLE_SUBGRAPH_CHANNELS_FIRST, 1))
        return plait_fail(file->err, PLAIT_UNSUPPORTED,
                          "its data format is channels-first; export it as channels-last");
    graph->name = fb_string(table, SUBGRAPH_NAME);
    PLAIT_TRY(read_tensors(file, fb_tables(table, SUBGRAPH_TENSORS), graph));
    if (import_list(file, fb_items(table, SUBGRAPH_INPUTS, 4), graph, 0, &graph->in) != PLAIT_OK)
        return plait_context(file->err, "the list of inputs");
    if (import_list(file, fb_items(table, SUBGRAPH_OUTPUTS, 4), graph, 0, &graph->out) != PLAIT_OK)
        return plait_context(file->err, "the list of outputs");
    PLAIT_TRY(read_nodes(file, fb_tables(table, SUBGRAPH_OPERATORS), graph));
    return import_constants(file, fb_tables(table, SUBGRAPH_TENSORS), graph);
}

static plait_status read_graphs(model_file *file, fb_vector tables, ir_module *model)
{
    if (!tables.count)
        return BAD_MODEL(file->err, "the model has no subgraph");
    IMPORT_NEW(file->importer, model->graphs, tables.count);
    model->graph_count = tables.count;
    for (int32_t i = 0; i < tables.count; i++)
        if (read_graph(file, fb_table_at(tables, i), &model->graphs[i]) != PLAIT_OK)
            return i ? plait_context(file->err, "subgraph %d", i) : file->err->status;
    return PLAIT_OK;
}

static plait_status read_metadata(model_file *file, fb_vector tables, ir_module *model)
{
    IMPORT_NEW(file->importer, model->metadata, tables.count);
    model->metadata_count = tables.count;
    for (int32_t i = 0; i < tables.count; i++) {
        const fb_table table = fb_table_at(tables, i);
        ir_blob *entry = &model->metadata[i];
        entry->name = fb_string(table, METADATA_NAME);
        if (import_buffer(file, fb_unsigned(table, METADATA_BUFFER, 4), entry) != PLAIT_OK)
            return plait_context(file->err, "metadata '%.200s'", entry->name);
    }
    return PLAIT_OK;
}

static fb_table find_options(void *context, int32_t graph, int32_t node)
{
    model_file *file = context;
    const fb_table table = fb_table_at(fb_tables(fb_root(&file->bytes), MODEL_SUBGRAPHS), graph);
    return fb_child(fb_table_at(fb_tables(table, SUBGRAPH_OPERATORS), node), OPERATOR_OPTIONS2);
}

static plait_status read_model(model_file *file, ir_module *model)
{
    const fb_table root = fb_root(&file->bytes);
    const uint64_t version = fb_unsigned(root, MODEL_VERSION, 4);
    if (!file->circle && version > NEWEST_TFLITE_VERSION)
        return plait_fail(file->err, PLAIT_UNSUPPORTED,
                          "the model has schema version %" PRIu64 ", and plait reads up to %d",
                          version, NEWEST_TFLITE_VERSION);
    file->operator_codes = fb_tables(root, MODEL_OPERATOR_CODES);
    file->buffers = fb_tables(root, MODEL_BUFFERS);
    IMPORT_NEW(file->importer, file->buffer_uses, file->buffers.count);

    PLAIT_TRY(read_graphs(file, fb_tables(root, MODEL_SUBGRAPHS), model));
    PLAIT_TRY(import_signatures(file, fb_tables(root, MODEL_SIGNATURES), model));
    PLAIT_TRY(read_metadata(file, fb_tables(root, MODEL_METADATA), model));
    return decompose_module(file->importer, model, (options_finder){ find_options, file });
}

static plait_status read_file(importer *self, const ir_blob *source, bool circle, ir_module *model)
{
    model_file file = { .importer = self,
                        .err = self->err,
                        .bytes = { .data = source->data, .bytes = source->bytes },
                        .circle = circle };
    model->format = file.circle ? "circle" : "tflite";
    import_allow(self, source->bytes);
    const plait_status status = read_model(&file, model);
    model->constant_count = self->constant_count;

    /* Damage outranks any other fault, which may only be its echo. */
    if (file.bytes.damaged)
        return BAD_MODEL(self->err,
                         "the %s file is truncated or damaged: it has %zu bytes, and what it "
                         "places at byte %" PRIu64 " cannot be read",
                         model->format, source->bytes, file.bytes.damaged_at);
    return status;
}

plait_status import_tflite(importer *self, const ir_blob *source, ir_module *model)
{
    return read_file(self, source, false, model);
}

plait_status import_circle(importer *self, const ir_blob *source, ir_module *model)
{
    return read_file(self, source, true, model);
}
