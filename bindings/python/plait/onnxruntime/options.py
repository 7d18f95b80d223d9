"""A session's options. Those that only tune ONNX Runtime's own workings are taken and ignored."""

import enum
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from plait.settings import Value

CPU_PROVIDER = "CPUExecutionProvider"
Provider: TypeAlias = str | tuple[str, dict[str, Any]]


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(enum.IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


@dataclass(slots=True)
class SessionOptions:
    """Only `intra_op_num_threads` has an effect. With 0, plait chooses."""

    intra_op_num_threads: int = 0
    inter_op_num_threads: int = 0
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    enable_profiling: bool = False
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    optimized_model_filepath: str = ""
    profile_file_prefix: str = "onnxruntime_profile_"
    _entries: dict[str, str] = field(default_factory=dict, repr=False)

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        if key not in self._entries:
            raise RuntimeError(f"the options have no entry {key!r}")
        return self._entries[key]

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        """plait compiles for each shape that it meets, so it needs no hint."""


@dataclass(slots=True)
class RunOptions:
    """A run does not start if `terminate` is set."""

    terminate: bool = False
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    only_execute_path_to_fetches: bool = False

    def add_run_config_entry(self, key: str, value: str) -> None:
        """Such entries tune ONNX Runtime alone."""


def settings_for(options: SessionOptions, providers: Sequence[Provider] | None) -> dict[str, Value]:
    """The CPU's provider alone keeps a model on the CPU, unless plait's own settings say more."""
    names = {each if isinstance(each, str) else each[0] for each in providers or ()}
    is_configured = "PLAIT_BACKENDS" in os.environ or "PLAIT_CONFIG" in os.environ
    return {
        "threads": options.intra_op_num_threads if options.intra_op_num_threads > 0 else None,
        "backends": "cpu" if names == {CPU_PROVIDER} and not is_configured else None,
    }


def get_available_providers() -> list[str]:
    return [CPU_PROVIDER]


def get_all_providers() -> list[str]:
    return [CPU_PROVIDER]


def get_device() -> str:
    return "CPU"


def set_default_logger_severity(severity: int) -> None:
    """plait's messages go to Python's logger "plait"."""


def set_default_logger_verbosity(verbosity: int) -> None:
    """plait's messages go to Python's logger "plait"."""


def disable_telemetry_events() -> None:
    """plait has no telemetry."""


def enable_telemetry_events() -> None:
    """plait has no telemetry."""
