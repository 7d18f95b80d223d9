"""plait.Model: arrays in and out, errors, settings and reports."""

import copy
import gc
import json
import os
import pickle
import shutil
import sys
import tempfile
import tracemalloc
import unittest
import weakref
from pathlib import Path
from unittest import mock

import numpy as np
from numpy.testing import assert_array_equal

import plait
from tests.bindings import models
from tests.bindings.models import SHAPES, SHARED, Tensor, one_operator, pictures, result

A, B = np.float32([5, 7]), np.float32([1, 2])


class Arrays(unittest.TestCase):
    def test_inputs_as_people_give_them(self):
        model = plait.Model(models.subtraction())
        read_only = np.frombuffer(A.tobytes(), np.float32)
        misaligned = np.frombuffer(b"." + A.tobytes(), np.float32, offset=1)
        for why, given in [
            ("the model's own type", A),
            ("numpy's default type", np.float64(A)),
            ("a list of ints", [5, 7]),
            ("strided", np.float32([5, 0, 7])[::2]),
            ("big-endian", A.astype(">f4")),
            ("read-only", read_only),
            ("misaligned", misaligned),
            ("unpickled, with a dtype of its own", pickle.loads(pickle.dumps(A))),
        ]:
            with self.subTest(why):
                assert_array_equal(model(given, B), np.float32([4, 5]), strict=True)

    def test_names_shapes_scalars_and_empties(self):
        model = plait.Model(models.any_subtraction())
        assert_array_equal(model(t1=B, t0=A), [4, 5])
        assert_array_equal(model(A, t1=B), [4, 5])
        assert_array_equal(model.run_named({"t0": A, "t1": B})["t2"], [4, 5])
        assert_array_equal(model(np.ones((3, 2), np.float32), B), [[0, -1]] * 3)
        self.assertEqual(model.outputs[0].shape, (3, 2))
        assert_array_equal(model(np.float32(3), 1.0), np.float32(2), strict=True)
        self.assertEqual(model(np.ones((0, 2), np.float32), B).shape, (0, 2))

    def test_large_arrays_are_not_copied_and_results_are_the_callers(self):
        model, x = plait.Model(models.any_subtraction()), np.ones(1 << 20, np.float32)
        first = model(x, 1.0)
        tracemalloc.start()
        second = model(x, np.float32(3))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        self.assertLess(peak, 1.1 * x.nbytes)
        del model
        gc.collect()
        self.assertEqual((first.max(), second.max()), (0, -2))

    def test_results_are_reused_only_where_they_fit(self):
        model = plait.Model(models.any_subtraction())
        for length in (2, 1 << 13):
            x = np.arange(length, dtype=np.float32)
            fitting = np.empty_like(x)
            for spare in (fitting, x, x[1:], np.int32(x), x.repeat(2)[::2], None):
                wanted = x - 1
                (y,) = model.run((x, np.float32(1)), reuse=(spare,))
                assert_array_equal(y, wanted, strict=True)
                self.assertEqual(y is spare, spare is fitting or spare is x)

    def test_a_shape_that_depends_on_data(self):
        model = plait.Model(models.where())
        for count in (1, 5000, 0, 3000):
            assert_array_equal(model(np.arange(6000) < count).ravel(), np.arange(count))

    def test_reuse_when_the_shape_depends_on_data(self):
        model, earlier = plait.Model(models.where()), ()
        for first, count in (0, 5000), (7, 5000), (1, 3000), (2, 5500), (3, 5500):
            wanted = np.arange(first, first + count)
            results = model.run((np.isin(np.arange(6000), wanted),), reuse=earlier)
            assert_array_equal(results[0].ravel(), wanted)
            self.assertEqual(results is earlier, first in (7, 3))
            earlier = results

    def test_results_of_unknown_shape_take_turns_in_memory_that_nothing_refers_to(self):
        model = plait.Model(models.where())

        def numbers(first, count):
            wanted = np.arange(first, first + count)
            result = model(np.isin(np.arange(6000), wanted))
            assert_array_equal(result.ravel(), wanted)
            return result

        numbers(0, 4000)
        held, blocks = numbers(1, 4001)[5:9], []
        for step in range(2, 8):
            latest = numbers(step, 4000 + step)
            blocks.append(weakref.ref(latest.base))
        self.assertEqual(len({id(block()) for block in blocks if block() is not None}), 2)
        self.assertTrue(all(block() is not None for block in blocks))
        assert_array_equal(held.ravel(), [6, 7, 8, 9])
        self.assertIsNone(numbers(3, 10).base)

    def test_strings(self):
        model = plait.Model(models.string_gather())
        self.assertEqual(model(["é", b"a\0", ""], [1, 0, 2]).tolist(), [b"a\0", "é".encode(), b""])
        model.resize(0, [2])
        self.assertEqual(model(np.array(["x", "yz"]), [1]).tolist(), [b"yz"])
        self.assertRaisesRegex(plait.InputError, "str or bytes", model, [1], [0])

    def test_floats_for_a_quantised_model(self):
        quant = {"scale": 0.5, "zero": -3}
        content = one_operator("RELU", [Tensor("int8", (2,), **quant)], result("int8", **quant))
        real = [-1, 0.25, 0.75, 1e30, np.nan]
        assert_array_equal(plait.Model(content, float_io=True)(real), [0, 0, 1, 65, 0])
        self.assertRaisesRegex(plait.InputError, "float_io=True", plait.Model(content), real)

    def test_pinned_input_outlives_its_model(self):
        model = plait.Model(SHAPES)
        x = model.pinned_input()
        x[...] = pictures()
        wanted = model(pictures(2))[:1]
        assert_array_equal(model(x), wanted)
        del model
        gc.collect()
        assert_array_equal(x, pictures())

    def test_pinned_output_is_written_in_place(self):
        model = plait.Model(SHAPES)
        wanted, y = model(pictures()), model.pinned_output()
        self.assertIs(model.run((pictures(),), (y,))[0], y)
        del model
        gc.collect()
        assert_array_equal(y, wanted)

    @models.needs_shared
    def test_published_models(self):
        for name in ("mobilenet_v2_i8", "face_detection_short_f16", "while_dynamic_f32"):
            folder = SHARED / "models" / name
            inputs = tuple(map(np.load, sorted(folder.glob("input_*.npy"))))
            limits = json.loads((folder / "case.json").read_text())["tolerance"]
            for i, got in enumerate(plait.Model(folder / "model.tflite").run(inputs)):
                wanted = np.load(folder / f"output_{i}.npy")
                np.testing.assert_allclose(got, wanted, **limits[i], err_msg=name)


