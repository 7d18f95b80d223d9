"""Tensors' descriptions, and the conversion of their values."""

import ctypes
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plait.errors import InputError, UnsupportedError

Array: TypeAlias = NDArray[Any]
NativeTensor: TypeAlias = tuple[str, int, str, tuple[int, ...], int, bytes, bytes, int, int, int]

_NUMBERS = (
    *("float16", "float32", "float64", "complex64", "complex128", "bool"),
    *("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
)
STRING = np.dtype([("text", np.uintp), ("length", np.uintp)])  # A plait_string.

# An element as it lies in memory, by plait's name for its type.
STORED_DTYPES: dict[str, np.dtype[Any]] = {name: np.dtype(name) for name in _NUMBERS}
STORED_DTYPES["string"] = STRING

# Types under a byte wide: the bits of an element, and numpy's type that holds one.
PACKED_TYPES: dict[str, tuple[int, type[np.generic]]] = {
    "int4": (4, np.int8),
    "uint4": (4, np.uint8),
    "int2": (2, np.int8),
}

# The kinds of Python's own numbers that may stand for each of numpy's kinds.
_LITERALS = {"f": "iuf", "c": "iufc", "i": "iu", "u": "iu", "b": "b"}


@dataclass(frozen=True, eq=False, repr=False)
class Tensor:
    """A tensor's description. A quantised element stands for scale * (stored - zero_point)."""

    name: str
    index: int
    """Its index in its subgraph in the file."""
    type_name: str
    """Such as "float32", "int4" or "string"."""
    shape: tuple[int, ...]
    open_dims: tuple[int, ...]
    """The axes that the model declares resizable."""
    scale: NDArray[np.float32]
    """Empty if it is not quantised. Several go along `axis`, or else one to each `block`."""
    zero_point: NDArray[np.int32]
    axis: int
    block: int
    variable: bool
    """Whether a run changes it in place."""

    @classmethod
    def from_native(cls, native: NativeTensor) -> "Tensor":
        name, index, type_name, shape, open_bits, scale, zero_point, axis, block, variable = native
        open_dims = tuple(i for i in range(len(shape)) if open_bits >> i & 1)
        quant = np.frombuffer(scale, np.float32), np.frombuffer(zero_point, np.int32), axis, block
        return cls(name, index, type_name, shape, open_dims, *quant, bool(variable))

    def __repr__(self) -> str:
        quant = f", {self.scale[0]:g} * (q - {self.zero_point[0]})" if self.quantized else ""
        return f"<Tensor {self.name!r}: {self.type_name} {list(self.shape)}{quant}>"

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of its arrays. Those of strings hold `bytes` objects."""
        if self.type_name not in STORED_DTYPES:
            raise UnsupportedError(f"'{self.name}' is {self.type_name}, which numpy lacks")
        return np.dtype(object) if self.type_name == "string" else STORED_DTYPES[self.type_name]

    @property
    def quantized(self) -> bool:
        """Whether it is an 8- or 16-bit integer tensor with one scale."""
        return len(self.scale) == 1 and self.type_name in ("int8", "uint8", "int16")

    def allows(self, shape: tuple[int, ...]) -> bool:
        """Whether `shape` differs from its own in the open axes alone."""
        return len(shape) == len(self.shape) and all(
            length == self.shape[i] or i in self.open_dims for i, length in enumerate(shape)
        )

    def quantize(self, values: ArrayLike) -> Array:
        """Real numbers as stored, rounded as the QUANTIZE operator does."""
        self._require_scale()
        limits = np.iinfo(self.dtype)
        with np.errstate(over="ignore"):
            steps = np.rint(np.asarray(values, np.float32) * np.reciprocal(self.scale[0]))
        clamped = np.fmin(np.fmax(steps + np.float32(self.zero_point[0]), limits.min), limits.max)
        return np.asarray(clamped, self.dtype)

    def dequantize(self, stored: ArrayLike) -> NDArray[np.float32]:
        """The real numbers that stored values stand for."""
        self._require_scale()
        steps = np.asarray(stored, np.float32) - np.float32(self.zero_point[0])
        return np.asarray(steps * self.scale[0], np.float32)

    def _require_scale(self) -> None:
        if not self.quantized:
            raise UnsupportedError(f"'{self.name}' is not quantised with one scale")


def encode(tensor: Tensor, value: object, float_io: bool) -> Array:
    """`value` as the library reads it. A change of type that could hide a mistake is refused."""
    dtype = tensor.dtype
    if tensor.type_name == "string":
        return _encode_strings(tensor, np.asarray(value, object))
    given = np.asarray(value)
    if float_io and tensor.quantized and given.dtype.kind == "f":
        given = tensor.quantize(given)
    is_literal = not hasattr(value, "dtype")
    kinds = _LITERALS[dtype.kind] if is_literal else dtype.kind
    if given.dtype.kind not in kinds and given.size:
        quantisable = tensor.quantized and given.dtype.kind == "f"
        advice = "; float_io=True would quantise it" if quantisable else ""
        raise InputError(f"input '{tensor.name}' is {dtype}, but {given.dtype} was given{advice}")
    converted = np.require(given, dtype, ["C", "W"] if tensor.variable else ["C"])
    if dtype.kind in "iu" and given.dtype != dtype and not np.array_equal(converted, given):
        raise InputError(f"input '{tensor.name}' is {dtype}, which cannot hold these values")
    return converted


def decode(tensor: Tensor, stored: Array, float_io: bool) -> Array:
    """Strings are read through pointers, so the model and the run's inputs must be alive."""
    if tensor.type_name == "string":
        texts = [ctypes.string_at(*element) for element in stored.ravel().tolist()]
        return np.array(texts, object).reshape(stored.shape)
    return tensor.dequantize(stored) if float_io and tensor.quantized else stored


def from_bytes(tensor: Tensor, data: bytes) -> Array:
    """A constant's values, with a byte for each element of a narrower type."""
    if tensor.type_name in PACKED_TYPES:
        bits, dtype = PACKED_TYPES[tensor.type_name]
        # Each element goes to the top of a byte, and comes down again with its sign.
        shifts = np.arange(8 - bits, -1, -bits, dtype=np.uint8)
        raised = np.frombuffer(data, np.uint8)[:, None] << shifts
        elements: Array = raised.view(dtype).ravel()
        return (elements[: int(np.prod(tensor.shape))] >> 8 - bits).reshape(tensor.shape)
    stored = np.frombuffer(data, STRING if tensor.dtype.hasobject else tensor.dtype)
    return decode(tensor, stored.reshape(tensor.shape).copy(), float_io=False)


def _encode_strings(tensor: Tensor, items: Array) -> Array:
    """The text follows the elements in one block, which the result keeps alive."""
    texts = [item.encode() if isinstance(item, str) else item for item in items.flat]
    if not all(isinstance(text, bytes) for text in texts):
        raise InputError(f"input '{tensor.name}' takes str or bytes")
    start = len(texts) * STRING.itemsize
    block = np.frombuffer(bytearray(start) + b"".join(texts), np.uint8)
    elements = block[:start].view(STRING)
    elements["length"] = [len(text) for text in texts]
    elements["text"] = (
        block.ctypes.data + start + np.cumsum(elements["length"]) - elements["length"]
    )
    return elements.reshape(items.shape)
