"""The recurrent operators in dynamic range, in integers and in both directions."""

from itertools import product

from comparison import Comparison
from writer import Operator, Tensor, options

STEPS, BATCH, INPUTS, AUX, CELLS, PROJECTED = 3, 2, 5, 6, 8, 4
RELU, TANH = 1, 4
WEIGHT_KINDS = (("float32", False), ("int8", False), ("int8", True), ("uint8", False))
LINKS = ("alone", "stacked", "side by side")
LSTM_FEATURES = ((), ("coupled", "peephole"), ("projection",), ("peephole", "projection", "norm"))


def weights(dtype, *shape):
    return Tensor(dtype, shape, "constant", None if dtype == "float32" else 0.005)


def state(width, batch=BATCH):
    return Tensor("float32", (batch, width), "variable")


def sequence(width, time_major, batch=BATCH):
    return Tensor("float32", (STEPS, batch, width) if time_major else (batch, STEPS, width))


def result():
    return Tensor("float32")


def rnn_pass(dtype, width):
    matrices = [weights(dtype, CELLS, width), weights(dtype, CELLS, CELLS)]
    return [*matrices, weights("float32", CELLS), state(CELLS)]


def gates(features, tensor):
    return [None if "coupled" in features else tensor, tensor, tensor, tensor]


def output_width(features):
    return PROJECTED if "projection" in features else CELLS


def lstm_weights(features, width, make):
    """`make(kind, *shape)` gives each tensor."""
    recurrent = (CELLS,) if "diagonal" in features else (CELLS, output_width(features))
    projection = [make("matrix", PROJECTED, CELLS), make("bias", PROJECTED)]
    peephole = make("vector", CELLS) if "peephole" in features else None
    return [
        *gates(features, make("matrix", CELLS, width)),
        *gates(features, make("matrix", *recurrent)),
        *gates(features, peephole)[:3],
        *gates(features, make("bias", CELLS)),
        *(projection if "projection" in features else [None, None]),
    ]


def float_lstm_weights(features, dtype, width=INPUTS):
    def make(kind, *shape):
        return weights("float32" if kind == "bias" else dtype, *shape)

    return lstm_weights(features, width, make)


def lstm_states(features, batch=BATCH):
    return [state(output_width(features), batch), state(CELLS, batch)]


def float_lstm(features, dtype, x):
    norms = gates(features, weights("float32", CELLS) if "norm" in features else None)
    return [x, *float_lstm_weights(features, dtype), *lstm_states(features), *norms]


def integer_lstm(name, features, shape, table, intermediates):
    def make(kind, *shape):
        if kind == "bias":
            return Tensor("int32", shape, "constant", 1e-4, span=(-4000, 4000))
        return (
            weights("int8", *shape)
            if kind == "matrix"
            else Tensor("int16", shape, "constant", 2e-5)
        )

    hidden = Tensor("int8", (BATCH, output_width(features)), "variable", 1 / 120, 3)
    cell = Tensor(
        "int16", (BATCH, CELLS), "variable", 2.0 ** (-11 if len(intermediates) == 5 else -15)
    )
    norms = gates(features, make("vector", CELLS) if "norm" in features else None)
    x = Tensor("int8", shape, scale=0.02, zero=-5)
    inputs = [x, *lstm_weights(features, INPUTS, make), hidden, cell, *norms]
    return Operator(name, inputs, [Tensor("int8", scale=1 / 120, zero=3)], table, intermediates)


def table_for(kind, asymmetric=False, activation=TANH, **fields):
    return options(
        kind, fusedActivationFunction=activation, asymmetricQuantizeInputs=asymmetric, **fields
    )


class Rnns(Comparison):
    def test_one_direction(self):
        for dtype, asymmetric in WEIGHT_KINDS:
            inputs = [Tensor("float32", (BATCH, INPUTS)), *rnn_pass(dtype, INPUTS)]
            case = Operator("RNN", inputs, [result()], table_for("RNN", asymmetric, RELU))
            self.compare((dtype, asymmetric), case)
            inputs = [sequence(INPUTS, False), *inputs[1:]]
            table = table_for("SequenceRNN", asymmetric)
            case = Operator("UNIDIRECTIONAL_SEQUENCE_RNN", inputs, [result()], table)
            self.compare(("sequence", dtype, asymmetric), case)

    def test_both_directions(self):
        """Left out are two faults of LiteRT's: in dynamic range it runs a time-major sequence once
        for each of its steps, and with the batch first it ignores the backward pass's own input."""
        cases = list(product(WEIGHT_KINDS[:1], LINKS, [True]))
        for (dtype, asymmetric), link, time_major in cases + list(
            product(WEIGHT_KINDS[:3], LINKS[:2], [False])
        ):
            aux = None if link == "alone" else sequence(INPUTS, time_major)
            aux_weights = weights(dtype, CELLS, INPUTS) if link == "stacked" else None
            passes = rnn_pass(dtype, INPUTS) * 2
            inputs = [sequence(INPUTS, time_major), *passes, aux, aux_weights, aux_weights]
            table = table_for("BidirectionalSequenceRNN", asymmetric, timeMajor=time_major)
            table.mergeOutputs = not time_major
            case = Operator(
                "BIDIRECTIONAL_SEQUENCE_RNN", inputs, [result()] * (1 + time_major), table
            )
            self.compare((dtype, asymmetric, link, time_major), case)


