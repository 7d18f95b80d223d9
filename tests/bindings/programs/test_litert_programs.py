"""Packages from PyPI that import tflite_runtime, unmodified, on plait and on LiteRT."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent

OFFLINE = """
import sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit(f"the program tried to use the network: {arguments}")

sys.addaudithook(refuse)
"""

# tflite-runtime is LiteRT's former name, and has no wheel for today's numpy. The tensor that
# birdnetlib takes for its embeddings is one that XNNPACK would hide.
LITERT_BY_ITS_OLD_NAME = """
import functools
from ai_edge_litert import interpreter

Interpreter = functools.partial(interpreter.Interpreter, experimental_preserve_all_tensors=True)
"""


def whistles():
    """Six seconds at 48 kHz of falling whistles, three to a second, over faint noise."""
    seconds = np.arange(6 * 48000) / 48000
    phase = seconds * 3 % 1
    pitch = 5000 - 2500 * phase
    tone = np.sin(2 * np.pi * np.cumsum(pitch) / 48000) * np.sin(np.pi * phase) ** 4
    return np.float32(0.5 * tone + np.random.default_rng(0).normal(0, 0.01, len(seconds)))


class Programs(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        np.save(self.folder / "sound.npy", whistles())
        (self.folder / "sitecustomize.py").write_text(OFFLINE)

    def results(self, *command):
        path = os.pathsep.join(filter(None, [str(self.folder), os.environ.get("PYTHONPATH")]))
        settings = {"PYTHONPATH": path, "ORT_DISABLE_TELEMETRY": "1", "PYTHONDONTWRITEBYTECODE": ""}
        done = subprocess.run(
            [sys.executable, *command, self.folder / "sound.npy", self.folder / "results.npz"],
            env=os.environ | settings,
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return dict(np.load(self.folder / "results.npz"))

    def compare(self, program):
        got = self.results("-m", "plait.litert", HERE / program)
        (self.folder / "tflite_runtime").mkdir()
        (self.folder / "tflite_runtime/interpreter.py").write_text(LITERT_BY_ITS_OLD_NAME)
        wanted = self.results(HERE / program)
        self.assertEqual(got.pop("engine"), "plait.litert.interpreter")
        self.assertEqual(wanted.pop("engine"), "ai_edge_litert.interpreter")
        for name, values in wanted.items():
            self.assertTrue(values.size, name)
            if values.dtype.kind == "f":
                tolerance = 1e-4 * np.abs(values).max()
                np.testing.assert_allclose(got[name], values, 0, tolerance, err_msg=name)
            else:
                np.testing.assert_array_equal(got[name], values, name)

    def test_openwakeword(self):
        self.compare("wake_words.py")

    def test_birdnetlib(self):
        self.compare("birds.py")
