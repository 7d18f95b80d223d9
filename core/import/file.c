/* Copying out of the mappings of a model's files all but the large constants. */
#include "import/sources.h"

/* A larger constant is likely to be packed, and then need never be copied. */
enum { MAX_COPIED_CONSTANT_BYTES = 4 << 10 };

/* The pass goes on after a failure, which this remembers. */
typedef struct detacher {
    importer *importer;
    bool failed;
} detacher;

/* A copy of bytes that lie in a mapping. Others stay where they are. */
static const void *detached(detacher *self, const void *data, size_t bytes)
{
    if (self->failed || !held_files_find(self->importer->held, data))
        return data;
    void *copy = import_alloc(self->importer, bytes, 1);
    self->failed = !copy;
    return copy ? memcpy(copy, data, bytes) : data;
}

static void detach_text(detacher *self, const char **text)
{
    if (*text && !self->failed)
        *text = detached(self, *text, strlen(*text) + 1);
}

static void detach_quant(detacher *self, plait_quant *quant)
{
    quant->scale = detached(self, quant->scale, quant->count * sizeof *quant->scale);
    quant->zero_point = detached(self, quant->zero_point, quant->count * sizeof *quant->zero_point);
}

static void detach_tensor(detacher *self, plait_tensor *tensor)
{
    detach_text(self, &tensor->name);
    detach_quant(self, &tensor->quant);
    plait_constant *constant = (plait_constant *)tensor->constant;
    if (!constant)
        return;
    detach_quant(self, &constant->quant);
    /* A variable's first value is read again at each reset. */
    if (constant->bytes <= MAX_COPIED_CONSTANT_BYTES || tensor->variable)
        constant->data = detached(self, constant->data, constant->bytes);
    importer *from = self->importer;
    if (held_files_sample(from->held, constant->data, constant->bytes, from->pool, from->err))
        self->failed = true;
    if (constant->dtype != PLAIT_STRING)
        return;
    plait_string *strings = (plait_string *)constant->data;
    for (size_t i = 0; i < constant->bytes / sizeof *strings; i++)
        strings[i].text = detached(self, strings[i].text, strings[i].length);
}

static void detach_node(detacher *self, ir_node *node)
{
    plait_attrs *attrs = &node->attrs;
    detach_text(self, &node->op_name);
    detach_text(self, &attrs->container);
    detach_text(self, &attrs->name);
    attrs->options = detached(self, attrs->options, attrs->options_bytes);
    attrs->boundaries =
        detached(self, attrs->boundaries, attrs->boundary_count * sizeof *attrs->boundaries);
}

static void detach_graph(detacher *self, ir_graph *graph)
{
    detach_text(self, &graph->name);
    for (int32_t i = 0; i < graph->tensor_count; i++)
        detach_tensor(self, &graph->tensors[i]);
    for (int32_t i = 0; i < graph->node_count; i++)
        detach_node(self, &graph->nodes[i]);
}

static void detach_signature(detacher *self, ir_signature *signature, const ir_graph *graph)
{
    detach_text(self, &signature->key);
    for (int32_t i = 0; signature->in_names && i < graph->in.count; i++)
        detach_text(self, &signature->in_names[i]);
    for (int32_t i = 0; signature->out_names && i < graph->out.count; i++)
        detach_text(self, &signature->out_names[i]);
}

static void detach_blob(detacher *self, ir_blob *blob)
{
    detach_text(self, &blob->name);
    blob->data = detached(self, blob->data, blob->bytes);
}

plait_status import_detach(importer *from, ir_module *module)
{
    detacher self = { .importer = from };
    for (int32_t i = 0; i < module->graph_count; i++)
        detach_graph(&self, &module->graphs[i]);
    for (int32_t i = 0; i < module->signature_count; i++) {
        ir_signature *signature = &module->signatures[i];
        detach_signature(&self, signature, &module->graphs[signature->graph]);
    }
    for (int32_t i = 0; i < module->metadata_count; i++)
        detach_blob(&self, &module->metadata[i]);
    detach_blob(&self, &module->package_settings);
    return self.failed ? from->err->status : PLAIT_OK;
}
