/* If as IF, and Loop and Scan as WHILE. What a subgraph reads from around it becomes an argument.
 */
#include "import/onnx/reader.h"

#include "ir/tensor.h"

/* A subgraph in the making. It must not move, since its scope points into it. */
typedef struct subgraph {
    emitter graph;
    scope scope;
    int32_t index;
    wire_span message;
    ir_list out;
} subgraph;

static plait_status new_list(const scope *within, size_t room, ir_list *list)
{
    *list = (ir_list){ 0 };
    ARENA_NEW(&within->reader->scratch, list->at, room + 1, within->reader->err);
    return PLAIT_OK;
}

static void push(ir_list *list, int32_t tensor)
{
    list->at[list->count++] = tensor;
}

static plait_status begin_subgraph(scope *within, subgraph *self)
{
    *self = (subgraph){ .graph.importer = within->reader->importer };
    PLAIT_TRY(scope_open(within, &self->graph, &self->scope));
    self->scope.outer = within;
    return reserve_graph(within->reader, &self->index);
}

static plait_status open_subgraph(scope *within, const file_node *node, const char *attribute_name,
                                  subgraph *self)
{
    const onnx_attribute *attribute = node_attribute(node, attribute_name);
    PLAIT_TRY(begin_subgraph(within, self));
    if (!attribute || !attribute->graph)
        return BAD_MODEL(within->reader->err, "it has no %s", attribute_name);
    self->message = (wire_span){ node->message.file, attribute->graph, attribute->graph_bytes };
    PLAIT_TRY(import_spend(within->reader->importer, wire_count(self->message, GRAPH_NODES)));
    return read_initialisers(&self->scope, self->message);
}

static plait_status read_body(subgraph *self, ir_list parameters, size_t out_count)
{
    plait_error *err = self->scope.reader->err;
    int32_t given = 0;
    EACH_FIELD (each, self->message, GRAPH_INPUTS) {
        if (given == parameters.count)
            return BAD_MODEL(err, "its subgraph must have %d inputs", parameters.count);
        PLAIT_TRY(scope_define(&self->scope, wire_find(each.span, PORT_NAME).span,
                               parameters.at[given++]));
    }
    PLAIT_TRY(read_nodes(&self->scope, self->message, GRAPH_NODES));
    if (wire_count(self->message, GRAPH_OUTPUTS) != out_count)
        return BAD_MODEL(err, "its subgraph must have %zu outputs", out_count);
    PLAIT_TRY(new_list(&self->scope, out_count, &self->out));
    EACH_FIELD (each, self->message, GRAPH_OUTPUTS) {
        int32_t result;
        PLAIT_TRY(scope_find(&self->scope, wire_find(each.span, PORT_NAME).span, &result));
        if (result == NO_TENSOR)
            return BAD_MODEL(err, "an output of its subgraph has no name");
        push(&self->out, result);
    }
    return PLAIT_OK;
}

/* The node without its attributes, for the steps that stand for it. */
static file_node label_of(const file_node *node)
{
    return (file_node){ node->op_name, node->name };
}

plait_status read_if(scope *within, const file_node *node, ir_list out)
{
    static const char *const names[] = { "then_branch", "else_branch" };
    subgraph branches[2];
    if (node->in.count != 1)
        return BAD_MODEL(within->reader->err, "it must have one input");
    for (int i = 0; i < 2; i++) {
        PLAIT_TRY(open_subgraph(within, node, names[i], &branches[i]));
        PLAIT_TRY(read_body(&branches[i], (ir_list){ 0 }, (size_t)out.count));
    }
    const size_t room =
        1 + (size_t)branches[0].scope.capture_count + (size_t)branches[1].scope.capture_count;
    const file_node label = label_of(node);
    ir_list arguments, parameters[2];
    PLAIT_TRY(new_list(within, room, &arguments));
    PLAIT_TRY(new_list(within, room, &parameters[0]));
    PLAIT_TRY(new_list(within, room, &parameters[1]));
    int32_t condition = node->in.at[0];
    if (emit_dtype(within->graph, condition) != PLAIT_BOOL) {
        condition = emit_tensor(within->graph, &(plait_tensor){ .dtype = PLAIT_BOOL });
        (void)add_macro(within, &onnx_condition, &label, node->in, LIST(condition));
    }
    push(&arguments, condition);
    for (int i = 0; i < 2; i++) {
        for (const capture *each = branches[i].scope.captures; each; each = each->next) {
            push(&arguments, each->outer);
            push(&parameters[i], each->inner);
            push(&parameters[1 - i], add_unknown(&branches[1 - i].graph));
        }
    }
    for (int i = 0; i < 2; i++)
        PLAIT_TRY(
            finish_graph(&branches[i].scope, branches[i].index, parameters[i], branches[i].out));
    emit_node(within->graph, PLAIT_OP_IF,
              WITH(.subgraph = { branches[0].index, branches[1].index }), arguments, out);
    name_last_node(within->graph, node);
    return within->graph->status;
}

