"""plait.onnxruntime beside the real one, and plait.Model on an ONNX file."""

import pickle
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
from graphs import Graph, onnxruntime

import plait
import plait.onnxruntime


class Sessions(unittest.TestCase):
    def setUp(self):
        g = Graph()
        y = g.MatMul(g.input(g.noise(3, 40)), g.noise(40, 50))
        self.names, self.feed = [y, g.Relu(y)], g.feed
        model = g.model(self.names)
        for port, width in zip(
            (*model.graph.input, *model.graph.output), (40, 50, 50), strict=True
        ):
            port.CopyFrom(onnx.helper.make_tensor_value_info(port.name, 1, ["rows", width]))
        model.producer_name, model.doc_string, model.model_version = "tests", "Zwölf", 12
        onnx.helper.set_model_props(model, {"labels": "a\nb", "empty": ""})
        self.path = Path(self.enterContext(tempfile.TemporaryDirectory()), "model.onnx")
        onnx.save(model, self.path, save_as_external_data=True, location="weights.data")
        self.ours = plait.onnxruntime.InferenceSession(
            self.path, providers=["CPUExecutionProvider"]
        )
        self.theirs = onnxruntime.InferenceSession(self.path)

    def test_descriptions(self):
        def describe(session):
            ports = (*session.get_inputs(), *session.get_outputs())
            meta = session.get_modelmeta()
            fields = vars(self.ours.get_modelmeta())
            return [(p.name, p.type, p.shape) for p in ports], [getattr(meta, f) for f in fields]

        self.assertEqual(describe(self.ours), describe(self.theirs))

    def test_outputs_come_in_the_order_asked_for(self):
        for names in None, [], self.names[::-1], self.names[1:]:
            got, wanted = self.ours.run(names, self.feed), self.theirs.run(names, self.feed)
            np.testing.assert_allclose(got, wanted, atol=1e-5, strict=True)

    def test_mistakes_are_refused(self):
        ((name, x),) = self.feed.items()
        for names, feed, words in (
            (None, {}, "the inputs are"),
            (None, {name: x, "more": x}, "the inputs are"),
            (["absent"], self.feed, "the outputs are"),
            (None, {name: x[:, :7]}, "where the model has"),
            (None, {name: x.astype(np.int64)}, "int64 was given"),
        ):
            with self.assertRaisesRegex(plait.InputError, words):
                self.ours.run(names, feed)

    def test_threads_share_a_session(self):
        (name,) = self.feed
        feeds = [{name: np.full((rows, 40), rows, np.float32)} for rows in range(1, 60)]
        with ThreadPoolExecutor(4) as pool:
            for feed, got in zip(
                feeds, pool.map(lambda feed: self.ours.run(None, feed), feeds), strict=True
            ):
                np.testing.assert_allclose(got, self.theirs.run(None, feed), atol=1e-3)

    def test_the_thread_count_is_taken(self):
        options = plait.onnxruntime.SessionOptions()
        options.intra_op_num_threads = 3
        self.assertEqual(
            plait.onnxruntime.InferenceSession(self.path, options)._model.plan()["threads"], 3
        )

    def test_a_pickle_holds_the_weights_file_too(self):
        pickled = pickle.dumps(plait.Model(self.path))
        self.path.with_name("weights.data").unlink()
        np.testing.assert_array_equal(
            pickle.loads(pickled)(**self.feed), self.ours.run(None, self.feed)
        )
