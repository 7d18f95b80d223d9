/* Exporters write a layer's bias and its quantisation as further nodes. Here the layer learns of
 * them, so that it becomes one of plait's. A node whose work it takes over stays, as an identity.
 */
#include "import/onnx/reader.h"

typedef struct flow {
    ir_node *writer, *reader;
    int32_t reads;
    bool settled; /* It follows from constants alone. */
} flow;

typedef struct fuser {
    importer *importer;
    ir_graph *graph;
    flow *flows; /* By tensor. */
} fuser;

static onnx_node *own(const ir_node *node)
{
    return node ? (onnx_node *)node->macro : NULL;
}

static bool is(const ir_node *node, const char *op_name, int32_t least_inputs)
{
    return own(node) && node->in.count >= least_inputs && node->out.count &&
           strcmp(own(node)->op->name, op_name) == 0;
}

static int32_t operand(const ir_node *node, int32_t i)
{
    return i < node->in.count ? node->in.at[i] : NO_TENSOR;
}

static ir_node *writer_of(const fuser *self, int32_t tensor)
{
    return tensor == NO_TENSOR ? NULL : self->flows[tensor].writer;
}

/* The only node that reads this one's result, past those that have been taken over. */
static ir_node *next_node(const fuser *self, const ir_node *node)
{
    const flow *result = &self->flows[node->out.at[0]];
    while (result->reads == 1 && is(result->reader, "Identity", 1))
        result = &self->flows[result->reader->out.at[0]];
    return result->reads == 1 ? result->reader : NULL;
}

/* Which input of `node`, a function of two, does not come from `from`. */
static int other_side(const fuser *self, const ir_node *node, const ir_node *from)
{
    const ir_node *first = writer_of(self, node->in.at[0]);
    while (is(first, "Identity", 1))
        first = writer_of(self, first->in.at[0]);
    return first == from;
}

/* Its input is then no longer the file's tensor of that name, so it gets another. */
static plait_status take_over(const fuser *self, ir_node *node, int kept_input)
{
    node->in = (ir_list){ 1, node->in.at + kept_input };
    own(node)->op = &onnx_identity;
    own(node)->in_count = 1;
    const char **name = &self->graph->tensors[node->in.at[0]].name;
    *name = arena_format(self->importer->pool, "%s, after its %s", *name, node->op_name);
    return *name ? PLAIT_OK : out_of_memory(self->importer->err);
}

static bool is_known_before(const fuser *self, int32_t tensor, const ir_node *node)
{
    const ir_node *writer = writer_of(self, tensor);
    return tensor != NO_TENSOR && self->flows[tensor].settled && (!writer || writer < node);
}

static plait_status set_inputs(const fuser *self, ir_node *node, ir_list in, size_t spare)
{
    int32_t *copy;
    IMPORT_NEW(self->importer, copy, (size_t)in.count + spare);
    memcpy(copy, in.at, (size_t)in.count * sizeof *copy);
    node->in = (ir_list){ in.count, copy };
    return PLAIT_OK;
}

/* DynamicQuantizeLinear, an integer product, a Cast, and a Mul by the product of both scales. */
static plait_status fuse_dynamic_range(const fuser *self, ir_node *product, const onnx_op *fused)
{
    enum { STORED, SCALE, ZERO_POINT };
    const ir_node *source = writer_of(self, product->in.at[0]);
    ir_node *cast = next_node(self, product),
            *scaling = is(cast, "Cast", 1) ? next_node(self, cast) : NULL;
    if (!is(source, "DynamicQuantizeLinear", 1) || source->out.count <= ZERO_POINT ||
        product->in.at[0] != source->out.at[STORED] ||
        product->in.at[2] != source->out.at[ZERO_POINT] || !is(scaling, "Mul", 2))
        return PLAIT_OK;
    const int side = other_side(self, scaling, cast);
    const ir_node *scales = writer_of(self, scaling->in.at[side]);
    if (!is(scales, "Mul", 2))
        return PLAIT_OK;
    const int weights_side = scales->in.at[0] == source->out.at[SCALE];
    const int32_t weight_scale = scales->in.at[weights_side];
    if (scales->in.at[1 - weights_side] != source->out.at[SCALE] || weight_scale == NO_TENSOR)
        return PLAIT_OK;
    const plait_tensor *declared = &self->graph->tensors[weight_scale];
    const int32_t most_axes = is(product, "MatMulInteger", 1);
    if (!declared->constant || (declared->rank > most_axes && plait_element_count(declared) != 1))
        return PLAIT_OK;
    PLAIT_TRY(set_inputs(
        self, product, LIST(source->in.at[0], product->in.at[1], weight_scale, operand(product, 3)),
        0));
    own(product)->op = fused;
    own(product)->in_count = product->in.count;
    PLAIT_TRY(take_over(self, cast, 0));
    return take_over(self, scaling, 1 - side);
}

