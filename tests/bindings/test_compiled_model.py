"""The same scripts on LiteRT's CompiledModel and on plait's."""

import numpy as np
from ai_edge_litert import compiled_model as litert

import plait.litert
from tests.bindings import models
from tests.bindings.models import SHAPES, pictures
from tests.bindings.same_scripts import SameScripts, raised


def describe(model):
    yield model.get_signature_list(), model.get_signature_index("absent")
    for index in range(model.get_num_signatures()):
        key = model.get_signature_by_index(index)["key"]
        yield model.get_signature_by_index(index), model.get_signature_index(key)
        yield model.get_input_tensor_details(key), model.get_output_tensor_details(key)
        yield model.get_input_buffer_requirements(0, index)
        yield model.get_output_buffer_requirements(0, index)
        yield [buffer.get_tensor_details() for buffer in model.create_output_buffers(index)]


def by_index(api):
    options = api.Options(api.HardwareAccelerator.CPU, cpu_options=api.CpuOptions(num_threads=2))
    with api.CompiledModel.from_file(str(SHAPES), options=options) as model:
        yield from describe(model)
        for count in (1, 3):
            model.resize_input_tensor_by_name("serving_default", "picture", [count, 32, 32, 3])
            yield from describe(model)
            inputs, outputs = model.create_input_buffers(0), model.create_output_buffers(0)
            inputs[0].write(pictures(count))
            model.run_by_index(0, inputs, outputs)
            yield outputs[0].read(6 * count, np.float32), inputs[0].read(5, np.uint8)
    yield raised(model.get_num_signatures)


def by_name_with_state(api):
    model = api.CompiledModel.from_buffer(models.counter(), environment=api.Environment.create())
    yield from describe(model)
    step = model.create_input_buffer_by_name("add", "step")
    total = model.create_output_buffer_by_name("add", "total")
    step.write(np.float32([2]))
    for _ in range(2):
        model.run_by_name("add", {"step": step}, {"total": total})
        yield total.read(1, np.float32)
    outputs = model.create_output_buffers(1)
    model.run_by_index(1, [total], outputs)
    yield [buffer.read(1, np.float32) for buffer in outputs]


def aligned(values):
    """LiteRT copies an array that is not aligned to 64 bytes."""
    room = np.zeros(32, np.float32)
    array = room[-room.ctypes.data % 64 // 4 :][: len(values)]
    array[...] = values
    return array


def host_memory(api):
    model = api.CompiledModel.from_buffer(models.subtraction(), api.HardwareAccelerator.CPU)
    yield from describe(model)
    arrays = [aligned(values) for values in ([5, 7], [1, 2], [0, 0])]
    a, b, difference = map(api.TensorBuffer.create_from_host_memory, arrays)
    arrays[0] += 10
    model.run_by_index(0, [a, b], [difference])
    yield arrays[2], a.get_tensor_details(), model.is_fully_accelerated()
    a.destroy()
    yield raised(model.run_by_index, 0, [a, b], [difference])
    yield raised(api.TensorBuffer.create_from_host_memory, np.zeros(4, np.float32)[::2])


def mistakes(api):
    make = api.CompiledModel
    yield raised(make.from_file, "absent.tflite"), raised(make.from_buffer, b"no model" * 9)
    yield raised(make.from_file, str(SHAPES), api.HardwareAccelerator.NPU)
    yield raised(make.from_file, str(SHAPES), api.HardwareAccelerator.CPU, options=api.Options())
    model = make.from_file(str(SHAPES))
    (x,), (y,) = model.create_input_buffers(0), model.create_output_buffers(0)
    for wrong in (np.zeros(9999, np.uint8), np.zeros(3), [1, 2], np.zeros(3, np.float32)):
        yield raised(x.write, wrong)
    yield raised(y.read, 99, np.float32), raised(y.read, 1, np.float64)
    yield raised(model.create_input_buffers, 3), raised(model.get_input_tensor_details, "x")
    yield raised(model.create_input_buffer_by_name, "serving_default", "x")
    yield raised(model.run_by_index, 0, [], [y]), raised(model.run_by_index, 0, [y], [y])
    yield raised(model.run_by_name, "serving_default", {"picture": x}, {})
    yield raised(model.resize_input_tensor, 0, [1, 9, 9, 3])
    yield raised(model.resize_input_tensor_by_name, "serving_default", "x", [1])
    model = make.from_buffer(models.where((3,)))
    inputs = model.create_input_buffers(0)
    inputs[0].write(np.ones(3, bool))
    yield raised(model.run_by_index, 0, inputs, model.create_output_buffers(0))


class CompiledModels(SameScripts):
    original = litert

    def test_scripts(self):
        self.compare(by_index, by_name_with_state, host_memory, mistakes)

    def test_no_method_is_missing(self):
        ours = plait.litert.CompiledModel.from_file(SHAPES)
        public = {name for name in dir(litert.CompiledModel) if not name.startswith("_")}
        self.assertEqual(public - set(dir(ours)), set())

    def test_a_gpu_is_used_if_there_is_one(self):
        either = plait.litert.HardwareAccelerator.GPU | plait.litert.HardwareAccelerator.CPU
        model = plait.litert.CompiledModel.from_buffer(models.subtraction(), either).model
        has_gpu = any(each["name"] == "acl_cl" and each["available"] for each in plait.backends())
        self.assertEqual(model.plan()["nodes"][0]["backend"] == "acl_cl", has_gpu)
