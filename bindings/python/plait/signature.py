"""Running one entry point of a model."""

import ctypes
import json
import operator
import weakref
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from plait import _native
from plait.errors import InputError, UnsupportedError
from plait.locks import new_lock
from plait.tensor import Array, Tensor, decode, encode

Report = dict[str, Any]
_INDEX_LIMIT = 2**31


class Session:
    """The state that a model's signatures share. Only `cancel` may use it without the lock."""

    def __init__(self, model: "_native.Model", float_io: bool) -> None:
        self.model, self.float_io = model, float_io
        self.native = _native.new_session(model)
        self.lock = new_lock()
        # Two Signatures may stand for one entry point, and so must both learn of new outputs.
        self.signatures: weakref.WeakSet[Signature] = weakref.WeakSet()
        # The tensors that were chosen as outputs, by signature key, with the latest choice last.
        # It is replaced and never changed, so that a clone need not wait for the lock.
        self.chosen: dict[bytes | None, tuple[int, ...]] = {}
        # The variables' memory that arrays still use, by address.
        self.lent: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def _memory_at(address: int, tensor: Tensor, owner: object) -> Any:
    """The library's memory for a tensor, as an object that keeps `owner` alive."""
    size = tensor.dtype.itemsize * int(np.prod(tensor.shape))
    memory = (ctypes.c_byte * size).from_address(address)
    vars(memory)["owner"] = owner
    return memory


def _array_on(memory: Any, tensor: Tensor) -> Array:
    return np.frombuffer(memoryview(memory), tensor.dtype).reshape(tensor.shape)


def _packed(numbers: Sequence[int]) -> bytes:
    return np.array(numbers, np.int32).tobytes()


