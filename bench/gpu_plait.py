"""plait's side of the GPU race. As a program, it prints the milliseconds of one prepare."""

import ctypes
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from bench.libplait import Array, Library


class Plait:
    """A model on acl_cl alone. The session's own buffers, which it runs on, are pinned."""

    def __init__(self, library: Library, path: Path, images: Array, settings: list[str]) -> None:
        self.library = library
        model = library.open_model(path, ["backends=acl_cl", "strict=true", *settings])
        self.session = library.make("session_new", model)
        library.c.plait_model_free(model)
        library.set_input(self.session, 0, images)
        start = time.perf_counter()  # Asking for the pinned input has made the OpenCL context.
        library.call("session_prepare", self.session)
        self.prepare_ms = (time.perf_counter() - start) * 1e3

    def run(self) -> None:
        self.library.call("session_run", self.session)

    def output(self) -> Array:
        return self.library.output(self.session, 0)

    def steps(self, profiled_runs: int) -> list[dict[str, Any]]:
        self.library.c.plait_session_profile(self.session, True)
        for _ in range(profiled_runs):
            self.run()
        text = self.library.make("report_plan", self.session)
        self.library.c.plait_session_profile(self.session, False)
        (partition,) = json.loads(ctypes.string_at(text))["partitions"]
        self.library.c.free(text)
        return list(partition["steps"])

    def close(self) -> None:
        self.library.c.plait_session_free(self.session)


if __name__ == "__main__":
    library_path, model_path, side, *assignments = sys.argv[1:]
    image = np.zeros((1, int(side), int(side), 3), np.float32)
    print(Plait(Library(Path(library_path)), Path(model_path), image, assignments).prepare_ms)