/* The first tensors that every loop carries. */
enum { COUNTER, LIMIT, GOES_ON, BOOKKEEPING };

/* For each tensor that it carries: its first value, and the body's input and output for it. */
typedef struct loop {
    scope *within;
    file_node label;
    subgraph body;
    ir_list first, before, after;
} loop;

static int32_t carry(loop *self, int32_t first)
{
    const int32_t parameter = add_unknown(&self->body.graph);
    push(&self->first, first);
    push(&self->before, parameter);
    push(&self->after, parameter);
    return parameter;
}

static plait_status begin_loop(loop *self, const file_node *node, ir_list out, int32_t limit,
                               int32_t goes_on)
{
    emitter *graph = self->within->graph;
    const size_t room = BOOKKEEPING + (size_t)node->in.count + (size_t)out.count;
    PLAIT_TRY(open_subgraph(self->within, node, "body", &self->body));
    PLAIT_TRY(new_list(self->within, room, &self->first));
    PLAIT_TRY(new_list(self->within, room, &self->before));
    PLAIT_TRY(new_list(self->within, room, &self->after));
    carry(self, emit_scalar(graph, PLAIT_I64, 0));
    carry(self, limit == NO_TENSOR ? emit_scalar(graph, PLAIT_I64, (double)INT64_MAX) : limit);
    carry(self, goes_on == NO_TENSOR ? emit_scalar(graph, PLAIT_BOOL, 1) : goes_on);
    return PLAIT_OK;
}

/* The loop copies each result over what it carries in turn, so none may be one of those itself. */
static void update(loop *self, int32_t position, int32_t result)
{
    if (result != self->before.at[position])
        self->after.at[position] =
            add_step(&self->body.scope, &onnx_identity, &self->label, LIST(result));
}

/* No rows of the type and the shape that the body declares for its output, as far as it does. */
static int32_t no_rows(loop *self, int32_t position)
{
    static const max_align_t nothing;
    plait_tensor row = { 0 };
    EACH_FIELD (each, self->body.message, GRAPH_OUTPUTS)
        if (position-- == 0 && read_port(self->within->reader, each.span, &row, NULL))
            row = (plait_tensor){ 0 };
    int32_t dims[1 + PLAIT_MAX_RANK] = { 0 };
    memcpy(dims + 1, row.dim, sizeof row.dim);
    return emit_constant(self->within->graph, row.dtype,
                         (ir_list){ MIN(1 + row.rank, PLAIT_MAX_RANK), dims }, &nothing);
}

static plait_status write_condition(loop *self, int32_t count, int32_t *index)
{
    subgraph condition;
    ir_list in;
    PLAIT_TRY(begin_subgraph(self->within, &condition));
    PLAIT_TRY(new_list(self->within, (size_t)count, &in));
    while (in.count < count)
        push(&in, add_unknown(&condition.graph));
    const int32_t holds = emit_tensor(&condition.graph, &(plait_tensor){ .dtype = PLAIT_BOOL });
    (void)add_macro(&condition.scope, &onnx_loop_test, &self->label,
                    (ir_list){ BOOKKEEPING, in.at }, LIST(holds));
    *index = condition.index;
    return finish_graph(&condition.scope, condition.index, in, LIST(holds));
}

/* Gives the last value of all that the loop carries. */
static plait_status end_loop(loop *self, ir_list *last)
{
    const size_t room = (size_t)self->first.count + (size_t)self->body.scope.capture_count;
    ir_list *const lists[] = { &self->first, &self->before, &self->after };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const ir_list own = *lists[i];
        PLAIT_TRY(new_list(self->within, room, lists[i]));
        for (int32_t j = 0; j < own.count; j++)
            push(lists[i], own.at[j]);
    }
    for (const capture *each = self->body.scope.captures; each; each = each->next) {
        push(&self->first, each->outer);
        push(&self->before, each->inner);
        push(&self->after, each->inner);
    }
    self->after.at[COUNTER] =
        add_step(&self->body.scope, &onnx_loop_count, &self->label, LIST(self->before.at[COUNTER]));
    int32_t condition;
    PLAIT_TRY(finish_graph(&self->body.scope, self->body.index, self->before, self->after));
    PLAIT_TRY(write_condition(self, self->first.count, &condition));
    emitter *graph = self->within->graph;
    PLAIT_TRY(new_list(self->within, room, last));
    while (last->count < self->first.count)
        push(last, add_unknown(graph));
    emit_node(graph, PLAIT_OP_WHILE, WITH(.subgraph = { condition, self->body.index }), self->first,
              *last);
    name_last_node(graph, &self->label);
    return graph->status;
}

