/* Operators that carry state from step to step. Integer LSTMs are missing, because graph.h has no
 * way to give a node the scales of its intermediates. */
#include "kit/generators/layers.h"

enum { GATES = 4, INPUT_GATE = 0, CELL_GATE = 2 };

/* The operands of one node, gathered in order. */
typedef struct cell {
    kit_graph *graph;
    plait_attrs attrs;
    int32_t batch, width, units, outputs;
    int32_t count;
    kit_tensor *in[KIT_MAX_OPERANDS];
} cell;

static void push(cell *self, kit_tensor *operand)
{
    self->in[self->count++] = operand;
}

/* Recurrent operators take one scale for each matrix. */
static kit_tensor *matrix(const cell *self, int32_t rows, int32_t columns)
{
    kit_tensor *weights = kit_weights(self->graph, KIT_SHAPE(rows, columns), 0);
    weights->info.quant.count = MIN(weights->info.quant.count, 1);
    return kit_make_constant(self->graph, weights);
}

static kit_tensor *vector(const cell *self, int32_t length)
{
    return kit_constant(self->graph, KIT_SHAPE(length), -0.5, 0.5);
}

static kit_tensor *state(const cell *self, int32_t length)
{
    return kit_new_tensor(self->graph, KIT_VARIABLE, PLAIT_F32, KIT_SHAPE(self->batch, length));
}

static cell begin(kit_graph *graph, bool sequence)
{
    cell self = { .graph = graph, .attrs.activation = PLAIT_ACT_TANH };
    self.batch = kit_length(graph, 3, 4);
    self.width = kit_length(graph, 20, 70);
    self.outputs = self.units = kit_length(graph, 35, 130);
    self.attrs.time_major = sequence && kit_one_in(graph, 2);
    self.attrs.asymmetric_inputs = graph->which.type == KIT_DYNAMIC && kit_one_in(graph, 2);
    const int32_t steps = kit_between(graph, 1, 5);
    const kit_shape series = self.attrs.time_major ? KIT_SHAPE(steps, self.batch, self.width)
                                                   : KIT_SHAPE(self.batch, steps, self.width);
    push(&self, kit_input(graph, sequence ? series : KIT_SHAPE(self.batch, self.width)));
    return self;
}

/* Leaves out operands, to a total of `in_count`. */
static void finish(cell *self, int32_t in_count, int32_t passes)
{
    kit_graph *graph = self->graph;
    self->attrs.merge_outputs = passes == 2 && kit_one_in(graph, 2);
    const int32_t out_count = self->attrs.merge_outputs ? 1 : passes;
    kit_tensor *out[2] = { 0 };
    for (int32_t i = 0; i < out_count; i++)
        out[i] = kit_result(graph, PLAIT_F32);
    kit_add_node(graph, graph->op, &self->attrs, self->in, in_count, out, out_count);
}

static void rnn(kit_graph *graph)
{
    const int32_t passes = graph->op == PLAIT_OP_BIDIRECTIONAL_SEQUENCE_RNN ? 2 : 1;
    cell self = begin(graph, graph->op != PLAIT_OP_RNN);
    if (kit_one_in(graph, 2))
        self.attrs.activation = kit_any_clamp(graph);
    for (int32_t pass = 0; pass < passes; pass++) {
        push(&self, matrix(&self, self.units, self.width));
        push(&self, matrix(&self, self.units, self.units));
        push(&self, vector(&self, self.units));
        push(&self, state(&self, self.units));
    }
    finish(&self, passes == 2 ? 12 : 5, passes);
}

static void push_lstm_pass(cell *self, bool coupled, bool peepholes, bool projects)
{
    for (int32_t gate = 0; gate < 2 * GATES; gate++) {
        const int32_t columns = gate < GATES ? self->width : self->outputs;
        push(self,
             coupled && gate % GATES == INPUT_GATE ? NULL : matrix(self, self->units, columns));
    }
    for (int32_t gate = 0; gate < GATES; gate++)
        if (gate != CELL_GATE)
            push(self,
                 !peepholes || (coupled && gate == INPUT_GATE) ? NULL : vector(self, self->units));
    for (int32_t gate = 0; gate < GATES; gate++)
        push(self, coupled && gate == INPUT_GATE ? NULL : vector(self, self->units));
    push(self, projects ? matrix(self, self->outputs, self->units) : NULL);
    push(self, projects ? vector(self, self->outputs) : NULL);
}

