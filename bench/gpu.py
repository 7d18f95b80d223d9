"""Race acl_cl against PyTorch with cuDNN in a CUDA graph, and print the tables of the GPU page.

Both go from pinned host input to host output on the same weights, and their results are compared.
Every cache starts empty.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch

from bench.gpu_export import channels_last, export
from bench.gpu_networks import NETWORKS, Network
from bench.gpu_plait import Plait

DTYPES = {"fp32": torch.float32, "fp16": torch.float16}
ROUNDS, SECONDS_A_TURN = 5, 0.1
# The error that a result may have, as a share of the norm of PyTorch's in float32.
TOLERANCES = {"fp32": 1e-3, "fp16": 1e-1}


class Torch:
    """The transfers are part of the graph, so a run is one replay and one wait."""

    def __init__(self, model: Any, sample: Any, layout: Any, dtype: Any) -> None:
        self.model = deepcopy(model).to("cuda", dtype, memory_format=layout)
        self.input = sample.contiguous(memory_format=layout).pin_memory()
        self.dtype = dtype
        with torch.cuda.stream(torch.cuda.Stream()):
            for _ in range(3):  # cuDNN searches its algorithms here.
                self.result = self.compute().cpu().pin_memory()
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph):
            self.result.copy_(self.compute(), non_blocking=True)

    def compute(self) -> Any:
        return self.model(self.input.to("cuda", non_blocking=True).to(self.dtype)).float()

    def run(self) -> None:
        self.graph.replay()
        torch.cuda.synchronize()


def medians_ms(runs: list[Callable[[], None]]) -> list[float]:
    """They take turns, so that a drift in the machine's speed touches them all."""
    samples: list[list[float]] = [[] for _ in runs]
    for _ in range(ROUNDS):
        for run, times in zip(runs, samples, strict=True):
            run()
            stop = time.perf_counter() + SECONDS_A_TURN
            while (start := time.perf_counter()) < stop:
                run()
                times.append(time.perf_counter() - start)
    return [statistics.median(times) * 1e3 for times in samples]


def row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def print_profile(title: str, steps: list[dict[str, Any]]) -> None:
    print(f"{title}: {sum(step['seconds'] for step in steps) * 1e6:.0f} us", file=sys.stderr)
    for step in steps:
        rate = step["macs"] / step["seconds"] * 1e-12
        print(f"{step['seconds'] * 1e6:8.1f} us {rate:5.1f} TMAC/s {step['name']}", file=sys.stderr)


def race(options: argparse.Namespace, network: Network, model: Any, path: Path, batch: int) -> str:
    """The rows of one batch size: one for each precision."""
    sample = network.sample(batch)
    is_image = sample.dim() == 4
    values = (sample.permute(0, 2, 3, 1) if is_image else sample).numpy()
    layouts = [torch.contiguous_format, *[torch.channels_last] * is_image]
    wanted = Torch(model, sample, layouts[0], torch.float32)
    wanted.run()
    expected = wanted.result.numpy()
    rows = []
    for precision in options.precisions:
        title = f"{network.title} at batch {batch} in {precision}"
        peers = [Torch(model, sample, layout, DTYPES[precision]) for layout in layouts]
        settings = [f"precision={precision}", f"acl_cl.tune_seconds={options.tune}", *options.set]
        ours = Plait(path, values, settings)
        *peer_times, ms = medians_ms([*(peer.run for peer in peers), ours.run])
        error = np.linalg.norm(ours.output() - expected) / np.linalg.norm(expected)
        if not error < TOLERANCES[precision]:
            sys.exit(f"{title} differs from PyTorch by {error:.2g}")
        steps = ours.steps(profiled_runs=20)
        if options.profile:
            print_profile(title, steps)
        peer_ms = min(peer_times)
        times = f"{peer_ms:.3f}", f"{ms:.3f}", f"{peer_ms / ms:.2f}x"
        rows.append(row(network.title, batch, precision, *times, len(steps), f"{error:.0e}"))
    return "\n".join(rows)


def prepare_times(options: argparse.Namespace, network: Network, path: Path) -> str:
    """Each is a new process. The driver has a cache of its own, which also starts empty."""
    shape = ",".join(map(str, channels_last((1, *network.shape))))
    command = [sys.executable, "-m", "bench.gpu_plait", str(path), shape]
    command += [f"cache_dir={path.with_suffix('.plait')}", *options.set]
    environment = {**os.environ, "CUDA_CACHE_PATH": str(path.with_suffix(".driver"))}
    cold, warm = (float(subprocess.check_output(command, env=environment)) for _ in range(2))
    return row(network.title, f"{cold:.0f}", f"{warm:.0f}")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=NETWORKS, default=list(NETWORKS))
    parser.add_argument("--batches", nargs="+", type=int, default=[1])
    parser.add_argument("--precisions", nargs="+", choices=DTYPES, default=list(DTYPES))
    parser.add_argument("--tune", type=int, default=0, help="seconds for each row")
    parser.add_argument("--set", action="append", default=[], help="a setting for plait")
    parser.add_argument("--profile", action="store_true", help="also list each kernel's time")
    return parser.parse_args()


def main(folder: Path) -> None:
    options = parse_options()
    if not torch.cuda.is_available():
        sys.exit("This benchmark needs an NVIDIA GPU and a PyTorch built for it.")
    os.environ["XDG_CACHE_HOME"] = str(folder)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    versions = f"PyTorch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}"
    print(f"{torch.cuda.get_device_name()}, {versions}\n")
    print(row("Model", "Batch", "Precision", "PyTorch", "plait", "Speed", "Kernels", "Error"))
    print(row("---", *["---:"] * 7))
    prepares = [row("Model", "Cold prepare", "Warm prepare"), row("---", "---:", "---:")]
    for name in options.models:
        network, path = NETWORKS[name], folder / f"{name}.tflite"
        model = network.model()
        path.write_bytes(export(model, network.sample(1)))
        prepares.append(prepare_times(options, network, path))
        for batch in options.batches:
            print(race(options, network, model, path, batch), flush=True)
    print("", *prepares, sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