class Signature:
    """An entry point. Any thread may call it; calls on one model take turns."""

    def __init__(self, session: Session, key: bytes | None, subgraph: int) -> None:
        self.subgraph = subgraph
        self._session, self._lock, self._entry = session, session.lock, (session.native, key)
        self._declared_inputs = self.inputs
        self._positions = {tensor.name: i for i, tensor in enumerate(self._declared_inputs)}
        with self._lock:
            session.signatures.add(self)
            self._learn_outputs()

    def _learn_outputs(self) -> None:
        self._declared_outputs = self.outputs
        self._blocks: list[list[Array]] = []  # See native/blocks.c.
        self._decodes = any(
            tensor.type_name == "string" or (self._session.float_io and tensor.quantized)
            for tensor in self._declared_outputs
        )

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        """In the model's order, with the shapes that they were last given."""
        with self._lock:
            return tuple(map(Tensor.from_native, _native.inputs(self._entry)))

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        """In the model's order, with their shapes as of the last `prepare` or run."""
        with self._lock:
            return tuple(map(Tensor.from_native, _native.outputs(self._entry)))

    def __call__(self, /, *inputs: ArrayLike, **named: ArrayLike) -> Any:
        """Runs once. Returns a new array, or a tuple of them unless there is exactly one output.

        An array may differ from its input's shape in the axes that the model leaves open, and in
        the first if every output's first axis follows it. Any other shape needs `resize`.
        A contiguous array of the input's type is read where it lies, so no other thread may change
        it meanwhile.
        """
        outputs = self.run(self._in_order(inputs, named) if named else inputs)
        return outputs[0] if len(outputs) == 1 else outputs

    def run(
        self, inputs: tuple[ArrayLike, ...], reuse: tuple[Array, ...] = (), resize: bool = False
    ) -> tuple[Array, ...]:
        """As a call, but always from a tuple to a tuple.

        Each array of `reuse`, such as an earlier result, takes its output if it fits exactly.
        Where shapes depend on data, one that turns out not to fit may be overwritten too.
        With `resize`, each input takes its array's shape, whatever that is.
        """
        with self._lock:
            outputs = _native.run(self._entry, inputs, reuse, resize, self._blocks)
            if outputs is None:
                inputs = self._encode(inputs)
                outputs = _native.run(self._entry, inputs, reuse, resize, self._blocks)
                assert outputs is not None
            return self._decode(outputs) if self._decodes else outputs

    def run_named(self, inputs: Mapping[str, ArrayLike]) -> dict[str, Array]:
        """As a call, but from a dictionary to a dictionary."""
        outputs = self.run(self._in_order((), inputs))
        return {t.name: array for t, array in zip(self._declared_outputs, outputs, strict=True)}

    def resize(self, which: int | str, shape: Sequence[int]) -> None:
        """Sets the shape of an input, by position or name. Calls may then give it that shape."""
        with self._lock:
            _native.resize(self._entry, self._position(which), _packed(shape))

    def choose_outputs(self, tensors: Iterable[int | str] | int | str = ()) -> None:
        """Makes these the outputs, by name or by index in the file; none brings back its own.

        Runs then skip the operators that neither they nor the state need.
        """
        given = [tensors] if isinstance(tensors, str | int | np.integer) else tensors
        with self._lock:
            chosen = tuple(map(self._index, given))
            _native.choose_outputs(self._entry, _packed(chosen))
            key = self._entry[1]
            earlier = {other: each for other, each in self._session.chosen.items() if other != key}
            self._session.chosen = {**earlier, key: chosen}
            for signature in self._session.signatures:
                if signature.subgraph == self.subgraph:
                    signature._learn_outputs()

    def describe(self, which: int | str) -> Tensor:
        """Any tensor, by name or index, with its shape as of the last `prepare` or run."""
        with self._lock:
            return Tensor.from_native(_native.describe(self._entry, self._index(which)))

    def variable(self, which: int | str) -> Array:
        """A variable tensor, such as an LSTM's state, with no copy: writing sets it."""
        with self._lock:
            tensor = self.describe(which)
            address = _native.variable_address(self._entry, tensor.index)
            if tensor.dtype.hasobject:
                raise UnsupportedError(f"variable '{tensor.name}' holds strings")
            memory = self._session.lent.get(address)
            if memory is None:
                memory = self._session.lent[address] = _memory_at(address, tensor, self._session)
            return _array_on(memory, tensor)

    def resize_variable(self, which: int | str, shape: Sequence[int]) -> None:
        """For another batch size. It resets the variable, of which no array may still be held."""
        with self._lock:
            tensor = self.describe(which)
            address = _native.variable_address(self._entry, tensor.index)
            if address in self._session.lent and tuple(shape) != tensor.shape:
                raise InputError(f"an array still refers to variable '{tensor.name}'")
            _native.resize_variable(self._entry, tensor.index, _packed(shape))

    def reset_variables(self) -> None:
        """Resets its variable tensors, and leaves resource variables and tables."""
        with self._lock:
            _native.reset_variables(self._entry)

    def prepare(self) -> None:
        """Places, compiles and allocates for the present shapes, as the next run would."""
        with self._lock:
            _native.prepare(self._entry)

    def plan(self) -> Report:
        """Where each operator runs and why, at the present shapes."""
        with self._lock:
            return dict(json.loads(_native.report_plan(self._entry)))

    def check(self, /, *inputs: ArrayLike, **named: ArrayLike) -> Report:
        """Runs once, and compares each step with the reference backend."""
        encoded = self._encode(self._in_order(inputs, named))
        with self._lock:
            report = _native.report_check(self._entry, encoded, (), False, None)
        assert report is not None
        return dict(json.loads(report))

    def pinned_input(self, which: int | str = 0) -> Array:
        """Zeros in an input's present shape, in the memory that its device reads fastest.

        Where plait chooses the backends, the device is known only after `prepare` or a run.
        """
        position = self._position(which)
        tensor = self.inputs[position]
        if tensor.dtype.hasobject:
            return np.full(tensor.shape, b"", object)
        # The memory is that of a session of its own, which nothing will resize.
        owner = Signature(Session(self._session.model, False), self._entry[1], self.subgraph)
        owner.resize(position, tensor.shape)
        with owner._lock:
            address = _native.input_address(owner._entry, position)
        return _array_on(_memory_at(address, tensor, owner), tensor)

    def pinned_output(self, index: int = 0) -> Array:
        """The same for an output, to be passed to `run` as `reuse`. It prepares the model."""
        self.prepare()
        tensor = self.outputs[index]
        numeric = [i for i, each in enumerate(self.inputs) if not each.dtype.hasobject]
        if tensor.dtype.hasobject or not numeric:
            return np.zeros(tensor.shape, tensor.dtype)
        size = int(np.prod(tensor.shape)) * tensor.dtype.itemsize
        owner = Signature(Session(self._session.model, False), self._entry[1], self.subgraph)
        owner.resize(numeric[0], (-(-size // self.inputs[numeric[0]].dtype.itemsize),))
        memory = owner.pinned_input(numeric[0]).view(np.uint8)
        return memory[:size].view(tensor.dtype).reshape(tensor.shape)

    def _index(self, which: int | str) -> int:
        if isinstance(which, str):
            return _native.find_tensor(self._entry, which)
        if not 0 <= operator.index(which) < _INDEX_LIMIT:
            raise InputError(f"there is no tensor {which}")
        return int(which)

    def _names(self) -> str:
        return ", ".join(repr(tensor.name) for tensor in self._declared_inputs) or "none"

    def _position(self, which: int | str) -> int:
        position = self._positions.get(which, -1) if isinstance(which, str) else which
        if not 0 <= position < len(self._declared_inputs):
            raise InputError(f"the model has no input {which!r}; it has {self._names()}")
        return position

    def _in_order(
        self, first: tuple[ArrayLike, ...], named: Mapping[str, ArrayLike]
    ) -> tuple[ArrayLike, ...]:
        try:
            rest = [named[tensor.name] for tensor in self._declared_inputs[len(first) :]]
            if len(rest) == len(named):
                return (*first, *rest)
        except KeyError:
            pass
        given = [*(["..."] * len(first)), *map(repr, named)]
        raise InputError(f"the inputs are {self._names()}, but ({', '.join(given)}) was given")

    def _encode(self, inputs: tuple[ArrayLike, ...]) -> tuple[Array, ...]:
        tensors, float_io = self._declared_inputs, self._session.float_io
        if len(inputs) != len(tensors):
            raise InputError(f"the inputs are {self._names()}, but {len(inputs)} were given")
        return tuple(encode(t, value, float_io) for t, value in zip(tensors, inputs, strict=True))

    def _decode(self, outputs: tuple[Array, ...]) -> tuple[Array, ...]:
        pairs = zip(self._declared_outputs, outputs, strict=True)
        return tuple(decode(tensor, array, self._session.float_io) for tensor, array in pairs)