plait_status read_loop(scope *within, const file_node *node, ir_list out)
{
    enum { FIRST_STATE = 2 };
    const int32_t states = node->in.count - FIRST_STATE;
    if (states < 0 || states > out.count)
        return BAD_MODEL(within->reader->err, "its inputs and outputs do not match");
    loop self = { within, label_of(node) };
    ir_list parameters, last;
    PLAIT_TRY(begin_loop(&self, node, out, node->in.at[0], node->in.at[1]));
    PLAIT_TRY(new_list(within, (size_t)node->in.count, &parameters));
    push(&parameters, self.before.at[COUNTER]);
    push(&parameters, self.before.at[GOES_ON]);
    for (int32_t i = 0; i < states; i++)
        push(&parameters, carry(&self, node->in.at[FIRST_STATE + i]));
    PLAIT_TRY(read_body(&self.body, parameters, 1 + (size_t)out.count));
    if (node->in.at[1] != NO_TENSOR)
        update(&self, GOES_ON, self.body.out.at[0]);
    for (int32_t i = 0; i < out.count; i++) {
        int32_t result = self.body.out.at[1 + i];
        if (i >= states) {
            const int32_t rows = carry(&self, no_rows(&self, 1 + i));
            result = add_step(&self.body.scope, &onnx_loop_append, &self.label, LIST(rows, result));
        }
        update(&self, BOOKKEEPING + i, result);
    }
    PLAIT_TRY(end_loop(&self, &last));
    memcpy(out.at, last.at + BOOKKEEPING, (size_t)out.count * sizeof *out.at);
    return PLAIT_OK;
}

/* A step that is told the axis and the direction of one of a Scan's inputs or outputs. */
static int32_t add_turn(scope *within, const onnx_op *op, const file_node *scan,
                        const char *const lists[2], int32_t position, int32_t tensor)
{
    static const char *const names[] = { "axis", "reverse" };
    file_node step = label_of(scan);
    step.attributes = emit_alloc(within->graph, COUNT_OF(names), sizeof *step.attributes);
    for (size_t i = 0; step.attributes && i < COUNT_OF(names); i++) {
        const onnx_attribute *list = node_attribute(scan, lists[i]);
        const int64_t given = list && position < list->integer_count ? list->integers[position] : 0;
        step.attributes[step.attribute_count++] = (onnx_attribute){ names[i], .integer = given };
    }
    return add_step(within, op, &step, LIST(tensor));
}

plait_status read_scan(scope *within, const file_node *node, ir_list out)
{
    enum { FIRST_OPSET_WITHOUT_BATCH = 9 };
    static const char *const of_inputs[] = { "scan_input_axes", "scan_input_directions" };
    static const char *const of_outputs[] = { "scan_output_axes", "scan_output_directions" };
    const onnx_attribute *scanned = node_attribute(node, "num_scan_inputs");
    if (within->opset < FIRST_OPSET_WITHOUT_BATCH)
        return plait_fail(within->reader->err, PLAIT_UNSUPPORTED, "it is implemented from opset 9");
    if (!scanned || scanned->integer < 1 || scanned->integer > node->in.count ||
        node->in.count - scanned->integer > out.count)
        return BAD_MODEL(within->reader->err, "its inputs and outputs do not match");
    const int32_t states = node->in.count - (int32_t)scanned->integer;
    loop self = { within, label_of(node) };
    scope *body = &self.body.scope;
    ir_list in, parameters, last;
    PLAIT_TRY(new_list(within, (size_t)node->in.count, &in));
    PLAIT_TRY(new_list(within, (size_t)node->in.count, &parameters));
    for (int32_t i = 0; i < node->in.count; i++)
        push(&in, i < states ? node->in.at[i]
                             : add_turn(within, &onnx_scan_input, node, of_inputs, i - states,
                                        node->in.at[i]));
    const int32_t length = add_step(within, &onnx_scan_length, &self.label, LIST(in.at[states]));
    PLAIT_TRY(begin_loop(&self, node, out, length, NO_TENSOR));
    const int32_t counter = self.before.at[COUNTER];
    for (int32_t i = 0; i < in.count; i++) {
        const int32_t whole = carry(&self, in.at[i]);
        push(&parameters, i < states
                              ? whole
                              : add_step(body, &onnx_scan_take, &self.label, LIST(whole, counter)));
    }
    PLAIT_TRY(read_body(&self.body, parameters, (size_t)out.count));
    for (int32_t i = 0; i < states; i++)
        update(&self, BOOKKEEPING + i, self.body.out.at[i]);
    for (int32_t i = states; i < out.count; i++) {
        const int32_t rows = carry(&self, no_rows(&self, i));
        self.after.at[self.after.count - 1] = add_step(
            body, &onnx_scan_put, &self.label,
            LIST(rows, self.body.out.at[i], counter, self.before.at[BOOKKEEPING + states]));
    }
    PLAIT_TRY(end_loop(&self, &last));
    for (int32_t i = 0; i < out.count; i++)
        out.at[i] = i < states ? last.at[BOOKKEEPING + i]
                               : add_turn(within, &onnx_scan_output, node, of_outputs, i - states,
                                          last.at[BOOKKEEPING + in.count + i - states]);
    return within->graph->status;
}
