"""LiteRT's Interpreter. It is its main subgraph, and holds the others."""

import enum
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from plait.errors import Error, UnsupportedError
from plait.litert import custom_ops
from plait.litert.details import Details, scalar_type, tensor_details
from plait.litert.inner import signature_of
from plait.litert.options import NO_DELEGATES
from plait.litert.signature_runner import SignatureRunner
from plait.litert.subgraph import Subgraph, declared_tensor, stored_value
from plait.litert.wrapper import Wrapper
from plait.model import Operator
from plait.settings import StrPath, Value
from plait.sharing import open_shared
from plait.tensor import Array, Tensor


class OpResolverType(enum.Enum):
    AUTO = 0
    BUILTIN = 1
    BUILTIN_REF = 2
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3


def _indices_by_name(ports: Sequence[Tensor]) -> dict[str, int]:
    return dict(sorted((port.name, port.index) for port in ports))


class Interpreter(Subgraph):
    """`model` is the plait.Model underneath, and `settings` go to it.

    Of the `experimental_` switches, those that tune LiteRT's delegates change nothing.
    """

    _custom_op_registerers: Sequence[custom_ops.Registerer] = ()
    _delegates: Sequence[object] = ()

    def __init__(
        self,
        model_path: StrPath | None = None,
        model_content: bytes | None = None,
        experimental_delegates: Sequence[object] | None = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: OpResolverType = OpResolverType.AUTO,
        experimental_preserve_all_tensors: bool = False,
        experimental_disable_delegate_clustering: bool = False,
        experimental_default_delegate_latest_features: bool = False,
        experimental_compress_quantization_zero_points: bool = False,
        *,
        settings: Mapping[str, Value] | None = None,
        **experimental: object,
    ) -> None:
        for key in experimental:
            if not key.startswith("experimental_"):
                raise TypeError(f"Interpreter() got an unexpected keyword argument '{key}'")
        source = model_path or model_content
        if not source or (model_path and model_content):
            raise ValueError("Exactly one of `model_path` and `model_content` must be given")
        if num_threads is not None and not (isinstance(num_threads, int) and num_threads >= 1):
            raise ValueError("num_threads must be an int of at least 1")
        if experimental_delegates:
            raise ValueError(NO_DELEGATES)
        # By name, so that LiteRT's own enumeration will do.
        resolver = getattr(experimental_op_resolver_type, "name", None)
        if resolver not in OpResolverType.__members__:
            raise ValueError(f"Unrecognized op resolver type: {experimental_op_resolver_type}")
        asked = {"threads": num_threads, "backends": resolver == "BUILTIN_REF" and "reference"}
        merged = {**(settings or {}), **{key: value for key, value in asked.items() if value}}
        registerers = [custom_ops.function_of(each) for each in self._custom_op_registerers]
        try:
            model = open_shared(source, merged)
            self._is_opaque = bool(registerers) and custom_ops.lacks_operators(model)
            if self._is_opaque:
                model = custom_ops.open_with(registerers, source, merged)
        except (Error, OSError) as error:
            raise ValueError(str(error)) from error

        self.experimental_compress_quantization_zero_points = (
            experimental_compress_quantization_zero_points
        )
        self._model_content = model_content
        self._full_signatures = {
            key: (_indices_by_name(signature.inputs), _indices_by_name(signature.outputs))
            for key, signature in sorted(model.signatures.items())
        }
        self._elsewhere: dict[int, Subgraph] = {}
        super().__init__(model, model, experimental_preserve_all_tensors, self._is_opaque)

    def num_subgraphs(self) -> int:
        return self.model.subgraph_count

    def get_input_details(self) -> list[Details]:
        return [self._details(index) for index in self._input_at]

    def get_output_details(self) -> list[Details]:
        return [self._details(index) for index in self._own_outputs]

    def get_tensor_details(self, subgraph_index: int = 0) -> list[Details]:
        if not 0 <= subgraph_index < self.num_subgraphs():
            raise ValueError(f"subgraph_index is out of range: {subgraph_index}")
        tensors = self.model.tensors(subgraph_index)
        return [self._get_tensor_details(tensor.index, subgraph_index) for tensor in tensors]

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        return {
            key: {"inputs": list(inputs), "outputs": list(outputs)}
            for key, (inputs, outputs) in self._full_signatures.items()
        }

    def get_signature_runner(self, signature_key: str | None = None) -> SignatureRunner:
        if signature_key is None and len(self._full_signatures) == 1:
            (signature_key,) = self._full_signatures
        return SignatureRunner(self, signature_key)

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> Array:
        position = self._output_at.get(tensor_index)
        if position is not None and self._outputs and not subgraph_index:
            return self._outputs[position].copy()
        subgraph = self._elsewhere.get(subgraph_index) if subgraph_index else self
        if subgraph:
            return subgraph._value(tensor_index).copy()
        tensor = declared_tensor(self.model, tensor_index, subgraph_index)
        return stored_value(self.model, tensor, subgraph_index, "no signature runner has run it")

    # LiteRT's own underscored members, which libraries use.

    @property
    def _interpreter(self) -> Wrapper:
        return Wrapper(self)

    @property
    def _signature_defs(self) -> dict[str, dict[str, list[str]]]:
        return self.get_signature_list()

    def _get_full_signature_list(self) -> dict[str, dict[str, dict[str, int]]]:
        return {
            key: {"inputs": dict(inputs), "outputs": dict(outputs)}
            for key, (inputs, outputs) in self._full_signatures.items()
        }

    def _get_tensor_details(self, tensor_index: int, subgraph_index: int = 0) -> Details:
        index, number = int(tensor_index), int(subgraph_index)
        subgraph = self._elsewhere.get(number) if number else self
        if subgraph:
            return subgraph._details(index)
        tensor = declared_tensor(self.model, index, number)
        return tensor_details(tensor, tensor.shape)

    def _get_op_details(self, op_index: int) -> Details:
        operator = self._operator(op_index)
        return {
            "index": int(op_index),
            "op_name": operator.name,
            "inputs": np.array(operator.inputs, np.int32),
            "outputs": np.array(operator.outputs, np.int32),
            "operand_types": [scalar_type(self._tensor(i)) for i in operator.inputs if i >= 0],
            "result_types": [scalar_type(self._tensor(i)) for i in operator.outputs],
        }

    def _get_ops_details(self) -> list[Details]:
        return [self._get_op_details(index) for index in range(len(self._operators))]

    def _safe_to_run(self) -> bool:
        """Always: an array from `tensor` keeps its memory alive."""
        return True

    def _ensure_safe(self) -> None:
        """Never raises, since it is always `_safe_to_run`."""

    def _native_handle(self) -> NoReturn:
        raise UnsupportedError("there is no tflite::Interpreter of LiteRT's for C++ code to use")

    # What follows is plait's.

    @cached_property
    def _operators(self) -> list[Operator]:
        return self.model.operators()

    def _operator(self, index: int) -> Operator:
        if not 0 <= index < len(self._operators):
            raise ValueError(f"Invalid node index {index}")
        return self._operators[index]

    def _subgraph(self, index: int) -> Subgraph:
        """One that a signature runs."""
        if index and index not in self._elsewhere:
            signature = signature_of(self.model, index)
            if not signature:
                raise ValueError(f"No signature runs subgraph {index}")
            other = Subgraph(self.model, signature, self._preserves_all, self._is_opaque)
            other._state_is_own = self._state_is_own = False
            self._elsewhere[index] = other
        return self._elsewhere[index] if index else self


class InterpreterWithCustomOps(Interpreter):
    """Each registerer is a function, or a C function's name, that takes a MutableOpResolver *."""

    def __init__(
        self, custom_op_registerers: Sequence[custom_ops.Registerer] | None = None, **others: Any
    ) -> None:
        self._custom_op_registerers = custom_op_registerers or []
        super().__init__(**others)