class Errors(unittest.TestCase):
    def test_bad_inputs_leave_the_model_usable(self):
        model = plait.Model(models.subtraction("int32"))
        for words, given, named in [
            ("but 1 were given", ([1],), {}),
            (r"'t0', 't1', but \(\.\.\., 'x'\)", ([1],), {"x": [1]}),
            ("but .*'t0'", ([1], [1]), {"t0": [1]}),
            ("int32, but float32 was given", (A, B), {}),
            ("int32, but uint8 was given", (np.uint8([1]), [1]), {}),
            ("cannot hold", ([2**40], [1]), {}),
            ("but object was given", (None, [1]), {}),
            (r"\[3\] where the model has int32 \[2\]", ([1, 2, 3], [1, 2]), {}),
            ("rank is 9", (np.zeros((1,) * 9, np.int32), [1]), {}),
        ]:
            with self.subTest(words):
                self.assertRaisesRegex(plait.InputError, words, model, *given, **named)
                assert_array_equal(model([3, 4], [1, 1]), [2, 3])

    def test_an_array_of_the_wrong_size_runs_only_if_asked(self):
        model, wide = plait.Model(models.dense(1)), np.ones((1, 512), np.float32)
        words = r"\[1, 512\] where the model has float32 \[1, 256\].*resize\(\)"
        for _ in range(2):
            self.assertRaisesRegex(plait.InputError, words, model, wide)
            self.assertRaisesRegex(plait.InputError, words, model.check, wide)
        self.assertEqual(model(wide.reshape(2, 256)).shape, (2, 256))
        self.assertEqual(model.clone().run((wide,), resize=True)[0].shape, (2, 256))
        model.resize(0, wide.shape)
        self.assertEqual([len(model(x)) for x in (wide, wide[:, :256], wide)], [2, 1, 2])
        for _ in range(2):
            self.assertRaises(plait.InputError, model, np.ones((2, 512), np.float32))

    def test_each_failure_has_its_class(self):
        unknown = one_operator("Mystery", [Tensor("float32")], result("float32"))
        for kind, words, action in [
            (FileNotFoundError, "absent", lambda: plait.Model("absent.tflite")),
            (plait.ModelError, "web page", lambda: plait.Model(b"<!DOCTYPE html><html></html>")),
            (plait.SettingError, "did you mean 'threads'", lambda: plait.Model(SHAPES, thread=1)),
            (plait.FileError, "absent.ini", lambda: plait.Model(SHAPES, config="absent.ini")),
            (plait.LimitError, "max_nodes", lambda: plait.Model(SHAPES, max_nodes=1)),
            (plait.UnsupportedError, "Mystery", plait.Model(unknown).prepare),
            (
                plait.CancelledError,
                "deadline",
                lambda: plait.Model(models.endless(), deadline_ms=5)([0]),
            ),
            (TypeError, "int", lambda: plait.Model(7)),
        ]:
            with self.subTest(kind.__name__):
                self.assertRaisesRegex(kind, words, action)

    def test_warnings_are_logged(self):
        with mock.patch.dict(os.environ, PLAIT_THREDS="1"), self.assertLogs("plait") as logged:
            plait.Model(SHAPES)
        self.assertIn("PLAIT_THREDS", logged.output[0])


