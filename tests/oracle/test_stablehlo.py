"""StableHLO's operators, in seeded forms, against LiteRT or numpy.

LiteRT has no sort, and its scatter crashes on some of these forms.
"""

import numpy as np
from comparison import Comparison
from runtimes import run_plait
from writer import Operator, Tensor, file_of, model_of, options

FORMS = 60
FUNCTIONS = ("STABLEHLO_ADD", "STABLEHLO_MULTIPLY", "STABLEHLO_MAXIMUM", "STABLEHLO_MINIMUM")


def region(name, dtype):
    a, b, y = (Tensor(dtype) for _ in range(3))
    return [a, b], [Operator(name, [a, b], [y])], [y]


def some(rng, count, least=0):
    """Different axes, in any order."""
    return rng.permutation(count)[: rng.integers(least, count + 1)].tolist()


class Windows:
    """A random form of gather or scatter, with starts that may lie outside."""

    def __init__(self, rng):
        self.shape = rng.integers(2, 6, rng.integers(1, 5)).tolist()
        rank = len(self.shape)
        self.indexed, self.dropped = some(rng, rank, 1), sorted(some(rng, rank))
        self.sizes = [int(rng.choice([size, rng.integers(1, size + 1)])) for size in self.shape]
        self.sizes = [1 if axis in self.dropped else size for axis, size in enumerate(self.sizes)]
        batch = rng.integers(2, 4, rng.integers(1, 3)).tolist()
        self.vector_axis = int(rng.integers(len(batch) + 1))
        shape = [*batch[: self.vector_axis], len(self.indexed), *batch[self.vector_axis :]]
        if len(self.indexed) == 1 and rng.integers(2):
            shape, self.vector_axis = batch, len(batch)
        self.indices = Tensor(str(rng.choice(["int32", "int64"])), tuple(shape), span=(-1, 4))
        kept = [size for axis, size in enumerate(self.sizes) if axis not in self.dropped]
        self.placed = sorted(rng.permutation(len(batch) + len(kept))[: len(kept)].tolist())
        self.other_shape = list(batch)
        for place, size in zip(self.placed, kept, strict=True):
            self.other_shape.insert(place, size)

    def places(self, indices, clamped):
        """Each place in the other tensor with its place in x, as the specification has them."""
        if self.vector_axis == indices.ndim:
            indices = indices[..., None]
        vectors = np.moveaxis(indices, self.vector_axis, -1)
        kept = [axis for axis in range(len(self.shape)) if axis not in self.dropped]
        for at in np.ndindex(*self.other_shape):
            start = np.zeros(len(self.shape), int)
            start[self.indexed] = vectors[tuple(np.delete(at, self.placed))]
            if clamped:
                start = np.clip(start, 0, np.subtract(self.shape, self.sizes))
            start[kept] += np.array(at)[self.placed]
            if np.all((start >= 0) & (start < self.shape)):
                yield at, tuple(start)


