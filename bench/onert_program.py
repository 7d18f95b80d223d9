"""Runs models through onert's own Python binding, on onert's library or on plait's."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

Result = dict[str, Any]


def run_model(path: str, seconds: float) -> Result:
    """Open dimensions are 1, and the inputs are seeded."""
    import onert

    rng = np.random.default_rng(0)
    session = onert.infer.session(path)
    infos = session.get_inputs_tensorinfo()
    ports = [[info.dtype, info.dims] for info in infos + session.get_outputs_tensorinfo()]
    inputs = [
        rng.uniform(0, 1 if info.dtype == "float32" else 100, np.abs(info.dims).astype(int)).astype(
            info.dtype
        )
        for info in infos
    ]
    outputs = [output.tolist() for output in session.infer(inputs)]
    run, times, end = session.session.run, list[float](), time.perf_counter() + seconds
    while (start := time.perf_counter()) < end or not times:
        run()
        times.append(time.perf_counter() - start)
    return {"ports": ports, "outputs": outputs, "seconds": statistics.median(times)}


def run_in_process(path: Path, library_folder: Path | None, seconds: float = 0) -> Result | None:
    """On the libonert.so of that folder, or else onert's own. None if it failed or crashed."""
    environment = {**os.environ, "NUM_THREADS": "1", "LD_LIBRARY_PATH": str(library_folder or "")}
    command = [sys.executable, __file__, str(path), str(seconds)]
    done = subprocess.run(command, env=environment, capture_output=True, check=False)
    return None if done.returncode else dict(json.loads(done.stdout.splitlines()[-1]))


if __name__ == "__main__":
    print(json.dumps(run_model(sys.argv[1], float(sys.argv[2]))))
