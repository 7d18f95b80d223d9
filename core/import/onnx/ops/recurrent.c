/* RNN, GRU and LSTM: one product for the inputs of all steps, and then each step written out. */
#include "import/onnx/ops/layer.h"

#include <strings.h>

enum { X, WEIGHTS, RECURRENT_WEIGHTS, BIAS, LENGTHS, FIRST_HIDDEN, FIRST_CELL, PEEPHOLES };
enum { RNN_GATES = 1, GRU_GATES = 3, LSTM_GATES = 4, MAX_ACTIVATIONS = 3 };

typedef struct activation {
    const char *formula; /* Of x, alpha and beta. */
    float alpha, beta;
} activation;

/* One direction of a layer. Its weights have a row for each gate of each cell. */
typedef struct cell {
    int32_t gates;
    int64_t size;
    activation activations[MAX_ACTIVATIONS];
    value weights, recurrent, bias, peepholes;
    value last_bias;       /* A GRU's, for the part of its last gate that the reset scales. */
    value gate_weights[2]; /* A GRU's recurrent weights: of its first two gates, and of its last. */
    value hidden, state;
} cell;

static void read_activations(builder *b, int32_t direction, cell *self)
{
    static const struct {
        const char *name;
        activation known;
        int parameters;
    } choices[] = {
        { "Sigmoid", { "x: sigmoid(x)" } },
        { "Tanh", { "x: tanh(x)" } },
        { "Relu", { "x: max(x, 0)" } },
        { "Affine", { "x, a, b: x * a + b", 1, 0 }, 2 },
        { "LeakyRelu", { "x, a: where(x < 0, x * a, x)", 0.01F }, 1 },
        { "ThresholdedRelu", { "x, a: where(x > a, x, 0)", 1 }, 1 },
        { "ScaledTanh", { "x, a, b: a * tanh(x * b)", 1, 1 }, 2 },
        { "HardSigmoid", { "x, a, b: clamp_0_1(x * a + b)", 0.2F, 0.5F }, 2 },
        { "Elu", { "x, a: where(x < 0, a * expm1(x), x)", 1 }, 1 },
        { "Softsign", { "x: x / (1 + abs(x))" } },
        { "Softplus", { "x: softplus(x)" } },
    };
    const int32_t count = MAX(self->gates - 1, 1);
    const onnx_attribute *names = attribute(b, "activations"),
                         *alphas = attribute(b, "activation_alpha"),
                         *betas = attribute(b, "activation_beta");
    for (int32_t i = 0; i < count; i++)
        self->activations[i] = choices[i || count == 1].known;
    for (int32_t i = 0, alpha = 0, beta = 0;
         names && i < MIN(names->text_count, (direction + 1) * count); i++) {
        size_t choice = 0;
        while (choice < COUNT_OF(choices) && strcasecmp(choices[choice].name, names->texts[i]) != 0)
            choice++;
        implemented(b, choice < COUNT_OF(choices), "one of its activations");
        activation *own = &self->activations[i % count];
        *own = choices[choice].known;
        if (choices[choice].parameters > 0 && alphas && alpha < alphas->real_count)
            own->alpha = alphas->reals[alpha++];
        if (choices[choice].parameters > 1 && betas && beta < betas->real_count)
            own->beta = betas->reals[beta++];
    }
}

static value activated(builder *b, const cell *self, int32_t which, value x, bool is_gate)
{
    const activation *how = &self->activations[which];
    if (is_gate && attribute(b, "clip"))
        x = FORMULA(b, "x: min(max(x, -{clip 0}), {clip 0})", x);
    if (how->formula[1] == ':')
        return FORMULA(b, how->formula, x);
    return FORMULA(b, how->formula, x, scalar(b, x->dtype, how->alpha),
                   scalar(b, x->dtype, how->beta));
}

static value product(builder *b, value x, value w, value bias)
{
    const value in[] = { x, w, bias };
    return add_like_first(b, PLAIT_OP_FULLY_CONNECTED, ATTRS(.keep_dims = true),
                          (values){ bias ? 3 : 2, in });
}

static value gate(builder *b, const cell *self, value sums, int32_t first, int32_t count)
{
    return sliced(b, sums, -1, first * self->size, count * self->size);
}

/* Its gates are update, reset and candidate. */
static void step_gru(builder *b, cell *self, value inputs)
{
    value both = APPLY(b, ADD, product(b, self->hidden, self->gate_weights[0], NULL),
                       gate(b, self, inputs, 0, 2));
    both = activated(b, self, 0, both, true);
    value reset = gate(b, self, both, 1, 1), recurrent;
    if (integer_attribute(b, "linear_before_reset", 0))
        recurrent =
            APPLY(b, MUL, reset, product(b, self->hidden, self->gate_weights[1], self->last_bias));
    else
        recurrent =
            product(b, APPLY(b, MUL, reset, self->hidden), self->gate_weights[1], self->last_bias);
    value candidate =
        activated(b, self, 1, APPLY(b, ADD, recurrent, gate(b, self, inputs, 2, 1)), true);
    self->hidden = FORMULA(b, "z, new, old: (1 - z) * new + z * old", gate(b, self, both, 0, 1),
                           candidate, self->hidden);
}

static value lstm_gate(builder *b, const cell *self, value sums, int32_t which)
{
    value sum = gate(b, self, sums, which, 1);
    if (self->peepholes)
        sum = FORMULA(b, "sum, p, c: sum + p * c", sum, gate(b, self, self->peepholes, which, 1),
                      self->state);
    return activated(b, self, 0, sum, true);
}

