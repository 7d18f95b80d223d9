/* Joining a package's models into one graph, so that placement and fusion see across them. The
 * main subgraphs' tensors and nodes are laid end to end; the other subgraphs follow in order. */
#include "import/manifest.h"

#include <plait/graph.h>

enum { UNFED = -1 };

typedef struct part {
    ir_module *model;
    const ir_graph *main;
    int32_t first_tensor, first_graph; /* Where its tensor 0 and its subgraph 1 go. */
    int32_t *source;                   /* For each input, the joined tensor that feeds it. */
    bool *connected;                   /* For each output, whether a connection starts there. */
} part;

typedef struct splice {
    importer *importer;
    const manifest *package;
    part *parts;
    ir_graph *joined;
    int32_t *alias; /* For each joined tensor, the one that stands for it. */
} splice;

static plait_status place_part(importer *self, ir_module *model, part *placed)
{
    placed->model = model;
    placed->main = &model->graphs[0];
    IMPORT_NEW(self, placed->source, placed->main->in.count);
    IMPORT_NEW(self, placed->connected, placed->main->out.count);
    for (int32_t i = 0; i < placed->main->in.count; i++)
        placed->source[i] = UNFED;
    return PLAIT_OK;
}

static plait_status allocate(splice *self, ir_module *models, ir_module *module)
{
    int64_t tensors = 0, graphs = 1, nodes = 0, inputs = 0, outputs = 0;
    IMPORT_NEW(self->importer, self->parts, self->package->model_count);
    for (int32_t i = 0; i < self->package->model_count; i++) {
        self->parts[i] = (part){ .first_tensor = (int32_t)tensors, .first_graph = (int32_t)graphs };
        PLAIT_TRY(place_part(self->importer, &models[i], &self->parts[i]));
        tensors += models[i].graphs[0].tensor_count;
        nodes += models[i].graphs[0].node_count;
        inputs += models[i].graphs[0].in.count;
        outputs += models[i].graphs[0].out.count;
        graphs += models[i].graph_count - 1;
    }
    if (tensors + graphs + nodes + inputs + outputs > INT32_MAX / 2)
        return plait_fail(self->importer->err, PLAIT_OVER_LIMIT,
                          "the models are too large to join");
    IMPORT_NEW(self->importer, module->graphs, graphs);
    module->graph_count = (int32_t)graphs;
    ir_graph *joined = self->joined = &module->graphs[0];
    *joined = (ir_graph){ .name = models[0].graphs[0].name, .tensor_count = (int32_t)tensors };
    IMPORT_NEW(self->importer, joined->tensors, tensors);
    IMPORT_NEW(self->importer, joined->nodes, nodes + inputs); /* An input may need a conversion. */
    IMPORT_NEW(self->importer, joined->in.at, inputs);
    IMPORT_NEW(self->importer, joined->out.at, outputs + self->package->outputs.count);
    IMPORT_NEW(self->importer, self->alias, tensors);
    return PLAIT_OK;
}

static plait_status find_port(const splice *self, manifest_port port, bool input, int32_t *tensor)
{
    const part *owner = &self->parts[port.model];
    const ir_list list = input ? owner->main->in : owner->main->out;
    const char *kind = input ? "input" : "output";
    if (port.position >= list.count)
        return BAD_MODEL(self->importer->err, "it refers to %s %d of model %d, which has %d", kind,
                         port.position, port.model, list.count);
    *tensor = owner->first_tensor + list.at[port.position];
    return PLAIT_OK;
}

/* A `source` of UNFED makes the port an input of the package. */
static plait_status feed(splice *self, manifest_port port, int32_t source)
{
    int32_t tensor = 0;
    PLAIT_TRY(find_port(self, port, true, &tensor));
    int32_t *slot = &self->parts[port.model].source[port.position];
    if (*slot != UNFED)
        return BAD_MODEL(self->importer->err, "input %d of model %d has two sources", port.position,
                         port.model);
    *slot = source == UNFED ? tensor : source;
    if (source == UNFED)
        self->joined->in.at[self->joined->in.count++] = tensor;
    return PLAIT_OK;
}

static plait_status connect_all(splice *self)
{
    for (int32_t i = 0; i < self->package->connection_count; i++) {
        const manifest_connection *connection = &self->package->connections[i];
        int32_t source = 0;
        PLAIT_TRY(find_port(self, connection->from, false, &source));
        self->parts[connection->from.model].connected[connection->from.position] = true;
        for (int32_t j = 0; j < connection->to.count; j++)
            PLAIT_TRY(feed(self, connection->to.at[j], source));
    }
    return PLAIT_OK;
}

/* If the manifest lists none, they are those that no connection feeds. */
static plait_status list_inputs(splice *self)
{
    const manifest_ports listed = self->package->inputs;
    for (int32_t i = 0; i < listed.count; i++)
        PLAIT_TRY(feed(self, listed.at[i], UNFED));
    for (manifest_port port = { 0 }; port.model < self->package->model_count; port.model++) {
        const part *owner = &self->parts[port.model];
        for (port.position = 0; port.position < owner->main->in.count; port.position++) {
            if (owner->source[port.position] != UNFED)
                continue;
            if (listed.count)
                return BAD_MODEL(self->importer->err,
                                 "input %d of model %d is in neither 'pkg-inputs' nor "
                                 "'model-connect'",
                                 port.position, port.model);
            PLAIT_TRY(feed(self, port, UNFED));
        }
    }
    return PLAIT_OK;
}

static plait_status add_output(splice *self, manifest_port port)
{
    int32_t tensor = 0;
    PLAIT_TRY(find_port(self, port, false, &tensor));
    self->joined->out.at[self->joined->out.count++] = self->alias[tensor];
    return PLAIT_OK;
}

