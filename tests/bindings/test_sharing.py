"""Interpreters over one model share its weights, and nothing else."""

import multiprocessing
import os
import tempfile
import threading
import unittest
import weakref
from pathlib import Path
from unittest import mock

import numpy as np

from plait.litert import CompiledModel, Interpreter
from tests.bindings import models


def weights_of(opened):
    return opened.model._model


def result_of(interpreter, x):
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, x)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


class Sharing(unittest.TestCase):
    def setUp(self):
        self.path = Path(self.enterContext(tempfile.TemporaryDirectory()), "model.tflite")
        self.path.write_bytes(models.dense(1))

    def test_one_file_or_one_content(self):
        link = self.path.with_name("link")
        link.symlink_to(self.path)
        first = Interpreter(self.path)
        for other in (
            Interpreter(str(self.path)),
            Interpreter(link),
            CompiledModel.from_file(link),
        ):
            self.assertIs(weights_of(other), weights_of(first))
        a, b, c = (Interpreter(model_content=models.dense(weight)) for weight in (1, 1, 2))
        self.assertIs(weights_of(a), weights_of(b))
        self.assertIsNot(weights_of(a), weights_of(c))

    def test_other_settings_are_honoured(self):
        first = Interpreter(self.path)
        with mock.patch.dict(os.environ, PLAIT_BACKENDS="reference"):
            by_variable = Interpreter(self.path)
        for other in (by_variable, Interpreter(self.path, settings={"backends": "reference"})):
            self.assertEqual(other.model.plan()["nodes"][0]["backend"], "reference")
        self.assertNotEqual(first.model.plan()["nodes"][0]["backend"], "reference")

    def test_a_rewritten_file_is_read_again_even_if_its_times_stay(self):
        first, x = Interpreter(self.path), np.ones((1, 256), np.float32)
        with mock.patch("plait.sharing._stamp", return_value=()):
            self.assertEqual(result_of(second := Interpreter(self.path), x)[0, 0], 256)
            self.path.write_bytes(models.dense(2))
            self.assertEqual(result_of(Interpreter(self.path), x)[0, 0], 512)
        self.assertEqual(result_of(Interpreter(self.path), x)[0, 0], 512)
        del first, second

    def test_state_shapes_and_outputs_are_not_shared(self):
        x = np.ones((1, 2), np.float32)
        first = Interpreter(
            model_content=models.running_sum(), experimental_preserve_all_tensors=True
        )
        self.assertEqual(result_of(first, x)[0, 0], -1)
        first.resize_tensor_input(0, [5, 2])
        second = Interpreter(model_content=models.running_sum())
        self.assertIs(weights_of(first), weights_of(second))
        self.assertEqual(result_of(second, x)[0, 0], -1)
        self.assertEqual(len(second.model.outputs), 1)

    def test_a_fork_while_another_thread_opens_a_model(self):
        opening, forked = threading.Event(), threading.Event()

        def slow_digest(files):
            opening.set()
            forked.wait(10)
            return {}

        with mock.patch("plait.sharing._digests_of_new", slow_digest):
            thread = threading.Thread(target=Interpreter, args=[self.path])
            thread.start()
            opening.wait()
        child = multiprocessing.get_context("fork").Process(target=Interpreter, args=[self.path])
        child.start()
        forked.set()
        thread.join()
        child.join(10)
        child.kill()
        self.assertEqual(child.exitcode, 0)

    def test_an_interpreter_goes_as_soon_as_it_is_dropped(self):
        interpreter = Interpreter(model_content=models.counter())
        interpreter.get_signature_runner("scale")(by=np.float32([1]))
        model = weakref.ref(interpreter.model)
        del interpreter
        self.assertIsNone(model())
