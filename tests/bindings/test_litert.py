"""The same scripts on LiteRT's Interpreter and on plait's."""

import numpy as np
from ai_edge_litert import interpreter as litert
from ai_edge_litert import pywrap_genai_ops

import plait.litert
from tests.bindings import models
from tests.bindings.models import SHAPES, SHARED, pictures
from tests.bindings.same_scripts import SameScripts, raised


def ends(interpreter):
    return interpreter.get_input_details()[0]["index"], interpreter.get_output_details()[0]["index"]


def describe(interpreter):
    yield interpreter.get_input_details()
    yield interpreter.get_output_details()
    yield interpreter.get_signature_list()
    yield interpreter.num_subgraphs()


def classify(tflite):
    interpreter = tflite.Interpreter(model_path=str(SHAPES), num_threads=2)
    yield from describe(interpreter)
    interpreter.allocate_tensors()
    x, y = ends(interpreter)
    interpreter.set_tensor(x, pictures())
    interpreter.invoke()
    first = interpreter.get_tensor(y)
    interpreter.tensor(x)()[0, :, :16] = 0
    interpreter.invoke()
    yield first, interpreter.tensor(y)().copy(), interpreter.get_tensor(x)


def batches(tflite):
    interpreter = tflite.Interpreter(model_content=SHAPES.read_bytes())
    x, y = ends(interpreter)
    for count in (3, 1, 3):
        interpreter.resize_tensor_input(x, [count, 32, 32, 3], strict=True)
        yield from describe(interpreter)
        interpreter.allocate_tensors()
        yield from describe(interpreter)
        interpreter.set_tensor(x, pictures(count))
        interpreter.allocate_tensors()
        interpreter.invoke()
        yield interpreter.get_tensor(y)


def weights(tflite):
    interpreter = tflite.Interpreter(SHAPES)
    details = interpreter.get_tensor_details()[: ends(interpreter)[1] + 1]
    yield details
    per_channel = [d for d in details if len(d["quantization_parameters"]["scales"]) > 1]
    yield [interpreter.get_tensor(d["index"]) for d in per_channel]


def signatures(tflite):
    interpreter = tflite.Interpreter(model_content=models.counter())
    yield from describe(interpreter)
    add, scale = map(interpreter.get_signature_runner, ("add", "scale"))
    yield scale.get_input_details(), scale.get_output_details()
    yield [add(step=np.float32([step])) for step in (2, 3)]
    yield scale(by=np.float32([1, 10]))
    yield raised(interpreter.get_signature_runner), raised(interpreter.get_signature_runner, "x")
    yield raised(add), raised(add, by=np.float32([1])), raised(add, step=np.int32([1]))


def runner_then_tensors(tflite):
    interpreter = tflite.Interpreter(SHAPES)
    interpreter.allocate_tensors()
    yield interpreter.get_signature_runner()(picture=pictures(2))
    yield from describe(interpreter)
    x, y = ends(interpreter)
    interpreter.set_tensor(x, pictures(2)[::-1])
    interpreter.invoke()
    yield interpreter.get_tensor(y)


def tensors_after_a_runner(tflite):
    interpreter = tflite.Interpreter(model_content=models.counter())
    x, y = ends(interpreter)
    for step in (2, 3):
        given = np.float32([step])
        results = interpreter.get_signature_runner("add")(step=given)
        given[:] = results["total"][:] = -1
        yield interpreter.get_tensor(x), interpreter.get_tensor(y)
    interpreter.invoke()
    yield interpreter.get_tensor(y)
    interpreter.get_signature_runner("scale")(by=np.float32([1, 10]))
    yield interpreter.get_tensor(y), interpreter.get_tensor(3, subgraph_index=1)


def runner_of_any_size(tflite):
    interpreter = tflite.Interpreter(SHAPES)
    yield interpreter.get_signature_runner()(picture=pictures(2).reshape(1, 64, 32, 3))
    yield interpreter.get_tensor(ends(interpreter)[1])


def run_on(interpreter, *inputs):
    for details, value in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], value)
    interpreter.invoke()
    return [interpreter.get_tensor(d["index"]) for d in interpreter.get_output_details()]