class Use(unittest.TestCase):
    def test_signatures_share_state_and_clones_do_not(self):
        model = plait.Model(models.counter())
        self.assertEqual([model([2])[0], model.signatures["add"](step=[3])[0]], [2, 5])
        assert_array_equal(model.signatures["scale"](by=[10]), [[50], [5]])
        self.assertEqual(model.clone()([1])[0], 1)
        model.reset()
        self.assertEqual(model([4])[0], 4)

    def test_settings_reach_the_plan(self):
        def placed(**settings):
            return plait.Model(models.subtraction(), **settings).plan()

        self.assertEqual(placed(threads=3)["threads"], 3)
        for settings in [
            {"backends": ["reference", "cpu"], "strict": True},
            {"settings": {"ops.SUB": "reference"}},
            {"config": models.ROOT / "config/reference.ini"},
        ]:
            self.assertEqual(placed(**settings)["nodes"][0]["backend"], "reference")

    def test_reports(self):
        model = plait.Model(SHAPES)
        model.profile()
        model(pictures())
        self.assertEqual(model.plan()["profiled_runs"], 1)
        self.assertTrue(model.check(pictures(2))["passed"])
        self.assertEqual(model.info()["format"], "tflite")
        self.assertIsNone(model.metadata("absent"))
        self.assertIn("reference", [backend["name"] for backend in plait.backends()])
        self.assertIn("'picture': uint8 [2, 32, 32, 3]", repr(model))

    def test_a_pickle_holds_the_file_and_the_settings(self):
        with tempfile.TemporaryDirectory() as folder:
            model = plait.Model(Path(shutil.copy(SHAPES, folder)), threads=3)
            pickled = pickle.dumps(model)
        restored = pickle.loads(pickled)
        assert_array_equal(restored(pictures()), model(pictures()))
        self.assertEqual(restored.plan()["threads"], 3)

    def test_a_copy_holds_the_model_that_is_open(self):
        x = np.ones((1, 256), np.float32)
        for opened in ("model", "."):
            with self.subTest(opened), tempfile.TemporaryDirectory() as folder:
                path, manifest = Path(folder, "model"), Path(folder, "metadata/MANIFEST")
                path.write_bytes(models.dense(1))
                manifest.parent.mkdir()
                manifest.write_text('{"models": ["model"]}')
                model = plait.Model(Path(folder, opened))
                path.unlink()
                path.write_bytes(models.dense(2))
                for twin in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
                    assert_array_equal(pickle.loads(pickle.dumps(twin))(x), 256 * x)

    def test_a_file_that_is_written_over(self):
        x = np.ones((1, 256), np.float32)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model")
            path.write_bytes(models.dense(1))
            model = plait.Model(path)
            model(x)
            path.write_bytes(b"")
            assert_array_equal([model(x), copy.deepcopy(model)(x)], [256 * x] * 2)
            self.assertRaisesRegex(plait.FileError, "has changed", model.constant, 1)
            self.assertRaisesRegex(plait.FileError, "has changed", pickle.dumps, model)

    def test_content_may_change_after_opening(self):
        content = bytearray(SHAPES.read_bytes())
        model = plait.Model(content)
        content[:] = bytes(len(content))
        assert_array_equal(model(pictures()), plait.Model(SHAPES)(pictures()))

    def test_runs_and_failures_keep_no_references(self):
        model, x = plait.Model(models.subtraction()), np.ones(1 << 13, np.float32)
        before = sys.getrefcount(x)
        y = model(x, x)
        self.assertRaises(plait.InputError, model, x, B)
        gc.collect()
        self.assertEqual((sys.getrefcount(x), sys.getrefcount(y)), (before, before))
