"""LiteRT's ways of choosing hardware, as plait's settings."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from plait.model import backends
from plait.settings import Value

NO_DELEGATES = "plait has backends in place of delegates: set PLAIT_BACKENDS, or pass `settings`"


class DelegateError(ValueError, OSError):
    """Scripts catch the first for a delegate that cannot start, the second for a missing one."""


class Delegate:
    def __init__(self, library: str, options: Mapping[str, object] | None = None) -> None:
        raise DelegateError(f"Failed to load delegate from {library}: {NO_DELEGATES}")


def load_delegate(library: str, options: Mapping[str, object] | None = None) -> Delegate:
    """Always fails, so that a script goes on as it does on a machine without the accelerator."""
    return Delegate(library, options)


class HardwareAccelerator(enum.IntFlag):
    CPU = 1
    GPU = 2
    NPU = 4


class CpuKernelMode(enum.IntEnum):
    DELEGATE = 0
    XNNPACK = 0
    REFERENCE = 1
    BUILTIN = 2


@dataclass
class CpuOptions:
    """Only the first two have an effect. 0 threads leaves the number to plait."""

    num_threads: int = 0
    kernel_mode: CpuKernelMode | None = None
    enable_ynnpack: bool = False
    xnnpack_flags: int | None = None
    xnnpack_weight_cache_path: str = ""


@dataclass
class GpuOptions:
    """These tune LiteRT's GPU code and have no effect. plait's arithmetic is fp32 by default."""

    enforce_f32: bool = False
    constant_tensor_sharing: bool = False
    infinite_float_capping: bool = False
    benchmark_mode: bool = False
    allow_src_quantized_fc_conv_ops: bool = False
    hint_waiting_for_completion: bool = False


class Options:
    def __init__(
        self,
        hardware_accelerators: HardwareAccelerator = HardwareAccelerator.CPU,
        cpu_options: CpuOptions | None = None,
        gpu_options: GpuOptions | None = None,
    ) -> None:
        self.hardware_accelerators = hardware_accelerators
        self.cpu_options = cpu_options or CpuOptions()
        self.gpu_options = gpu_options or GpuOptions()

    @classmethod
    def create(cls) -> Self:
        return cls()


def settings_for(options: Options) -> dict[str, Value]:
    """LiteRT's default, the CPU, leaves the choice of backends to plait and its settings."""
    wanted, cpu = options.hardware_accelerators, options.cpu_options
    settings: dict[str, Value] = {"threads": cpu.num_threads or None}
    on_cpu = "reference" if cpu.kernel_mode == CpuKernelMode.REFERENCE else "cpu"
    found = backends() if wanted & HardwareAccelerator.GPU else []
    gpus = [each["name"] for each in found if each["kind"] == "accelerator" and each["available"]]
    if gpus:
        settings["backends"] = [*gpus, on_cpu]
    elif not wanted & HardwareAccelerator.CPU:
        raise RuntimeError(f"plait has no backend here for {wanted!r}; add HardwareAccelerator.CPU")
    elif on_cpu == "reference":
        settings["backends"] = on_cpu
    return settings


@dataclass(frozen=True)
class EnvironmentOptions:
    """Where LiteRT finds its own libraries, of which plait needs none."""

    runtime_path: str | None = None
    compiler_plugin_path: str = ""
    dispatch_library_path: str = ""
    compiler_cache_dir: str = ""


@dataclass
class Environment:
    """It holds only its options: each of plait's models finds its own backends."""

    options: EnvironmentOptions

    @classmethod
    def create(cls, options: EnvironmentOptions | str | None = None, **paths: str) -> Self:
        if isinstance(options, EnvironmentOptions):
            return cls(options)
        return cls(EnvironmentOptions(**({"runtime_path": options} if options else {}), **paths))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def close(self) -> None:
        """There is nothing to release."""