def strings(tflite):
    interpreter = tflite.Interpreter(model_content=models.string_gather())
    interpreter.allocate_tensors()
    yield from describe(interpreter)
    for texts in (np.array(["a", "bc", ""]), np.array([b"x", b"y", b"\xff"], object)):
        yield run_on(interpreter, texts, np.int32([2, 1]))


def dynamic_output(tflite):
    interpreter = tflite.Interpreter(model_content=models.where((3,)))
    interpreter.allocate_tensors()
    for mask in ([True, False, True], [False, True, False]):
        yield run_on(interpreter, mask), interpreter.get_output_details()[0]["shape"]


def mistakes(tflite):
    yield raised(tflite.Interpreter), raised(tflite.Interpreter, "absent.tflite")
    yield raised(tflite.Interpreter, model_content=b"no model, only text")
    yield raised(tflite.Interpreter, SHAPES, num_threads=0)
    yield raised(tflite.Interpreter, SHAPES, experimental_op_resolver_type=1)
    interpreter = tflite.Interpreter(SHAPES)
    x, _ = ends(interpreter)
    yield raised(interpreter.set_tensor, x, pictures()), raised(interpreter.invoke)
    yield raised(interpreter.get_tensor, x)
    interpreter.allocate_tensors()
    for wrong in (pictures().astype(np.float32), pictures()[0], pictures(2), pictures().tolist()):
        yield raised(interpreter.set_tensor, x, wrong)
    yield raised(interpreter.set_tensor, 999, pictures()), raised(interpreter.get_tensor, 999)
    yield raised(interpreter.get_tensor, "x"), raised(interpreter.get_tensor, x, 9)
    yield raised(interpreter.resize_tensor_input, x, [1, 9, 9, 3], strict=True)
    interpreter.resize_tensor_input(x, [1, 5])
    yield raised(interpreter.invoke), raised(interpreter.allocate_tensors)


def plain(tflite, content, **others):
    """Without XNNPACK, which hides tensors and adds operators."""
    resolver = tflite.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    return tflite.Interpreter(
        model_content=content, experimental_op_resolver_type=resolver, **others
    )


def rows(count, width=4, seed=0):
    return np.random.default_rng(seed).standard_normal((count, width), np.float32)


def allocation_before_resize(tflite):
    for declares_open in (True, False):
        interpreter = plain(tflite, models.windows(declares_open))
        yield raised(interpreter.allocate_tensors)
        interpreter.resize_tensor_input(0, [1, 1, 5, 1])
        interpreter.allocate_tensors()
        yield run_on(interpreter, rows(1, 5).reshape(1, 1, 5, 1))


def resizing_other_tensors(tflite):
    interpreter = plain(tflite, models.layers(2))
    x, y = ends(interpreter)
    for index, shape in ((x, [3, 4]), (y - 1, [3, 4]), (y, [7, 7])):
        interpreter.resize_tensor_input(index, shape)
    yield interpreter.get_output_details(), raised(interpreter.invoke)
    interpreter.allocate_tensors()
    yield interpreter.get_tensor_details()[: y + 1], run_on(interpreter, rows(3))
    for index, shape in ((1, [2, 2]), (99, [2]), (-1, [2]), (x, [[1, 4]]), (x, 4)):
        yield raised(interpreter.resize_tensor_input, index, shape)
    yield raised(interpreter.resize_tensor_input, y, [3, 5], strict=True)
    interpreter.resize_tensor_input(x, [0, 4])
    interpreter.allocate_tensors()
    yield run_on(interpreter, rows(0))


def setting_other_tensors(tflite):
    interpreter = plain(tflite, models.layers(2))
    interpreter.allocate_tensors()
    _, y = ends(interpreter)
    for index in (y, y - 1):
        interpreter.set_tensor(index, rows(1, seed=index))
        yield interpreter.get_tensor(index), raised(interpreter.set_tensor, index, rows(2))
    yield run_on(interpreter, rows(1)), interpreter.get_tensor(y - 1)


def tensor_before_the_output(tflite):
    for content, width in ((models.layers(), 4), (models.running_sum(), 2)):
        interpreter = plain(tflite, content)
        interpreter.allocate_tensors()
        _, y = ends(interpreter)
        for seed in range(3):
            yield run_on(interpreter, rows(1, width, seed)), interpreter.get_tensor(y - 1)
        yield from describe(interpreter)


