"""Calling a signature by its inputs' names."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from plait.litert.details import Details
from plait.tensor import Array, encode

if TYPE_CHECKING:
    from plait.litert.interpreter import Interpreter


class SignatureRunner:
    """It works on the interpreter's own tensors, which keep the values of its last call."""

    def __init__(
        self, interpreter: "Interpreter | None" = None, signature_key: str | None = None
    ) -> None:
        definitions = interpreter._get_full_signature_list() if interpreter else {}
        if not interpreter or signature_key is None or signature_key not in definitions:
            raise ValueError(f"Invalid signature_key {signature_key!r}; there are {[*definitions]}")
        self._interpreter, self._signature_key = interpreter, signature_key
        self._signature_def = definitions[signature_key]
        self._inputs = self._signature_def["inputs"]
        self._outputs = self._signature_def["outputs"].items()
        self._subgraph_index = interpreter.model.signatures[signature_key].subgraph
        self._subgraph = interpreter._subgraph(self._subgraph_index)

    def __call__(self, /, **inputs: ArrayLike) -> dict[str, Array]:
        if inputs.keys() != self._inputs.keys():
            raise ValueError(f"Invalid inputs: expected {[*self._inputs]}, got {[*inputs]}")
        subgraph = self._subgraph
        with subgraph._signature._lock:
            if not self._set_if_all_fit(inputs):
                self._resize_and_set(inputs)
            subgraph.invoke()
            results, positions = subgraph._outputs, subgraph._output_at
            return {name: results[positions[index]].copy() for name, index in self._outputs}

    def get_input_details(self) -> dict[str, Details]:
        return {name: self._subgraph._details(index) for name, index in self._inputs.items()}

    def get_output_details(self) -> dict[str, Details]:
        return {name: self._subgraph._details(index) for name, index in self._outputs}

    def _set_if_all_fit(self, inputs: dict[str, ArrayLike]) -> bool:
        if not self._subgraph._allocated:
            return False
        for name, index in self._inputs.items():
            value, (buffer, dtype, shape) = inputs[name], self._subgraph._slots[index]
            if type(value) is not np.ndarray or value.dtype != dtype or value.shape != shape:
                return False
            buffer[...] = value
        return True

    def _resize_and_set(self, inputs: dict[str, ArrayLike]) -> None:
        subgraph = self._subgraph
        subgraph._inputs_are_as_run = False
        arrays = {index: self._array(index, inputs[name]) for name, index in self._inputs.items()}
        for index, array in arrays.items():
            subgraph.resize_tensor_input(index, array.shape)
        subgraph.allocate_tensors()
        for index, array in arrays.items():
            subgraph.set_tensor(index, array)

    def _array(self, index: int, value: ArrayLike) -> Array:
        tensor = self._subgraph._tensor(index)
        return np.asarray(value) if tensor.type_name == "string" else encode(tensor, value, False)
