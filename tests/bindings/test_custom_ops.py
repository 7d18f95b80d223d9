"""InterpreterWithCustomOps, with a kernel that is compiled against the package's library."""

import ctypes
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from ai_edge_litert import pywrap_genai_ops

import plait
from plait.litert import InterpreterWithCustomOps
from tests.bindings import models
from tests.bindings.models import ROOT


def opened(*registerers, **others):
    return InterpreterWithCustomOps(
        registerers, model_content=models.custom("Accumulate"), **others
    )


def result_of(interpreter, *values):
    interpreter.resize_tensor_input(0, [len(values)])
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, np.float32(values))
    interpreter.invoke()
    return interpreter.get_tensor(2).tolist()


class CustomOperators(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        built = Path(cls.enterClassContext(tempfile.TemporaryDirectory()), "libaccumulate.so")
        libraries = Path(plait.__file__).absolute().with_name("lib")
        includes = [f"-I{ROOT / folder}" for folder in ("bindings/litert/include", "core/include")]
        links = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-ltensorflowlite_c"]
        source = ROOT / "tests/bindings/accumulate.cc"
        subprocess.run(
            ["c++", "-shared", "-fPIC", *includes, source, *links, "-o", built], check=True
        )
        cls.library = ctypes.CDLL(str(built), ctypes.RTLD_GLOBAL)

    def test_by_name_and_by_function_each_with_its_own_state(self):
        by_name = opened("RegisterAccumulate")
        by_function = opened(
            lambda pointer: self.library.RegisterAccumulate(ctypes.c_void_p(pointer))
        )
        self.assertEqual(result_of(by_name, 1, 2), [-1, -2])
        self.assertEqual(result_of(by_name, 1, 2), [-2, -4])
        self.assertEqual(result_of(by_function, 1, 2, 3), [-1, -2, -3])

    def test_reading_an_inner_tensor_does_not_run_the_kernel_again(self):
        interpreter = opened("RegisterAccumulate")
        result_of(interpreter, 1, 2)
        self.assertRaisesRegex(ValueError, "preserve_all", interpreter.get_tensor, 1)
        interpreter = opened("RegisterAccumulate", experimental_preserve_all_tensors=True)
        for wanted in ([1, 2], [2, 4]):
            result_of(interpreter, 1, 2)
            self.assertEqual(interpreter.get_tensor(1).tolist(), wanted)

    def test_a_registerer_that_was_built_for_litert_is_skipped(self):
        with self.assertLogs("plait", "WARNING") as logged:
            interpreter = opened(pywrap_genai_ops.GenAIOpsRegisterer)
        self.assertIn("pywrap_genai_ops", logged.output[0])
        self.assertRaisesRegex(RuntimeError, "Accumulate", interpreter.allocate_tensors)

    def test_so_is_one_that_python_code_calls(self):
        def scribble(pointer):
            ctypes.memset(pointer + 64, 1, 1)

        for foreign in (lambda pointer: pywrap_genai_ops.GenAIOpsRegisterer(pointer), scribble):
            with self.assertLogs("plait", "WARNING") as logged:
                interpreter = opened(foreign, "RegisterAccumulate")
            self.assertIn(foreign.__name__, logged.output[0])
            self.assertEqual(result_of(interpreter, 1, 2), [-1, -2])

    def test_a_registerers_exception_reaches_the_caller(self):
        self.assertRaises(ZeroDivisionError, opened, lambda pointer: pointer / 0)