static void step_lstm(builder *b, cell *self, value sums)
{
    enum { INPUT_GATE, OUTPUT_GATE, FORGET_GATE, CANDIDATE };
    value admitted = lstm_gate(b, self, sums, INPUT_GATE);
    value kept = integer_attribute(b, "input_forget", 0) ? FORMULA(b, "i: 1 - i", admitted)
                                                         : lstm_gate(b, self, sums, FORGET_GATE);
    value candidate = activated(b, self, 1, gate(b, self, sums, CANDIDATE, 1), true);
    self->state =
        FORMULA(b, "f, c, i, new: f * c + i * new", kept, self->state, admitted, candidate);
    self->hidden = APPLY(b, MUL, lstm_gate(b, self, sums, OUTPUT_GATE),
                         activated(b, self, 2, self->state, false));
}

static void step(builder *b, cell *self, value inputs)
{
    if (self->gates == GRU_GATES) {
        step_gru(b, self, inputs);
        return;
    }
    value sums = APPLY(b, ADD, product(b, self->hidden, self->recurrent, NULL), inputs);
    if (self->gates == LSTM_GATES)
        step_lstm(b, self, sums);
    else
        self->hidden = activated(b, self, 0, sums, true);
}

static void read_weights(builder *b, int32_t direction, cell *self)
{
    const bool lasting = begin_lasting(b);
    self->weights = picked(b, ranked_input(b, WEIGHTS, 3, 3), 0, direction);
    self->recurrent = picked(b, ranked_input(b, RECURRENT_WEIGHTS, 3, 3), 0, direction);
    self->size = self->recurrent->dim[1];
    self->peepholes = optional(b, PEEPHOLES) ? picked(b, input(b, PEEPHOLES), 0, direction) : NULL;
    if (self->gates == GRU_GATES) {
        self->gate_weights[0] = sliced(b, self->recurrent, 0, 0, 2 * self->size);
        self->gate_weights[1] = sliced(b, self->recurrent, 0, 2 * self->size, self->size);
    }
    if (optional(b, BIAS)) {
        value both = picked(b, input(b, BIAS), 0, direction),
              second = gate(b, self, both, self->gates, self->gates);
        if (self->gates == GRU_GATES) {
            self->last_bias = gate(b, self, second, 2, 1);
            second = padded_axis(b, gate(b, self, second, 0, 2), 0, 0, self->size, NULL);
        }
        self->bias = APPLY(b, ADD, gate(b, self, both, 0, self->gates), second);
    }
    end_lasting(b, lasting);
}

/* The input with time, or the directions, as its first axis. */
static value time_first(builder *b, value x)
{
    return integer_attribute(b, "layout", 0) ? swapped(b, x, 0, 1) : x;
}

static value first_state(builder *b, int32_t i, int32_t direction, sizes shape, plait_dtype dtype)
{
    if (!optional(b, i))
        return filled(b, shape, scalar(b, dtype, 0));
    return picked(b, time_first(b, ranked_input(b, i, 3, 3)), 0, direction);
}

/* Gives [steps, 1, batch, size]. Past a sequence's length, its state stays and its results are 0.
 */
static value run_direction(builder *b, cell *self, value x, bool backwards)
{
    const int32_t steps = x->dim[0];
    value inputs = product(b, x, self->weights, self->bias), lengths = optional(b, LENGTHS);
    value *results = scratch(b, (size_t)steps, sizeof(value));
    for (int32_t i = 0; i < steps; i++) {
        const int32_t time = backwards ? steps - 1 - i : i;
        const cell before = *self;
        step(b, self, picked(b, inputs, 0, time));
        results[time] = self->hidden;
        if (!lengths)
            continue;
        value within =
            APPLY(b, GREATER, unsqueezed(b, lengths, 0, 1), scalar(b, lengths->dtype, time));
        results[time] = FORMULA(b, "within, h: where(within, h, 0)", within, self->hidden);
        self->hidden = APPLY(b, SELECT_V2, within, self->hidden, before.hidden);
        self->state = APPLY(b, SELECT_V2, within, self->state, before.state);
    }
    return reshaped(b, concatenated(b, (values){ steps, results }, 0),
                    SIZES(steps, 1, x->dim[1], self->size));
}

static void expand_recurrent(builder *b)
{
    enum { FORWARD, REVERSE, BIDIRECTIONAL };
    value x = time_first(b, ranked_input(b, X, 3, 3)), results[2], hidden[2], state[2];
    const int32_t way = choice_attribute(b, "direction", "forward reverse bidirectional"),
                  count = 1 + (way == BIDIRECTIONAL);
    implemented(b, x->dim[0], "a sequence of no steps");
    for (int32_t i = 0; i < count; i++) {
        cell self = { b->node->op->code };
        read_activations(b, i, &self);
        read_weights(b, i, &self);
        self.hidden = first_state(b, FIRST_HIDDEN, i, SIZES(x->dim[1], self.size), x->dtype);
        self.state = first_state(b, FIRST_CELL, i, SIZES(x->dim[1], self.size), x->dtype);
        results[i] = run_direction(b, &self, x, way == REVERSE || i);
        hidden[i] = unsqueezed(b, self.hidden, 1, 0);
        state[i] = unsqueezed(b, self.state, 1, 0);
    }
    value y = concatenated(b, (values){ count, results }, 1);
    give(b, 0, integer_attribute(b, "layout", 0) ? moved(b, y, 2, 0) : y);
    give(b, 1, time_first(b, concatenated(b, (values){ count, hidden }, 0)));
    give(b, 2, time_first(b, concatenated(b, (values){ count, state }, 0)));
}

const onnx_op onnx_recurrent_ops[] = {
    { "GRU", expand_recurrent, .code = GRU_GATES },
    { "LSTM", expand_recurrent, .code = LSTM_GATES },
    { "RNN", expand_recurrent, .code = RNN_GATES },
    { NULL },
};
