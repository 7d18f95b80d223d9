"""Published models that keep state, over many runs in a row. PLAIT_SHARED is where they lie."""

import json
import os
import unittest
from pathlib import Path

import numpy as np
from runtimes import ROOT, litert_interpreter, run_litert, run_plait

SHARED = Path(os.environ.get("PLAIT_SHARED", ROOT.parent / "shared"))
MODELS = ("dtln_lstm_i8", "lyra_encoder_mixed", "mnist_lstm_f32", "wake_word_stream_i8")
RUNS = 20


def varied_runs(inputs):
    """Each run has the case's inputs rotated further, which keeps their range."""
    return [[np.roll(array, 7 * run) for array in inputs] for run in range(RUNS)]


class StatefulModels(unittest.TestCase):
    def compare(self, content, runs, tolerances):
        wanted = run_litert(litert_interpreter(content), runs)
        *results, after_reset = run_plait(content, [*runs, None, runs[0]])
        for run, pairs in enumerate(zip(results, wanted, strict=True)):
            for got, want, tolerance in zip(*pairs, tolerances, strict=True):
                close = {"atol": tolerance["atol"], "rtol": tolerance["rtol"]}
                np.testing.assert_allclose(1.0 * got, 1.0 * want, err_msg=f"run {run}", **close)
        np.testing.assert_equal(after_reset, results[0])

    def test_models(self):
        for name in MODELS:
            with self.subTest(name):
                folder = SHARED / "models" / name
                inputs = [np.load(path) for path in sorted(folder.glob("input_*.npy"))]
                tolerances = json.loads((folder / "case.json").read_text())["tolerance"]
                self.compare(
                    (folder / "model.tflite").read_bytes(), varied_runs(inputs), tolerances
                )
