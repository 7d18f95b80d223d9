"""One subgraph's tensors, and the calls of LiteRT's Interpreter that work on them."""

import operator
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from plait.errors import Error, InputError, ModelError
from plait.litert import inner
from plait.litert.details import Details, check_value, tensor_details, zeros
from plait.model import Model
from plait.signature import Signature
from plait.tensor import Array, Tensor

Shape = tuple[int, ...]

# The first few inner tensors that a program reads become outputs of its later runs. One that reads
# more is debugging, and gets them all from a replay.
_MAX_KEPT = 4
_NO_SLOT = (np.empty(0), None, None)
_NOT_ALLOCATED = "call allocate_tensors() first"
_NOT_KEPT = "to read an inner tensor here, pass experimental_preserve_all_tensors=True"


def declared_tensor(model: Model, index: int, subgraph: int) -> Tensor:
    tensor = model.tensor(index, subgraph)
    if tensor is None:
        raise ValueError(f"Invalid tensor index {index} in subgraph {subgraph}")
    return tensor


def stored_value(model: Model, tensor: Tensor, subgraph: int, reason: str) -> Array:
    """A constant's values. `reason` says why any other tensor has none."""
    try:
        constant = model.constant(tensor.index, subgraph)
    except NotImplementedError as error:
        raise ValueError(str(error)) from error
    if constant is None and 0 in tensor.shape:  # Such as those that hold an LSTM's inner scales.
        return zeros(tensor)
    if constant is None:
        raise ValueError(f"Tensor data is null for {tensor.index}, '{tensor.name}': {reason}")
    return constant


