"""LiteRT's CompiledModel. Inputs and outputs are in the order of the signature's subgraph."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np

from plait.errors import Error, InputError, ModelError
from plait.litert.details import Details
from plait.litert.options import (
    Environment,
    HardwareAccelerator,
    Options,
    settings_for,
)
from plait.litert.tensor_buffer import TensorBuffer
from plait.model import Model
from plait.settings import StrPath
from plait.sharing import open_shared
from plait.signature import Signature
from plait.tensor import Tensor

_UNNAMED = "<placeholder signature>"  # LiteRT's key for a model that has no signature.
_HOST_MEMORY = 1  # Among LiteRT's kinds of buffer.

Item = TypeVar("Item")


@dataclass
class _Entry:
    key: str
    signature: Signature
    inputs: tuple[Tensor, ...]
    """With the shapes that were last asked for."""
    output_names: list[str]


@contextlib.contextmanager
def _as_runtime_error() -> Iterator[None]:
    try:
        yield
    except (Error, OSError) as error:
        raise RuntimeError(str(error)) from error


def _at(items: Sequence[Item], index: int, role: str) -> Item:
    if not 0 <= index < len(items):
        raise RuntimeError(f"{role} index {index} is out of range: there are {len(items)}")
    return items[index]


def _named(items: Mapping[str, Item], name: str, role: str) -> Item:
    if name not in items:
        raise RuntimeError(f"{role} {name!r} not found: there are {[*items]}")
    return items[name]


def _by_name(ports: Sequence[Tensor]) -> dict[str, Tensor]:
    return {port.name: port for port in ports}


def _new_buffer(port: Tensor) -> TensorBuffer:
    with _as_runtime_error():
        if port.dtype.hasobject:
            raise InputError(f"'{port.name}' holds strings, which a TensorBuffer cannot")
        return TensorBuffer(np.zeros(port.shape, port.dtype))


def _requirements(port: Tensor) -> Details:
    size = port.dtype.itemsize * int(np.prod(port.shape))
    return {"buffer_size": size, "supported_types": [_HOST_MEMORY]}


class CompiledModel:
    """Made by `from_file` or `from_buffer`. `model` is the plait.Model underneath."""

    def __init__(self, model: Model, environment: Environment) -> None:
        self.model, self.environment = model, environment
        signatures: Mapping[str, Signature] = model.signatures or {_UNNAMED: model}
        self._entries = [
            _Entry(key, signature, signature.inputs, [port.name for port in signature.outputs])
            for key, signature in signatures.items()
        ]
        self._by_key = {entry.key: entry for entry in self._entries}

    @classmethod
    def from_file(
        cls,
        model_path: StrPath,
        hardware_accel: HardwareAccelerator | None = None,
        environment: Environment | None = None,
        options: Options | None = None,
    ) -> Self:
        return cls._open(model_path, hardware_accel, environment, options)

    @classmethod
    def from_buffer(
        cls,
        model_data: bytes,
        hardware_accel: HardwareAccelerator | None = None,
        environment: Environment | None = None,
        options: Options | None = None,
    ) -> Self:
        return cls._open(model_data, hardware_accel, environment, options)

    @classmethod
    def _open(
        cls,
        source: StrPath | bytes,
        hardware: HardwareAccelerator | None,
        environment: Environment | None,
        options: Options | None,
    ) -> Self:
        if options and hardware is not None:
            raise ValueError("Only one of `options` and `hardware_accel` may be given")
        settings = settings_for(options or Options(hardware or HardwareAccelerator.CPU))
        with _as_runtime_error():
            model = open_shared(source, settings)
            # Its open sizes may be yet to come.
            with contextlib.suppress(InputError, ModelError):
                next(iter(model.signatures.values()), model).prepare()
        return cls(model, environment or Environment.create())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def close(self) -> None:
        for name in ("model", "_entries", "_by_key"):
            vars(self).pop(name, None)

    def get_num_signatures(self) -> int:
        return len(self._entries)

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        return {
            entry.key: {"inputs": [*_by_name(entry.inputs)], "outputs": [*entry.output_names]}
            for entry in self._entries
        }

    def get_signature_by_index(self, index: int) -> dict[str, Any]:
        key = self._entry(index).key
        return {"key": key, **self.get_signature_list()[key]}

    def get_signature_index(self, key: str) -> int:
        return [*self._by_key].index(key) if key in self._by_key else -1

    def get_input_tensor_details(self, signature_key: str) -> dict[str, Details]:
        signature = self._keyed(signature_key).signature
        return self._describe(signature, signature.inputs)

    def get_output_tensor_details(self, signature_key: str) -> dict[str, Details]:
        entry = self._keyed(signature_key)
        return self._describe(entry.signature, self._outputs(entry))

    def get_input_buffer_requirements(self, input_index: int, signature_index: int = 0) -> Details:
        return _requirements(_at(self._entry(signature_index).inputs, input_index, "Input"))

    def get_output_buffer_requirements(
        self, output_index: int, signature_index: int = 0
    ) -> Details:
        outputs = self._outputs(self._entry(signature_index))
        return _requirements(_at(outputs, output_index, "Output"))

    def is_fully_accelerated(self) -> bool:
        """Whether no operator is left to the slow reference."""
        with _as_runtime_error():
            plans = [entry.signature.plan() for entry in self._entries]
        return all(node["backend"] != "reference" for plan in plans for node in plan["nodes"])

    def create_input_buffers(self, signature_index: int) -> list[TensorBuffer]:
        return [_new_buffer(port) for port in self._entry(signature_index).inputs]

    def create_output_buffers(self, signature_index: int) -> list[TensorBuffer]:
        return [_new_buffer(port) for port in self._outputs(self._entry(signature_index))]

    def create_input_buffer_by_name(self, signature_key: str, input_name: str) -> TensorBuffer:
        inputs = _by_name(self._keyed(signature_key).inputs)
        return _new_buffer(_named(inputs, input_name, "Input"))

    def create_output_buffer_by_name(self, signature_key: str, output_name: str) -> TensorBuffer:
        outputs = _by_name(self._outputs(self._keyed(signature_key)))
        return _new_buffer(_named(outputs, output_name, "Output"))

    def resize_input_tensor(
        self, input_index: int, dims: Sequence[int], signature_index: int = 0, strict: bool = True
    ) -> None:
        entry = self._entry(signature_index)
        port = _at(entry.inputs, input_index, "Input")
        if strict and not port.allows(tuple(dims)):
            raise RuntimeError(f"With strict, only the open dimensions of {port} may change")
        with _as_runtime_error():
            entry.signature.resize(input_index, dims)
        entry.inputs = entry.signature.inputs

    def resize_input_tensor_by_name(
        self, signature_key: str, input_name: str, dims: Sequence[int], strict: bool = True
    ) -> None:
        names = self.get_signature_list().get(signature_key, {}).get("inputs", [])
        if input_name not in names:
            raise ValueError(f"There is no input {input_name!r} of a signature {signature_key!r}")
        signature_index = self.get_signature_index(signature_key)
        self.resize_input_tensor(names.index(input_name), dims, signature_index, strict)

    def run_by_name(
        self,
        signature_key: str,
        input_map: Mapping[str, TensorBuffer],
        output_map: Mapping[str, TensorBuffer],
    ) -> None:
        entry = self._keyed(signature_key)
        inputs = [_named(input_map, port.name, "Input buffer") for port in entry.inputs]
        outputs = [_named(output_map, name, "Output buffer") for name in entry.output_names]
        self._run(entry, inputs, outputs)

    def run_by_index(
        self,
        signature_index: int,
        input_buffers: Sequence[TensorBuffer],
        output_buffers: Sequence[TensorBuffer],
    ) -> None:
        self._run(_at(self._entries, signature_index, "Signature"), input_buffers, output_buffers)

    def _entry(self, index: int) -> _Entry:
        return _at(self._entries, index, "Signature")

    def _keyed(self, key: str) -> _Entry:
        return _named(self._by_key, key, "Signature")

    def _outputs(self, entry: _Entry) -> tuple[Tensor, ...]:
        with _as_runtime_error():
            entry.signature.prepare()
        return entry.signature.outputs

    def _describe(self, signature: Signature, ports: Sequence[Tensor]) -> dict[str, Details]:
        return {
            port.name: {
                "name": signature.describe(port.index).name,
                "index": port.index,
                "dtype": port.type_name,
                "shape": list(port.shape),
            }
            for port in ports
        }

    def _run(
        self, entry: _Entry, inputs: Sequence[TensorBuffer], outputs: Sequence[TensorBuffer]
    ) -> None:
        if len(inputs) != len(entry.inputs) or len(outputs) != len(entry.output_names):
            raise RuntimeError(
                f"Signature {entry.key!r} takes {len(entry.inputs)} input and "
                f"{len(entry.output_names)} output buffers, not {len(inputs)} and {len(outputs)}"
            )
        arrays = tuple(map(TensorBuffer._as_input, inputs, entry.inputs))
        spares = tuple(map(TensorBuffer._held, outputs))
        try:
            results = entry.signature.run(arrays, spares, True)
        except Error as error:
            raise RuntimeError(str(error)) from error
        if results is not spares:
            for buffer, result in zip(outputs, results, strict=True):
                buffer._start_as(result.dtype, result.shape)[...] = result
