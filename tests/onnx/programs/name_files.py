import json
import sys
from pathlib import Path

import onnxruntime
from magika import Magika

root = Path(__file__).parents[3]
files = [root / name for name in ("core/ir/builder.c", "README.md", "bench/race.py", "Makefile")]
found = Magika().identify_paths(files)
labels, scores = [str(each.output.label) for each in found], [each.score for each in found]
json.dump([onnxruntime.InferenceSession.__module__, labels, scores], sys.stdout)
