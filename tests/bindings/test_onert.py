"""onert's own library, from PyPI, beside plait's libonert.so in build/lib."""

import ctypes as c
import importlib.util
import tempfile
import unittest
from pathlib import Path

import numpy as np
from flatbuffers import flexbuffers

from bench.onert_program import run_in_process
from tests.bindings.models import ROOT, SHARED, needs_shared, subtraction

OURS = ROOT / "build/lib"
THEIRS = Path(importlib.util.find_spec("onert").origin).with_name("native")
FORMATS = SHARED / "formats"
# onert 1.30 refuses the first's training data and the second's scalars, and crashes on the third.
BEYOND_ONERT = ("sample_tparam.circle", "while_000.circle", "two_tflites")


class Operand(c.Structure):
    _fields_ = (("info", c.c_int32 * 8), ("allocation", c.POINTER(c.c_float)))


class Params(c.Structure):
    _fields_ = (
        *(("ninputs", c.c_size_t), ("inputs", c.POINTER(Operand))),
        *(("noutputs", c.c_size_t), ("outputs", c.POINTER(Operand))),
    )


@c.CFUNCTYPE(None, c.POINTER(Params), c.c_void_p, c.c_size_t)
def fill_from(params, userdata, size):
    options = flexbuffers.Loads(c.string_at(userdata, size))
    x, y = params.contents.inputs[0], params.contents.outputs[0]
    for i in range(x.info[2]):
        y.allocation[i] = x.allocation[i] if i < options["idx"] else options["val"]


def custom_program(folder):
    """Each call's status, mistakes included, and then the output."""
    library, session = c.CDLL(str(folder / "libonert.so")), c.c_void_p()
    x, y, number = (c.c_float * 10)(*range(10)), (c.c_float * 10)(), c.byref(c.c_uint32())
    whole, short = c.c_size_t(40), c.c_size_t(36)
    calls = [
        *(("input_size", number), ("prepare",), ("load_model_from_file", None)),
        ("load_model_from_file", bytes(FORMATS / "nnpackage/add_invalid_manifest")),
        ("load_model_from_file", bytes(FORMATS / "nnpackage/FillFrom")),
        ("register_custom_op_info", b"FillFrom", c.byref(fill_from)),
        *(("run",), ("await",), ("set_input", 0, 0, x, whole), ("input_size", None)),
        *(("prepare",), ("prepare",), ("set_available_backends", b"cpu"), ("run",)),
        *(("set_input", 1, 0, x, whole), ("set_input", 0, 0, None, whole)),
        *(("set_output", 0, 0, y, whole), ("set_input", 0, 0, x, short), ("run",)),
        *(("set_input", 0, 0, x, whole), ("run",), ("run_async",), ("run",), ("await",)),
        *(("input_tensorindex", b"absent", number), ("set_op_backend", b"Add", b"cpu")),
        ("close_session",),
    ]
    library.nnfw_create_session(c.byref(session))
    return [(name, library[f"nnfw_{name}"](session, *rest)) for name, *rest in calls], list(y)


class BesideOnert(unittest.TestCase):
    def compare(self, path):
        ours = run_in_process(path, OURS)
        self.assertIsNotNone(ours)
        if path.name in BEYOND_ONERT:
            return
        theirs = run_in_process(path, None)
        self.assertEqual(ours["ports"], theirs["ports"])
        for got, wanted in zip(ours["outputs"], theirs["outputs"], strict=True):
            limit = 1e-4 * max(1, np.abs(wanted).max())
            np.testing.assert_allclose(got, wanted, rtol=0, atol=limit, strict=True)

    def test_its_binding_runs_on_our_library(self):
        with tempfile.NamedTemporaryFile(suffix=".tflite") as file:
            Path(file.name).write_bytes(subtraction())
            self.compare(Path(file.name))

    @needs_shared
    def test_circle_files_and_packages(self):
        packages = ("add", "one_op_in_tflite", "if_dynamic", "while_dynamic", "two_tflites")
        for path in [*FORMATS.glob("circle/*"), *(FORMATS / "nnpackage" / p for p in packages)]:
            with self.subTest(path.name):
                self.compare(path)

    @needs_shared
    def test_a_custom_operator_and_the_state_rules(self):
        statuses, y = custom_program(OURS)
        np.testing.assert_array_equal(y, np.float32([0, 1, 2, *[1.1] * 7]))
        self.assertEqual((statuses, y), custom_program(THEIRS))