class StableHlo(Comparison):
    def setUp(self):
        self.rng = np.random.default_rng(1)

    def run_operator(self, operator, inputs):
        return run_plait(file_of(model_of(operator, self.rng)), [inputs])[0]

    def test_elementwise(self):
        def pair(dtype, span=None):
            return [Tensor(dtype, (3, 5)), Tensor(dtype, (3, 5), span=span)]

        for name in FUNCTIONS:
            for dtype in ("float32", "int32", "int8"):
                self.compare((name, dtype), Operator(name, pair(dtype), [Tensor(dtype)]))
        for dtype in ("int8", "int16", "int32"):
            self.compare(dtype, Operator("STABLEHLO_AND", pair(dtype), [Tensor(dtype)]))
            shift = Operator("STABLEHLO_SHIFT_LEFT", pair(dtype, (0, 7)), [Tensor(dtype)])
            self.compare(dtype, shift)

    def test_scatter(self):
        for form in range(FORMS):
            w, dtype = Windows(self.rng), "float32" if form % 3 else "int32"
            inputs = [Tensor(dtype, w.shape, span=(-3, 3)), w.indices]
            inputs += [Tensor(dtype, w.other_shape, span=(-3, 3))]
            fields = options(
                "StablehloScatter",
                updateWindowDims=w.placed,
                insertedWindowDims=w.dropped,
                scatterDimsToOperandDims=w.indexed,
                indexVectorDim=w.vector_axis,
                updateComputationSubgraphIndex=1,
            )
            body = region(FUNCTIONS[form % 4], dtype)
            scatter = Operator("STABLEHLO_SCATTER", inputs, [Tensor(dtype)], fields, [], [body])
            x, indices, updates = scatter.draw_inputs(self.rng)
            (got,) = self.run_operator(scatter, [x, indices, updates])
            combine = (np.add, np.multiply, np.maximum, np.minimum)[form % 4]
            for at, place in w.places(indices, clamped=False):
                x[place] = combine(x[place], updates[at])
            np.testing.assert_allclose(got, x, 1e-5, 1e-5, err_msg=str(vars(w)), strict=True)

    def test_gather(self):
        for _ in range(FORMS):
            w = Windows(self.rng)
            fields = options(
                "StablehloGather",
                offsetDims=w.placed,
                collapsedSliceDims=w.dropped,
                startIndexMap=w.indexed,
                indexVectorDim=w.vector_axis,
                sliceSizes=w.sizes,
            )
            inputs = [Tensor("float32", w.shape), w.indices]
            gather = Operator(
                "STABLEHLO_GATHER", inputs, [Tensor("float32", w.other_shape)], fields
            )
            x, indices = gather.draw_inputs(self.rng)
            wanted = np.empty(w.other_shape, x.dtype)
            for at, place in w.places(indices, clamped=True):
                wanted[at] = x[place]
            (got,) = self.run_operator(gather, [x, indices])
            np.testing.assert_array_equal(got, wanted, str(vars(w)), strict=True)

    def draw(self, low, high, count):
        return self.rng.integers(low, high, count, endpoint=True).tolist()

    def test_pad(self):
        for form in range(FORMS):
            rank = 1 + form % 4
            fields = options(
                "StablehloPad",
                edgePaddingLow=self.draw(-1, 2, rank),
                edgePaddingHigh=self.draw(-1, 2, rank),
                interiorPadding=self.draw(0, 2, rank),
            )
            inputs = [Tensor("float32", self.draw(4, 6, rank)), Tensor("float32")]
            self.compare(
                vars(fields), Operator("STABLEHLO_PAD", inputs, [Tensor("float32")], fields)
            )

    def test_reduce_window(self):
        for form in range(FORMS):
            rank, name, spaced = 1 + form % 5, FUNCTIONS[form % 4], form % 3 == 2
            fields = options(
                "StablehloReduceWindow",
                windowDimensions=self.draw(1, 2, rank),
                windowStrides=self.rng.choice([1, 3] if spaced else [1, 2], rank).tolist(),
                baseDilations=self.draw(1, 1 + spaced, rank),
                windowDilations=self.draw(1, 2, rank),
                padding=self.draw(0, 1, 2 * rank),
                bodySubgraphIndex=1,
            )
            start = (0, 1, -2, 2)[form % 4]
            inputs = [Tensor("float32", self.draw(4, 6, rank))]
            inputs += [Tensor("float32", (), "constant", values=start)]
            body = region(name, "float32")
            window = Operator(
                "STABLEHLO_REDUCE_WINDOW", inputs, [Tensor("float32")], fields, [], [body]
            )
            self.compare(vars(fields), window)

    def test_random_bits(self):
        for algorithm, words in ((0, 2), (1, 3), (2, 2)):
            for dtype in ("uint32", "int64"):
                state = Tensor("uint64", (words,))
                fields = options("StablehloRngBitGenerator", algorithm=algorithm)
                outputs = [state, Tensor(dtype, (3, 5))]
                generator = Operator("STABLEHLO_RNG_BIT_GENERATOR", [state], outputs, fields)
                self.compare((algorithm, dtype), generator)

    def test_case(self):
        def branch(name):
            x, y = Tensor("float32", (4,)), Tensor("float32", (4,))
            return [x], [Operator(name, [x], [y])], [y]

        branches = [branch(name) for name in ("NEG", "ABS", "EXP", "TANH", "SIN")]
        fields = options("StablehloCase", branchSubgraphIndices=[1, 2, 3, 4, 5])
        for index in range(-1, 6):
            inputs = [Tensor("int32", values=index), Tensor("float32", (4,))]
            outputs = [Tensor("float32", (4,))]
            self.compare(index, Operator("STABLEHLO_CASE", inputs, outputs, fields, [], branches))

    def test_sort_by_two_keys(self):
        """By rising floats, and then by falling integers."""
        a, b, c, d, e, f = (Tensor(t) for t in ("float32",) * 2 + ("int32",) * 4)
        less, equal, greater, tie, result = (Tensor("bool") for _ in range(5))
        steps = [
            Operator(
                "STABLEHLO_COMPARE",
                [a, b],
                [less],
                options("StablehloCompare", comparisonDirection=5),
            ),
            Operator("STABLEHLO_COMPARE", [a, b], [equal], options("StablehloCompare")),
            Operator("GREATER", [c, d], [greater]),
            Operator("LOGICAL_AND", [equal, greater], [tie]),
            Operator("LOGICAL_OR", [less, tie], [result]),
        ]
        shape = (3, 40, 2)
        floats = self.rng.choice(np.float32([-np.inf, -2, -0.0, 0, 1.5, np.inf, np.nan]), shape)
        values = [floats, self.rng.integers(-2, 2, shape, np.int32)]
        values += [np.arange(floats.size, dtype=np.int32).reshape(shape)]
        operands = [Tensor(x.dtype.name, shape) for x in values]
        for axis in (0, 1, -1):
            fields = options("StablehloSort", dimension=axis, comparatorSubgraphIndex=1)
            comparator = ([a, b, c, d, e, f], steps, [result])
            sort = Operator("STABLEHLO_SORT", operands, operands, fields, [], [comparator])
            order = np.lexsort([-values[1], floats], axis)
            for got, x in zip(self.run_operator(sort, values), values, strict=True):
                np.testing.assert_array_equal(got, np.take_along_axis(x, order, axis))
