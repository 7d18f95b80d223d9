"""Packages from PyPI that import onnxruntime, unmodified, on plait and on ONNX Runtime."""

import importlib.util
import json
import os
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np

PROGRAMS = Path(__file__).with_name("programs")


class Programs(unittest.TestCase):
    def results(self, *command):
        environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
        done = subprocess.run(
            [sys.executable, *command], env=environment, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def compare(self, program):
        """Each program gives the module that ran its models, its answer, and some numbers."""
        engine, answer, numbers = self.results("-m", "plait.onnxruntime", PROGRAMS / program)
        peer, wanted, wanted_numbers = self.results(PROGRAMS / program)
        self.assertEqual((engine.split(".")[0], peer.split(".")[0]), ("plait", "onnxruntime"))
        self.assertEqual(answer, wanted)
        np.testing.assert_allclose(numbers, wanted_numbers, 0, 1e-4)
        return answer

    def test_rapidocr(self):
        self.assertEqual(
            self.compare("read_text.py"), ["Platform 9 departs at 17:45", "Mind the gap"]
        )

    def test_magika(self):
        self.assertEqual(self.compare("name_files.py"), ["c", "markdown", "python", "makefile"])

    @unittest.skipUnless(importlib.util.find_spec("silero_vad"), "silero-vad is not installed")
    def test_silero_vad(self):
        self.assertTrue(self.compare("find_speech.py"))
