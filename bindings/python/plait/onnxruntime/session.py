"""InferenceSession, and the descriptions that it gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from plait.errors import CancelledError, InputError
from plait.model import Model
from plait.onnxruntime.options import (
    CPU_PROVIDER,
    Provider,
    RunOptions,
    SessionOptions,
    settings_for,
)
from plait.settings import StrPath
from plait.signature import Report
from plait.tensor import Array

_TYPE_NAMES = {"float32": "float", "float64": "double"}
_OWN_METADATA = "onnx."
_NO_VERSION = 2**63 - 1


@dataclass(frozen=True)
class NodeArg:
    """An input or an output. An open axis is its name, or None if it has none."""

    name: str
    type: str
    shape: list[int | str | None]

    @classmethod
    def from_report(cls, tensor: Report) -> "NodeArg":
        axes = enumerate(zip(tensor["shape"], tensor["dim_names"], strict=True))
        shape = [name if axis in tensor["open_dims"] else size for axis, (size, name) in axes]
        element = _TYPE_NAMES.get(tensor["dtype"], tensor["dtype"])
        return cls(tensor["name"], f"tensor({element})", shape)


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    graph_name: str
    graph_description: str
    domain: str
    description: str
    version: int
    custom_metadata_map: dict[str, str]


def _decoded(strings: Array) -> Array:
    return np.array([text.decode() for text in strings.flat], object).reshape(strings.shape)


class InferenceSession:
    """A model to run. Threads may run it at the same time, and share its weights."""

    def __init__(
        self,
        path_or_bytes: StrPath | bytes,
        sess_options: SessionOptions | None = None,
        providers: Sequence[Provider] | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
        **ignored: object,
    ) -> None:
        self._options = sess_options or SessionOptions()
        self._model = Model(path_or_bytes, settings=settings_for(self._options, providers))
        self._idle = [self._model]
        self._input_names = [tensor.name for tensor in self._model.inputs]
        self._positions = {tensor.name: i for i, tensor in enumerate(self._model.outputs)}
        self._gives_strings = any(tensor.type_name == "string" for tensor in self._model.outputs)

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, ArrayLike],
        run_options: RunOptions | None = None,
    ) -> list[Array]:
        """Returns new arrays for the named outputs or, with none named, for all."""
        try:
            inputs = tuple([input_feed[name] for name in self._input_names])
            positions = [self._positions[name] for name in output_names or ()]
        except KeyError:
            raise self._misnamed(output_names, input_feed) from None
        if len(input_feed) != len(inputs):
            raise self._misnamed(output_names, input_feed)
        if run_options and run_options.terminate:
            raise CancelledError("the run's options ask it to terminate")
        try:
            model = self._idle.pop()
        except IndexError:
            model = self._model._on_same_weights()
        try:
            outputs = model.run(inputs)
        finally:
            self._idle.append(model)
        if self._gives_strings:
            outputs = tuple(_decoded(each) if each.dtype.hasobject else each for each in outputs)
        return [outputs[i] for i in positions] if positions else list(outputs)

    def _misnamed(self, outputs: Sequence[str] | None, feed: Mapping[str, object]) -> InputError:
        if set(feed) != set(self._input_names):
            return InputError(f"the inputs are {self._input_names}, but {list(feed)} was given")
        return InputError(f"the outputs are {list(self._positions)}, but {outputs} was asked for")

    @cached_property
    def _report(self) -> Report:
        return self._model.info()

    def get_inputs(self) -> list[NodeArg]:
        return [NodeArg.from_report(tensor) for tensor in self._report["inputs"]]

    def get_outputs(self) -> list[NodeArg]:
        return [NodeArg.from_report(tensor) for tensor in self._report["outputs"]]

    def get_overridable_initializers(self) -> list[NodeArg]:
        """An input that has an initializer is a constant."""
        return []

    def get_modelmeta(self) -> ModelMetadata:
        def text(name: str) -> str:
            return (self._model.metadata(name) or b"").decode(errors="replace")

        fields = ("producer_name", "graph_name", "graph_description", "domain", "description")
        own = {name: _OWN_METADATA + name for name in (*fields, "version")}
        names = (entry["name"] for entry in self._report["metadata"])
        return ModelMetadata(
            **{name: text(own[name]) for name in fields},
            version=int(text(own["version"]) or _NO_VERSION),
            custom_metadata_map={name: text(name) for name in names if name not in own.values()},
        )

    def get_session_options(self) -> SessionOptions:
        return self._options

    def get_providers(self) -> list[str]:
        return [CPU_PROVIDER]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {CPU_PROVIDER: {}}

    def set_providers(
        self,
        providers: Sequence[Provider] | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
    ) -> None:
        """The model stays where it was placed."""

    def disable_fallback(self) -> None:
        """That is for ONNX Runtime's providers. plait's own setting is `strict`."""

    def enable_fallback(self) -> None:
        """See `disable_fallback`."""
