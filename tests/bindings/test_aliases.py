"""Programs whose imports of LiteRT mean plait."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

APP = """
import multiprocessing, sys

def modules():
    import tflite_runtime.interpreter as tflite
    from ai_edge_litert import interpreter, schema_py_generated
    from ai_edge_litert.compiled_model import CompiledModel
    classes = tflite.Interpreter, interpreter.Interpreter, CompiledModel
    return {each.__module__.split(".")[0] for each in classes}

if __name__ == "__main__":
    print("numpy" in sys.modules, sys.argv[1:], sys.flags.optimize)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(modules(), pool.apply(modules))
    sys.exit(7)
"""

LATE_CALL = """
import ai_edge_litert.interpreter, plait.litert
for _ in range(2):
    plait.install_aliases()
from ai_edge_litert import interpreter
from tflite_runtime.interpreter import Interpreter
print(interpreter is plait.litert, Interpreter.__module__, interpreter.__spec__.name)
"""


class Aliases(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def python(self, *arguments):
        path = [str(self.folder), *map(os.path.abspath, sys.path)]
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(path)}
        command = [sys.executable, *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    def test_a_program_and_its_children(self):
        (self.folder / "app.py").write_text(APP)
        for program in ([self.folder / "app.py"], ["-m", "app"]):
            done = self.python("-O", "-m", "plait.litert", *program, "--help", "a b")
            wanted = "False ['--help', 'a b'] 1\n{'plait'} {'plait'}\n"
            self.assertEqual((done.stdout, done.returncode), (wanted, 7), done.stderr)

    def test_another_sitecustomize_still_runs(self):
        (self.folder / "sitecustomize.py").write_text("import builtins; builtins.mark = 5")
        self.assertEqual(self.python("-m", "plait.litert", "-c", "print(mark)").stdout, "5\n")

    def test_the_call(self):
        done = self.python("-c", LATE_CALL)
        self.assertEqual(done.stdout, "True plait.litert.interpreter plait.litert\n", done.stderr)

    def test_no_program(self):
        done = self.python("-m", "plait.litert")
        self.assertEqual(done.returncode, 2)
        self.assertIn("tflite_runtime.interpreter", done.stderr)