static void lstm(kit_graph *graph)
{
    const int32_t passes = graph->op == PLAIT_OP_BIDIRECTIONAL_SEQUENCE_LSTM ? 2 : 1;
    cell self = begin(graph, graph->op != PLAIT_OP_LSTM);
    const bool plain = graph->which.type == KIT_DYNAMIC, coupled = kit_one_in(graph, 4);
    const bool peepholes = !plain && kit_one_in(graph, 4),
               projects = !plain && kit_one_in(graph, 4);
    self.attrs.cell_clip = kit_one_in(graph, 3) ? 0.8F : 0;
    self.attrs.projection_clip = projects && kit_one_in(graph, 2) ? 0.5F : 0;
    self.outputs = projects ? kit_length(graph, 20, 60) : self.units;
    for (int32_t pass = 0; pass < passes; pass++)
        push_lstm_pass(&self, coupled, peepholes, projects);
    for (int32_t pass = 0; pass < passes; pass++) {
        push(&self, state(&self, self.outputs));
        push(&self, state(&self, self.units));
    }
    if (passes == 1 && !plain && self.units > 3 && kit_one_in(graph, 3))
        for (int32_t gate = 0; gate < GATES; gate++)
            push(&self, coupled && gate == INPUT_GATE ? NULL : vector(&self, self.units));
    finish(&self, passes == 2 ? 48 : 24, passes);
}

static void gru(kit_graph *graph)
{
    cell self = begin(graph, true);
    self.attrs.return_sequences = kit_one_in(graph, 2);
    for (int32_t i = 0; i < 2; i++) {
        push(&self, matrix(&self, 3 * self.units, i ? self.units : self.width));
        push(&self, vector(&self, 3 * self.units));
    }
    push(&self, kit_input(graph, KIT_SHAPE(self.batch, self.units)));
    finish(&self, self.count, 1);
}

static void svdf(kit_graph *graph)
{
    cell self = begin(graph, false);
    self.attrs.activation = kit_any_clamp(graph);
    self.attrs.svdf_rank = kit_between(graph, 1, 2);
    const int32_t filters = self.units * self.attrs.svdf_rank, memory = kit_between(graph, 1, 9);
    push(&self, matrix(&self, filters, self.width));
    push(&self, matrix(&self, filters, memory));
    push(&self, vector(&self, self.units));
    push(&self, state(&self, filters * memory));
    finish(&self, self.count, 1);
}

/* One token against a cache of keys and values. */
static void cached_attention(kit_graph *graph)
{
    const int32_t heads = kit_length(graph, 3, 4), size = 2 * kit_length(graph, 8, 16);
    const int32_t capacity = kit_length(graph, 9, 60), width = heads * size;
    cell self = { .graph = graph };
    push(&self, kit_input(graph, KIT_SHAPE(1, 1, width)));
    for (int32_t i = 0; i < 4; i++)
        push(&self, matrix(&self, width, width));
    push(&self, kit_input(graph, KIT_SHAPE(1, 1, size)));
    push(&self, kit_input(graph, KIT_SHAPE(1, 1, size)));
    push(&self, kit_input(graph, KIT_SHAPE(1, 1, 1, capacity)));
    for (int32_t i = 0; i < 2; i++)
        push(&self,
             kit_new_tensor(graph, KIT_VARIABLE, PLAIT_F32, KIT_SHAPE(1, capacity, heads, size)));
    push(&self, kit_indices(graph, PLAIT_I64, KIT_SHAPE(1), capacity));
    finish(&self, self.count, 1);
}

static const kit_generator generators[] = {
    KIT_OPERATOR(RNN, rnn, IN_F32 | IN_DYNAMIC, 0),
    KIT_OPERATOR(UNIDIRECTIONAL_SEQUENCE_RNN, rnn, IN_F32 | IN_DYNAMIC, 0),
    KIT_OPERATOR(BIDIRECTIONAL_SEQUENCE_RNN, rnn, IN_F32 | IN_DYNAMIC, 0),
    KIT_OPERATOR(LSTM, lstm, IN_F32 | IN_DYNAMIC, 0),
    KIT_OPERATOR(UNIDIRECTIONAL_SEQUENCE_LSTM, lstm, IN_F32 | IN_DYNAMIC, 0),
    KIT_OPERATOR(BIDIRECTIONAL_SEQUENCE_LSTM, lstm, IN_F32 | IN_DYNAMIC, 0),
    KIT_OPERATOR(GRU, gru, IN_F32, 0),
    KIT_OPERATOR(SVDF, svdf, IN_F32 | IN_DYNAMIC, 0),
    KIT_OPERATOR(ATTENTION, cached_attention, IN_F32, 0),
};
const kit_family kit_recurrent = { generators, COUNT_OF(generators) };