class Subgraph:
    """`is_opaque` says that custom operators may have state which plait cannot see."""

    def __init__(
        self, model: Model, signature: Signature, preserves_all: bool, is_opaque: bool
    ) -> None:
        self.model, self._signature, self._run = model, signature, signature.run
        self._declared: dict[int, Tensor] = {}
        self._input_at = {tensor.index: i for i, tensor in enumerate(signature.inputs)}
        self._own_outputs = [tensor.index for tensor in signature.outputs]
        self._kept: list[int] = []  # Inner tensors, which follow those among the outputs.
        self._output_at = {index: i for i, index in enumerate(self._own_outputs)}
        self._inputs: tuple[Array, ...] = ()
        self._outputs: tuple[Array, ...] = ()
        # Each input's buffer by tensor index, with the type and shape that are slow to ask it for.
        self._slots: dict[int, tuple[Array, np.dtype[Any], Shape]] = {}
        self._resized: dict[int, Shape] = {}  # Since the last allocation.
        self._allocated = False

        self._run_count = 0
        self._inputs_are_as_run = False
        self._state_is_own = not is_opaque  # Only this subgraph's runs have changed it.
        self._is_stateless = not (is_opaque or model.has_state)
        self._preserves_all = preserves_all
        self._copies_inputs = preserves_all and self._is_stateless
        self._copied_inputs: tuple[Array, ...] | None = None
        # Inner tensors that are no outputs, and the run that they belong to.
        self._others: tuple[int, dict[int, Array]] = (0, {})
        if preserves_all and not self._is_stateless:
            self._keep([index for index in self._computed if index not in self._output_at])

    def resize_tensor_input(
        self, input_index: int, tensor_size: ArrayLike, strict: bool = False
    ) -> None:
        """The size of an operator's result lasts only until the allocation, which infers it."""
        size = np.array(tensor_size, np.int32)
        if size.ndim != 1:
            raise ValueError(f"Shape should be 1D instead of {size.ndim}")
        index, shape = operator.index(input_index), tuple(size.tolist())
        try:
            tensor = self._tensor(index)
            if strict and not tensor.allows(shape):
                raise InputError(f"With strict, only the open dimensions of {tensor} may change")
            if shape != self._shape(index):
                self._resize(tensor, shape)
        except (Error, ValueError) as error:
            raise RuntimeError(str(error)) from error

    def allocate_tensors(self) -> None:
        """After a resize, variable tensors start afresh."""
        if self._allocated:
            return
        try:
            self._signature.reset_variables()
            self._prepare()
            self._fit_inputs()
        except Error as error:
            raise RuntimeError(str(error)) from error
        self._allocated, self._resized = True, {}

    def set_tensor(self, tensor_index: int, value: ArrayLike) -> None:
        given = value if type(value) is ndarray else np.asarray(value)
        buffer, dtype, shape = self._slots.get(tensor_index, _NO_SLOT)
        if given.shape == shape and (given.dtype is dtype or given.dtype == dtype):
            buffer[...] = given
            self._inputs_are_as_run = False
        else:
            self._set_any(self._tensor(tensor_index), given)

    def invoke(self) -> None:
        if not self._allocated:
            raise RuntimeError(f"Invoke called on model that is not ready: {_NOT_ALLOCATED}")
        try:
            self._outputs = self._run(self._inputs, self._outputs, True)
        except Error as error:
            self._state_is_own = False
            raise RuntimeError(str(error)) from error
        self._run_count += 1
        self._inputs_are_as_run = True
        if self._copies_inputs:
            self._copied_inputs = tuple([array.copy() for array in self._inputs])

    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """A function that gives the tensor's present array, with no copy."""
        return lambda: self._view(tensor_index)

    def reset_all_variables(self) -> None:
        self._signature.reset_variables()

    @cached_property
    def _computed(self) -> dict[int, None]:
        """An ordered set."""
        return dict.fromkeys(inner.computed_tensors(self.model, self._signature.subgraph))

    def _tensor(self, index: int) -> Tensor:
        if index not in self._declared:
            self._declared[index] = declared_tensor(self.model, index, self._signature.subgraph)
        return self._declared[index]

    def _shape(self, index: int) -> Shape:
        if index in self._resized:
            return self._resized[index]
        if index in self._slots:
            return self._slots[index][2]
        if index in self._output_at and self._outputs:
            return self._outputs[self._output_at[index]].shape
        return self._signature.describe(index).shape

    def _details(self, index: int) -> Details:
        return tensor_details(self._tensor(index), self._shape(index))

    def _resize(self, tensor: Tensor, shape: Shape) -> None:
        if tensor.index in self._input_at:
            self._signature.resize(self._input_at[tensor.index], shape)
            self._slots.pop(tensor.index, None)
        elif tensor.variable:
            self._signature.resize_variable(tensor.index, shape)
            self._state_is_own = False
        elif tensor.index not in self._computed:
            raise InputError(f"Attempting to resize a fixed-size tensor, '{tensor.name}'")
        self._resized[tensor.index] = shape
        self._allocated, self._outputs, self._others = False, (), (0, {})
        self._inputs_are_as_run, self._copied_inputs = False, None

    def _prepare(self) -> None:
        """Shapes that are still to be given are no mistake until a run needs them."""
        try:
            self._signature.prepare()
        except (InputError, ModelError):
            if not self._awaits_shapes():
                raise

    def _awaits_shapes(self) -> bool:
        """A file has 1 in place of each open size, and an old one does not say which are open."""
        untouched = [t for t in self._signature.inputs if t.shape == self._tensor(t.index).shape]
        if len(untouched) == len(self._input_at):
            return any(tensor.open_dims or 1 in tensor.shape[1:] for tensor in untouched)
        return any(axis > 0 for tensor in untouched for axis in tensor.open_dims)

    def _fit_inputs(self) -> None:
        """An input that keeps its shape keeps its values."""
        old = self._inputs
        self._inputs = tuple(
            old[i] if old and old[i].shape == tensor.shape else zeros(tensor)
            for i, tensor in enumerate(self._signature.inputs)
        )
        buffers = ((index, self._inputs[i]) for index, i in self._input_at.items())
        self._slots = {index: (buffer, buffer.dtype, buffer.shape) for index, buffer in buffers}

    def _set_any(self, tensor: Tensor, value: Array) -> None:
        index = tensor.index
        if not self._allocated and index not in self._slots:
            raise ValueError(f"Cannot set tensor {index}, '{tensor.name}': {_NOT_ALLOCATED}")
        is_port = index in self._input_at or index in self._output_at
        if not (is_port or tensor.variable or index in self._computed):
            raise ValueError(f"Cannot set tensor {index}, '{tensor.name}': it is a constant")
        check_value(tensor, self._shape(index), value)
        if is_port or tensor.variable:
            self._view(index)[...] = value
        else:
            self._present_others()[index] = value.copy()

    def _view(self, index: int) -> Array:
        """The tensor's array, which the caller may write to."""
        value = self._value(index)
        if index in self._input_at:
            self._inputs_are_as_run = False
        elif self._tensor(index).variable:
            self._state_is_own = False
        return value.view()

    def _value(self, index: int) -> Array:
        if index in self._slots:
            return self._slots[index][0]
        tensor, subgraph = self._tensor(index), self._signature.subgraph
        if not self._allocated:
            return stored_value(self.model, tensor, subgraph, _NOT_ALLOCATED)
        if index in self._output_at:
            self._outputs = self._outputs or tuple(map(zeros, self._signature.outputs))
            return self._outputs[self._output_at[index]]
        if tensor.variable:
            return self._signature.variable(index)
        if tensor.type_name == "resource":
            return np.full(tensor.shape, None, object)
        if index in self._computed:
            return self._inner_value(tensor)
        return stored_value(self.model, tensor, subgraph, "no operator writes it")

    def _present_others(self) -> dict[int, Array]:
        if self._others[0] != self._run_count:
            self._others = (self._run_count, {})
        return self._others[1]

    def _inputs_to_replay(self) -> tuple[Array, ...] | None:
        """Those of the last run, if a fresh clone would do with them what that run did."""
        if self._copies_inputs:
            return self._copied_inputs
        began_afresh = self._run_count == 1 and self._state_is_own
        can_repeat = self._is_stateless or (began_afresh and not inner.is_random(self.model))
        return self._inputs if self._inputs_are_as_run and can_repeat else None

    def _inner_value(self, tensor: Tensor) -> Array:
        index, subgraph, others = tensor.index, self._signature.subgraph, self._present_others()
        if index in others:
            return others[index]
        inputs = self._inputs_to_replay()
        if inputs is None and self._preserves_all:  # Nothing has run yet.
            return zeros(self._signature.describe(index))
        if inputs is None:
            return stored_value(self.model, tensor, subgraph, _NOT_KEPT)
        keeps = len(self._kept) < _MAX_KEPT
        wanted = [*self._own_outputs, *self._kept, index] if keeps else [*self._computed]
        try:
            values = inner.replay(self.model, subgraph, inputs, wanted)
            if keeps:
                self._keep([index])
                self._outputs += (values[index],)
                self._signature.prepare()
            else:
                others.update(values | others)
        except Error as error:
            raise ValueError(f"Cannot compute tensor {index}, '{tensor.name}': {error}") from error
        return values[index]

    def _keep(self, tensors: list[int]) -> None:
        outputs = [*self._own_outputs, *self._kept, *tensors]
        self._signature.choose_outputs(outputs)
        self._kept += tensors
        self._output_at = {index: i for i, index in enumerate(outputs)}
