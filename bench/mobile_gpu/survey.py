"""Puts acl_cl's kernels through Mesa's compilers for Mali and Adreno. Nothing is executed.

`make bench-mobile-gpu` runs this, and docs/mobile-gpus.md describes it.
"""

import argparse
import dataclasses
import hashlib
import json
import os
import re
import statistics
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.mobile_gpu.listings import Statistics, read_adreno, read_mali

MESA = Path(__file__).with_name("mesa.sh")
KERNELS_IN_A_PROCESS = 40
FORMS = ("float32", "fp16", "int8")


@dataclass(frozen=True)
class Kernel:
    model: str
    step: str
    source: str
    macs: int

    @property
    def name(self) -> str:
        """Kernels that differ only in their function's name share it."""
        return hashlib.sha256(re.sub(r"kernel void \w+", "", self.source).encode()).hexdigest()[:16]

    @property
    def form(self) -> str | None:
        """What it multiplies, if it is a convolution alone and has over a million products."""
        words = self.step.split()
        if words[0] != "CONV_2D" or {"pair", "winograd", "range"} & set(words) or self.macs < 1e6:
            return None
        if "dot" in words:
            return None if "round(" in self.source else "int8"  # Dynamic range quantises too.
        return "fp16" if "half" in words else "float32"


@dataclass(frozen=True)
class Device:
    name: str
    options: argparse.Namespace

    @property
    def is_mali(self) -> bool:
        return self.name.startswith("g")

    @property
    def folder(self) -> Path:
        return Path(self.options.store, self.name)

    def run_compiler(
        self, arguments: list[str], listing: bool
    ) -> subprocess.CompletedProcess[bytes]:
        program = self.options.arm_compiler if self.is_mali else self.options.compiler
        debug = {
            "BIFROST_MESA_DEBUG": "shaderdb,shaders" if listing else "shaderdb",
            "IR3_SHADER_DEBUG": "cs",
        }
        return subprocess.run(
            [MESA, self.options.store, self.name, program, *arguments],
            env=os.environ | debug,
            capture_output=True,
            check=False,
        )

    def describe(self) -> None:
        self.folder.mkdir(exist_ok=True)
        if (self.folder / "answers").exists():
            return
        done = self.run_compiler([], listing=False)
        if done.returncode:
            sys.exit(f"{self.name}: {done.stderr.decode()[-2000:]}")
        (self.folder / "answers").write_bytes(done.stdout)


def kernels_of(device: Device, model: Path, precision: str) -> list[Kernel]:
    options = device.options
    stand_in = {
        "LD_PRELOAD": str(Path(options.stand_in).resolve()),
        "ANSWERS": str(device.folder / "answers"),
        "OPTIONS": str(device.folder / "options"),
    }
    settings = ["backends=acl_cl", "cache_size=0", f"precision={precision}", *options.set]
    plan = subprocess.run(
        [options.plait, "plan", "--json", next(model.glob("model.*"))]
        + [f"--set={setting}" for setting in settings],
        env=os.environ | stand_in,
        stdout=subprocess.PIPE,
        check=True,
    )
    return [
        Kernel(f"{model.name} in {precision}", step["name"], step["source"], step["macs"])
        for partition in json.loads(plan.stdout)["partitions"]
        for step in partition["steps"]
        if partition["backend"] == "acl_cl"
    ]


def compile_kernels(device: Device, kernels: list[Kernel], listing: bool) -> None:
    """Leaves each one's source and statistics in the device's folder, for later runs too."""
    paths = [device.folder / f"{kernel.name}.cl" for kernel in kernels]
    for kernel, path in zip(kernels, paths, strict=True):
        path.write_text(kernel.source)
    build_options = (device.folder / "options").read_text()
    printed = device.run_compiler([build_options, *map(str, paths)], listing).stderr.decode()
    for path in paths:
        text = printed.rpartition(f"KERNEL {path}\n")[2].partition("\nKERNEL ")[0]
        if "\nPRIVATE " not in text:
            sys.exit(f"{path} failed to build:\n{text[:2000]}")
        found = (read_mali if device.is_mali else read_adreno)(text)
        path.with_suffix(".json").write_text(json.dumps(dataclasses.asdict(found)))


def measure(device: Device, kernels: list[Kernel]) -> dict[Kernel, Statistics]:
    """Mali's listing is slow to make, so only the kernels that need it get one."""
    results = {kernel: device.folder / f"{kernel.name}.json" for kernel in kernels}
    new = [kernel for kernel, path in results.items() if not path.exists()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = []
        for listing in (True, False):
            some = [kernel for kernel in new if bool(kernel.form) == listing]
            jobs += [
                pool.submit(compile_kernels, device, some[at : at + KERNELS_IN_A_PROCESS], listing)
                for at in range(0, len(some), KERNELS_IN_A_PROCESS)
            ]
        for job in jobs:
            job.result()
    return {kernel: Statistics(**json.loads(path.read_text())) for kernel, path in results.items()}


def report(device: Device, measured: dict[Kernel, Statistics]) -> None:
    spilling = [kernel for kernel, found in measured.items() if found.spills]
    crowded = sum(not found.full_occupancy for found in measured.values())
    print(
        f"{device.name}: {len(measured)} kernels, {len(spilling)} spill or use private memory, "
        f"{crowded} are below full occupancy, "
        f"and the most registers are {max(found.registers for found in measured.values())}"
    )
    for kernel in spilling:
        print(f"  spills: {kernel.model}, {kernel.step}: {device.folder / kernel.name}.cl")
    rates = defaultdict(list)
    for kernel, found in measured.items():
        if kernel.form and found.instructions_per_product:
            rates[kernel.form].append(64 * found.instructions_per_product)
    for form in (form for form in FORMS if rates[form]):
        median = statistics.median(rates[form])
        ratio = ""
        if form != "float32" and rates["float32"]:
            ratio = f", {median / statistics.median(rates['float32']):.2f} of float32's"
        print(
            f"  {form}: {median:.0f} instructions for 64 multiply-adds in the median of "
            f"{len(rates[form])} convolutions' loops{ratio}; {max(rates[form]):.0f} at worst"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models", nargs="+", type=Path, help="folders that hold a model.tflite or model.circle"
    )
    parser.add_argument("--devices", nargs="+", default=["g610", "a750"], help="as in mesa.sh")
    parser.add_argument("--precisions", nargs="+", default=["fp32", "fp16"])
    parser.add_argument("--set", action="append", default=[], help="a setting for plait")
    for name in ("store", "plait", "stand-in", "compiler", "arm-compiler"):
        parser.add_argument(f"--{name}", required=True)
    options = parser.parse_args()
    for name in options.devices:
        device = Device(name, options)
        device.describe()
        kernels = {
            kernel.name: kernel
            for model in options.models
            for precision in options.precisions
            for kernel in kernels_of(device, model, precision)
        }
        report(device, measure(device, list(kernels.values())))


if __name__ == "__main__":
    main()