def all_tensors_preserved(tflite):
    for content, width, counts in (
        (models.layers(), 4, (1, 3, 3)),
        (models.running_sum(), 2, (1, 1)),
    ):
        interpreter = plain(tflite, content, experimental_preserve_all_tensors=True)
        x, y = ends(interpreter)
        for seed, count in enumerate(counts):
            interpreter.resize_tensor_input(x, [count, width])
            interpreter.allocate_tensors()
            yield interpreter.get_tensor(y - 1).shape
            run_on(interpreter, rows(count, width, seed))
            interpreter.set_tensor(x, rows(count, width, 99))
            yield [interpreter.get_tensor(index) for index in range(y + 1)]


def preserved_in_another_signature(tflite):
    interpreter = plain(tflite, models.counter(), experimental_preserve_all_tensors=True)
    for step in (2, 3):
        yield interpreter.get_signature_runner("add")(step=np.float32([step]))
        yield interpreter.get_signature_runner("scale")(by=np.float32([10]))
        yield [interpreter.get_tensor(2, subgraph) for subgraph in (0, 1)]


def recurrent_state(tflite):
    interpreter, state = tflite.Interpreter(model_content=models.running_sum()), 3
    yield raised(interpreter.get_tensor, state), raised(interpreter.set_tensor, state, rows(1, 2))
    interpreter.allocate_tensors()
    interpreter.set_tensor(state, rows(1, 2, seed=1))
    interpreter.allocate_tensors()
    yield run_on(interpreter, rows(1, 2)), interpreter.get_tensor(state)
    interpreter.tensor(state)()[...] = 5
    yield run_on(interpreter, rows(1, 2)), raised(interpreter.set_tensor, state, rows(2, 2))
    interpreter.resize_tensor_input(0, [3, 2])
    yield raised(interpreter.allocate_tensors)
    interpreter.resize_tensor_input(state, [3, 2])
    interpreter.allocate_tensors()
    yield [run_on(interpreter, rows(3, 2)) for _ in range(2)]
    interpreter.reset_all_variables()
    yield interpreter.get_tensor(state)


def reset_leaves_resource_variables(tflite):
    interpreter = tflite.Interpreter(model_content=models.counter())
    interpreter.allocate_tensors()
    for _ in range(2):
        yield run_on(interpreter, np.float32([2])), interpreter.get_tensor(0)
        interpreter.reset_all_variables()


def underscored(tflite):
    for content in (models.layers(2), models.counter()):
        interpreter = plain(tflite, content)
        yield interpreter._get_full_signature_list(), interpreter._signature_defs
        yield interpreter._get_ops_details(), interpreter._get_tensor_details(1, 0)
        yield raised(interpreter._get_op_details, 99), raised(interpreter._get_op_details, -1)
        yield raised(interpreter._get_tensor_details, 99, 0), interpreter._model_content
        yield interpreter._safe_to_run(), interpreter._ensure_safe()
        yield interpreter.experimental_compress_quantization_zero_points
    runner = tflite.SignatureRunner(interpreter, "scale")
    yield runner._subgraph_index, runner._inputs, dict(runner._outputs), runner._signature_key
    yield raised(tflite.SignatureRunner), raised(tflite.SignatureRunner, interpreter, "x")


def wrapper(tflite):
    interpreter = plain(tflite, SHAPES.read_bytes())
    calls = interpreter._interpreter
    yield calls.InputIndices(), calls.OutputIndices(), calls.NumNodes(), calls.NumSubgraphs()
    yield calls.NodeName(1), calls.NodeInputs(1), calls.NodeOutputs(1), calls.NumTensors(0)
    yield calls.GetSignatureDefs(), calls.GetSubgraphIndexFromSignature("serving_default")
    for name in dir(calls):
        if name.startswith("Tensor"):
            yield name, getattr(calls, name)(0, 0)
    calls.ResizeInputTensor(0, np.int32([2, 32, 32, 3]), True)
    calls.AllocateTensors()
    calls.SetTensor(0, pictures(2))
    calls.Invoke()
    yield calls.GetTensor(calls.OutputIndices()[0]), calls.tensor(calls, 0).copy()


