"""plait.Model's inner tensors and variables."""

import pickle
import unittest

import numpy as np

import plait
from tests.bindings import models
from tests.bindings.models import SHAPES, pictures

X = np.float32([[1, 2, 3, 4]])


class ChosenOutputs(unittest.TestCase):
    def test_by_name_or_index(self):
        model = plait.Model(models.layers(2), outputs=["row1", 4, "y"])
        product = X @ model.constant(1).T
        wanted = (product, np.tanh(product), plait.Model(models.layers(2))(X))
        for each in (model, model.clone(), pickle.loads(pickle.dumps(model))):
            np.testing.assert_allclose(each(X), wanted, atol=1e-5)
        self.assertEqual(list(model.signatures["main"].run_named({"x": X})), ["row1", "row2", "y"])
        model.signatures["main"].choose_outputs()
        self.assertEqual(list(model.run_named({"x": X})), ["y"])

    def test_the_rest_is_skipped(self):
        model = plait.Model(models.layers(2), outputs="row2")
        self.assertEqual(model(np.tile(X, (3, 1))).shape, (3, 4))
        self.assertEqual(model.describe("row1").shape, (3, 4))
        runs = [node["backend"] is not None for node in model.plan()["nodes"]]
        self.assertEqual(runs, [True, True, False, False])

    def test_each_tensor_has_the_references_value(self):
        model = plait.Model(SHAPES, backends="cpu", strict=True)
        results = [index for operator in model.operators() for index in operator.outputs]
        wanted = plait.Model(SHAPES, backends="reference", outputs=results)(pictures())
        for index, values in zip(results, wanted, strict=True):
            model.choose_outputs([index, results[-1]])
            np.testing.assert_array_equal(model(pictures())[0], values, strict=True)

    def test_mistakes(self):
        model = plait.Model(models.counter())
        for wrong, words in (
            ("ol", "2 .'old'"),
            (9, "no tensor 9"),
            (2**40, "no tensor"),
            (0, "resource"),
        ):
            self.assertRaisesRegex(plait.InputError, words, model.choose_outputs, wrong)
        self.assertEqual(model([2]), 2)


class Variables(unittest.TestCase):
    def test_an_array_is_the_state_and_outlives_the_model(self):
        model = plait.Model(models.running_sum())
        state = model.variable("state")
        state[...] = 10
        np.testing.assert_array_equal(model([[1, 2]]), [[-11, -12]])
        self.assertRaisesRegex(plait.InputError, "still", model.resize_variable, "state", (9, 2))
        self.assertRaisesRegex(plait.InputError, "no operator's state", model.variable, "x")
        del model
        np.testing.assert_array_equal(state, [[11, 12]])