/* If the manifest lists none, they are those that no connection reads. */
static plait_status list_outputs(splice *self)
{
    const manifest_ports listed = self->package->outputs;
    for (int32_t i = 0; i < listed.count; i++)
        PLAIT_TRY(add_output(self, listed.at[i]));
    if (listed.count)
        return PLAIT_OK;
    for (manifest_port port = { 0 }; port.model < self->package->model_count; port.model++) {
        const part *owner = &self->parts[port.model];
        for (port.position = 0; port.position < owner->main->out.count; port.position++)
            if (!owner->connected[port.position])
                PLAIT_TRY(add_output(self, port));
    }
    return PLAIT_OK;
}

static plait_status add_conversion(splice *self, plait_op op, int32_t from, int32_t to)
{
    int32_t *operands;
    IMPORT_NEW(self->importer, operands, 2);
    operands[0] = from;
    operands[1] = to;
    self->joined->nodes[self->joined->node_count++] =
        (ir_node){ .op = op,
                   .op_name = plait_op_name(op),
                   .attrs = { .size = sizeof(plait_attrs) },
                   .in = { 1, &operands[0] },
                   .out = { 1, &operands[1] } };
    return PLAIT_OK;
}

static plait_status join(splice *self, int32_t from, int32_t to)
{
    const plait_tensor *given = &self->joined->tensors[from], *wanted = &self->joined->tensors[to];
    if (!given->open_dims && !wanted->open_dims &&
        (given->rank != wanted->rank || memcmp(given->dim, wanted->dim, sizeof given->dim) != 0))
        return BAD_MODEL(self->importer->err, "their shapes differ");
    if (given->dtype == wanted->dtype && import_same_quant(&given->quant, &wanted->quant)) {
        self->alias[to] = from;
        return PLAIT_OK;
    }
    if (wanted->quant.count && (given->quant.count || given->dtype == PLAIT_F32))
        return add_conversion(self, PLAIT_OP_QUANTIZE, from, to);
    if (given->quant.count && wanted->dtype == PLAIT_F32)
        return add_conversion(self, PLAIT_OP_DEQUANTIZE, from, to);
    return BAD_MODEL(self->importer->err, "no scale converts %s to %s",
                     plait_dtype_name(given->dtype), plait_dtype_name(wanted->dtype));
}

static void move_list(const splice *self, const part *owner, ir_list list)
{
    for (int32_t i = 0; i < list.count; i++)
        if (list.at[i] >= 0)
            list.at[i] = self->alias[owner->first_tensor + list.at[i]];
}

static plait_status append_main(splice *self, const part *owner)
{
    ir_graph *joined = self->joined;
    for (int32_t i = 0, at = owner->first_tensor; i < owner->main->tensor_count; i++, at++) {
        joined->tensors[at] = owner->main->tensors[i];
        joined->tensors[at].index = self->alias[at] = at;
    }
    for (int32_t i = 0; i < owner->main->in.count; i++) {
        const int32_t from = self->alias[owner->source[i]];
        const int32_t to = owner->first_tensor + owner->main->in.at[i];
        if (from != to && join(self, from, to) != PLAIT_OK)
            return plait_context(self->importer->err, "connecting '%.200s' to '%.200s'",
                                 joined->tensors[from].name, joined->tensors[to].name);
    }
    for (int32_t i = 0; i < owner->main->node_count; i++) {
        ir_node *node = &joined->nodes[joined->node_count++];
        *node = owner->main->nodes[i];
        move_list(self, owner, node->in);
        move_list(self, owner, node->out);
        move_list(self, owner, node->intermediate);
    }
    return PLAIT_OK;
}

/* Renumbers the subgraphs that a node calls, and keeps each model's variables and tables apart. */
static plait_status rename_globals(const splice *self, int32_t model, ir_node *node)
{
    const part *owner = &self->parts[model];
    plait_attrs *attrs = &node->attrs;
    for (int32_t *called = attrs->subgraph; called < attrs->subgraph + 2; called++)
        if (*called > 0)
            *called = *called < owner->model->graph_count ? owner->first_graph + *called - 1 : -1;
    attrs->table_id = (int32_t)((uint32_t)attrs->table_id * (uint32_t)self->package->model_count +
                                (node->op == PLAIT_OP_HASHTABLE ? (uint32_t)model : 0));
    if (node->op != PLAIT_OP_VAR_HANDLE)
        return PLAIT_OK;
    PLAIT_TRY(import_spend(self->importer, strlen(attrs->container)));
    attrs->container = arena_format(self->importer->pool, "%d/%s", model, attrs->container);
    return attrs->container ? PLAIT_OK : out_of_memory(self->importer->err);
}

static plait_status append_model(splice *self, int32_t model, ir_module *module)
{
    const part *owner = &self->parts[model];
    for (int32_t i = 0; i < owner->model->graph_count; i++) {
        const ir_graph *graph = &owner->model->graphs[i];
        for (int32_t j = 0; j < graph->node_count; j++)
            PLAIT_TRY(rename_globals(self, model, &graph->nodes[j]));
        if (i > 0)
            module->graphs[owner->first_graph + i - 1] = *graph;
    }
    return append_main(self, owner);
}

plait_status manifest_splice(importer *self, const manifest *package, ir_module *models,
                             ir_module *module)
{
    splice state = { .importer = self, .package = package };
    PLAIT_TRY(allocate(&state, models, module));
    PLAIT_TRY(connect_all(&state));
    PLAIT_TRY(list_inputs(&state));
    for (int32_t i = 0; i < package->model_count; i++)
        PLAIT_TRY(append_model(&state, i, module));
    module->metadata = models[0].metadata;
    module->metadata_count = models[0].metadata_count;
    module->constant_count = self->constant_count;
    return list_outputs(&state);
}