class Lstms(Comparison):
    def test_one_direction(self):
        for (dtype, asymmetric), features in product(WEIGHT_KINDS, LSTM_FEATURES):
            inputs = float_lstm(features, dtype, Tensor("float32", (BATCH, INPUTS)))
            table = table_for("LSTM", asymmetric, cellClip=0.6, projClip=0.9)
            self.compare((dtype, asymmetric, features), Operator("LSTM", inputs, [result()], table))

    def test_diagonal(self):
        inputs = float_lstm(("diagonal",), "float32", sequence(INPUTS, True))
        table = table_for("UnidirectionalSequenceLSTM", timeMajor=True)
        table.diagonalRecurrentTensors = True
        self.compare("", Operator("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, [result()], table))

    def test_both_directions(self):
        """With the batch first and more than one sequence, LiteRT reads memory it never set."""
        layouts = ((True, BATCH), (False, 1))
        for dtype, link, (time_major, batch) in product(("float32", "int8"), LINKS, layouts):
            x = sequence(INPUTS, time_major, batch)
            features = ("coupled", "peephole") if time_major else ("projection",)
            aux = None if link == "alone" else x
            aux_weights = gates(
                features, weights(dtype, CELLS, INPUTS) if link == "stacked" else None
            )
            inputs = [x, *float_lstm_weights(features, dtype) * 2]
            inputs += [*lstm_states(features, batch) * 2, aux, *aux_weights * 2]
            table = table_for(
                "BidirectionalSequenceLSTM", timeMajor=time_major, mergeOutputs=not time_major
            )
            case = Operator(
                "BIDIRECTIONAL_SEQUENCE_LSTM", inputs, [result()] * (1 + time_major), table
            )
            self.compare((dtype, link, time_major), case)

    def test_integers(self):
        scales = [Tensor("int16", scale=2e-4)] * 4 + [Tensor("int8", scale=1 / 120, zero=3)]
        for features in (*LSTM_FEATURES[:3], ("coupled", "projection", "norm")):
            table = table_for("LSTM", cellClip=0.6)
            self.compare(
                features, integer_lstm("LSTM", features, (BATCH, INPUTS), table, scales), 1
            )
            table = table_for("UnidirectionalSequenceLSTM")
            shape = (BATCH, STEPS, INPUTS)
            case = integer_lstm("UNIDIRECTIONAL_SEQUENCE_LSTM", features, shape, table, scales)
            self.compare(("sequence", features), case, 1)

    def test_narrow_integers(self):
        """The gates' products have only 8 bits, so one that rounds the other way costs more."""
        scales = [Tensor("int16", scale=2e-4), *[Tensor("int8", scale=0.04, zero=2)] * 2] * 4
        features = ("coupled", "projection", "norm")
        case = integer_lstm("LSTM", features, (BATCH, INPUTS), table_for("LSTM"), scales)
        self.compare("", case, 2)

    def test_basic(self):
        table = table_for("LSTM", kernelType=1)
        x, old = Tensor("float32", (BATCH, INPUTS)), Tensor("float32", (BATCH, CELLS))
        matrix = (4 * CELLS, INPUTS + CELLS)
        inputs = [x, old, weights("float32", *matrix), weights("float32", 4 * CELLS), old]
        self.compare("float", Operator("LSTM", inputs, [result()] * 4, table), outputs=slice(2))

        x, hidden = (Tensor("uint8", (BATCH, n), scale=1 / 128, zero=128) for n in (INPUTS, CELLS))
        cell = Tensor("int16", (BATCH, CELLS), scale=2**-11, span=(-4000, 4000))
        bias = Tensor("int32", (4 * CELLS,), "constant", 0.005 / 128, span=(-9999, 9999))
        inputs = [x, hidden, Tensor("uint8", matrix, "constant", 0.005, 125), bias, cell]
        results = [hidden, cell, x, Tensor("int16", scale=2**-12)]
        self.compare("uint8", Operator("LSTM", inputs, results, table), 1, outputs=slice(2))


class Svdf(Comparison):
    def test_dynamic_range(self):
        for dtype, asymmetric in WEIGHT_KINDS:
            inputs = [Tensor("float32", (BATCH, INPUTS)), weights(dtype, CELLS, INPUTS)]
            inputs += [weights(dtype, CELLS, 2), weights("float32", CELLS // 2), state(CELLS * 2)]
            table = table_for("SVDF", asymmetric, RELU, rank=2)
            self.compare((dtype, asymmetric), Operator("SVDF", inputs, [result()], table))

    def test_integers(self):
        inputs = [
            Tensor("int8", (BATCH, INPUTS), scale=0.02, zero=-5),
            weights("int8", CELLS, INPUTS),
            Tensor("int16", (CELLS, 2), "constant", 1e-4, span=(-9999, 9999)),
            Tensor("int32", (CELLS // 2,), "constant", 1e-7, span=(-(10**6), 10**6)),
            Tensor("int16", (BATCH, CELLS * 2), "variable", 1e-3),
        ]
        y = Tensor("int8", scale=0.03, zero=7)
        self.compare("", Operator("SVDF", inputs, [y], table_for("SVDF", False, RELU, rank=2)), 1)