def unneeded_registerers(tflite):
    for registerers in (None, [lambda resolver: None], [pywrap_genai_ops.GenAIOpsRegisterer]):
        interpreter = tflite.InterpreterWithCustomOps(registerers, model_content=models.layers(1))
        interpreter.allocate_tensors()
        yield run_on(interpreter, rows(1))
    for wrong in ("NoSuchRegisterer", 3):
        yield raised(tflite.InterpreterWithCustomOps, [wrong], model_path=SHAPES)


def narrow_constant(tflite):
    interpreter = tflite.Interpreter(model_content=models.nibbles())
    yield interpreter.get_tensor_details()[0], interpreter.get_tensor(0)


def variable_tensors(tflite):
    folder = SHARED / "models/mnist_lstm_f32"
    interpreter, x = tflite.Interpreter(folder / "model.tflite"), np.load(folder / "input_0.npy")
    interpreter.allocate_tensors()
    yield [np.log(run_on(interpreter, x)[0]) for _ in range(2)]
    interpreter.reset_all_variables()
    yield np.log(run_on(interpreter, x)[0])


def published_details(tflite):
    for path in sorted(SHARED.glob("models/*/model.tflite")):
        yield from describe(tflite.Interpreter(path))


class Interpreters(SameScripts):
    original = litert

    def test_ordinary_scripts(self):
        self.compare(classify, batches, weights, signatures, runner_then_tensors)
        self.compare(tensors_after_a_runner, runner_of_any_size)
        self.compare(strings, dynamic_output, mistakes)

    @models.needs_shared
    def test_published_models(self):
        self.compare(variable_tensors, published_details)

    def test_shapes_and_other_tensors(self):
        self.compare(allocation_before_resize, resizing_other_tensors, setting_other_tensors)
        self.compare(tensor_before_the_output, all_tensors_preserved, narrow_constant)
        self.compare(preserved_in_another_signature)

    def test_state(self):
        self.compare(recurrent_state, reset_leaves_resource_variables)

    def test_what_libraries_reach_for(self):
        self.compare(underscored, wrapper, unneeded_registerers)

    def test_no_member_is_missing(self):
        for name in ("Interpreter", "InterpreterWithCustomOps", "SignatureRunner"):
            members = {each for each in dir(getattr(litert, name)) if "__" not in each}
            ours = plait.litert.InterpreterWithCustomOps(model_path=SHAPES)
            held = ours.get_signature_runner() if name == "SignatureRunner" else ours
            self.assertEqual(members - set(dir(held)), set())

    def test_an_inner_tensor_is_never_of_another_run(self):
        stateless, stateful = (
            plait.litert.Interpreter(model_content=content)
            for content in (models.layers(1), models.running_sum())
        )
        for interpreter, width in ((stateless, 4), (stateful, 2)):
            interpreter.allocate_tensors()
            run_on(interpreter, rows(1, width))
        stateless.tensor(0)()[...] = 1
        stateful.invoke()
        for interpreter in (stateless, stateful):
            inner = ends(interpreter)[1] - 1
            self.assertRaisesRegex(ValueError, "preserve_all", interpreter.get_tensor, inner)

    def test_random_numbers_are_not_drawn_again(self):
        interpreter = plait.litert.Interpreter(model_content=models.flex_noise())
        interpreter.allocate_tensors()
        run_on(interpreter, np.int32([2]))
        self.assertRaisesRegex(ValueError, "preserve_all", interpreter.get_tensor, 1)

    def test_only_the_tensors_that_are_read_are_preserved(self):
        interpreter = plait.litert.Interpreter(SHAPES, experimental_preserve_all_tensors=True)
        interpreter.allocate_tensors()
        run_on(interpreter, pictures())
        self.assertEqual(len(interpreter.model.outputs), 1)
        interpreter.get_tensor(ends(interpreter)[1] - 1)
        self.assertEqual(len(interpreter.model.outputs), 2)

    def test_what_plait_lacks_is_refused(self):
        for caught in (ValueError, OSError):
            self.assertRaisesRegex(caught, "backends", plait.litert.load_delegate, "libedgetpu.so")
        interpreter = plait.litert.Interpreter(model_content=models.layers(1))
        interpreter.allocate_tensors()
        self.assertRaisesRegex(ValueError, "constant", interpreter.set_tensor, 1, rows(4))
