"""The manual's Python, run as it is written."""

import contextlib
import re
import shutil
import tempfile
import unittest

from tests.bindings.models import ROOT, SHAPES


def run_page(page: str, **given: object) -> dict[str, object]:
    text = (ROOT / "docs" / page).read_text()
    for block in re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        exec(block, given)
    return given


class Manual(unittest.TestCase):
    def test_the_package_page(self):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            shutil.copytree(SHAPES.parent, "examples/shapes")
            shutil.copy(ROOT / "config/gpu.ini", ".")
            self.assertEqual(run_page("python.md", source=SHAPES)["scores"].shape, (1, 6))

    def test_moving_from_litert(self):
        interpreter = run_page("moving.md")["Interpreter"](model_path=str(SHAPES))
        self.assertEqual(list(interpreter.get_output_details()[0]["shape"]), [1, 6])