static plait_status fuse_addend(const fuser *self, ir_node *layer)
{
    ir_node *sum = next_node(self, layer);
    if (!is(sum, "Add", 2))
        return PLAIT_OK;
    const int side = other_side(self, sum, layer);
    if (!is_known_before(self, sum->in.at[side], layer))
        return PLAIT_OK;
    PLAIT_TRY(set_inputs(self, layer, layer->in, 1));
    layer->in.at[layer->in.count++] = sum->in.at[side];
    own(layer)->has_addend = true;
    return take_over(self, sum, 1 - side);
}

static const plait_tensor *single_constant(const fuser *self, int32_t tensor)
{
    const plait_tensor *declared = tensor == NO_TENSOR ? NULL : &self->graph->tensors[tensor];
    return declared && declared->constant && plait_element_count(declared) == 1 ? declared : NULL;
}

/* Rounding before a clamp gives what rounding after it does, so one may lie between. */
static void note_quantisation(const fuser *self, const ir_node *layer)
{
    const ir_node *next = next_node(self, layer);
    if (is(next, "Relu", 1) || is(next, "Clip", 1))
        next = next_node(self, next);
    if (!is(next, "QuantizeLinear", 3))
        return;
    const plait_tensor *scale = single_constant(self, next->in.at[1]);
    const plait_tensor *zero = single_constant(self, next->in.at[2]);
    if (scale && zero)
        own(layer)->result_grid = onnx_grid_of(scale, zero, zero->dtype);
}

static void trace_flows(const fuser *self)
{
    const ir_graph *graph = self->graph;
    for (int32_t i = 0; i < graph->tensor_count; i++)
        self->flows[i].settled = graph->tensors[i].constant != NULL;
    for (ir_node *node = graph->nodes; node && node < graph->nodes + graph->node_count; node++) {
        bool settled = node->macro && !node->macro->random && node->in.count;
        for (int32_t i = 0; i < node->in.count; i++) {
            if (node->in.at[i] == NO_TENSOR)
                continue;
            flow *input = &self->flows[node->in.at[i]];
            input->reader = node;
            input->reads++;
            settled &= input->settled;
        }
        for (int32_t i = 0; i < node->out.count; i++)
            self->flows[node->out.at[i]] = (flow){ .writer = node, .settled = settled };
    }
    for (int32_t i = 0; i < graph->out.count; i++)
        self->flows[graph->out.at[i]].reads++;
}

plait_status fuse_layers(onnx_reader *reader, ir_graph *graph)
{
    fuser self = { reader->importer, graph };
    ARENA_NEW(&reader->scratch, self.flows, (size_t)graph->tensor_count, reader->err);
    trace_flows(&self);
    for (int32_t i = 0; i < graph->node_count; i++) {
        ir_node *node = &graph->nodes[i];
        if (!own(node) || node->out.count != 1 || own(node)->unnamed_outputs)
            continue;
        if (is(node, "MatMulInteger", 3))
            PLAIT_TRY(fuse_dynamic_range(&self, node, onnx_find_op("DynamicQuantizeMatMul", true)));
        if (is(node, "ConvInteger", 3))
            PLAIT_TRY(fuse_dynamic_range(&self, node, &onnx_dynamic_conv));
        if (own(node)->op->traits & ONNX_TAKES_ADDEND)
            PLAIT_TRY(fuse_addend(&self, node));
        if (own(node)->op->traits & ONNX_QUANTISES)
            note_quantisation(&self, node);
    }
    return PLAIT_OK;
}
