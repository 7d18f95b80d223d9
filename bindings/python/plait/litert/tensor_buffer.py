"""The buffers that a CompiledModel reads and writes in place."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from plait.tensor import Array, Tensor


def _check_type(dtype: np.dtype[Any]) -> None:
    """float64 is what numpy makes of plain numbers, and its bytes would be nonsense to a model."""
    if dtype.kind not in "biuf" or dtype == np.float64:
        raise ValueError(f"Unsupported dtype: {dtype}")


class TensorBuffer:
    """Bytes, with the type and shape that they were made for. Reads and writes convert nothing."""

    def __init__(self, array: Array) -> None:
        self._array: Array | None = array

    @classmethod
    def create_from_host_memory(cls, data_array: Array) -> Self:
        """A buffer that is the array's own memory."""
        if not (isinstance(data_array, np.ndarray) and data_array.flags.c_contiguous):
            raise ValueError("data_array must be a C-contiguous NumPy array")
        _check_type(data_array.dtype)
        return cls(data_array.reshape(-1))

    def write(self, data_array: Array) -> None:
        if not isinstance(data_array, np.ndarray):
            raise ValueError("data_array must be a NumPy array")
        self._start_as(data_array.dtype, data_array.shape)[...] = data_array

    def read(self, num_elements: int, output_dtype: DTypeLike) -> Array:
        return self._start_as(np.dtype(output_dtype), (num_elements,)).copy()

    def get_tensor_details(self) -> dict[str, Any]:
        array = self._held()
        return {"dtype": array.dtype.name, "shape": list(array.shape)}

    def destroy(self) -> None:
        self._array = None

    def _held(self) -> Array:
        if self._array is None:
            raise ValueError("TensorBuffer has been destroyed")
        return self._array

    def _start_as(self, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Array:
        """Its first bytes, as an array of that type and shape."""
        array = self._held()
        if array.shape == shape and array.dtype == dtype:
            return array
        _check_type(dtype)
        needed = math.prod(shape) * dtype.itemsize
        if needed > array.nbytes:
            raise RuntimeError(
                f"{dtype} {list(shape)} takes {needed} bytes, but the buffer has {array.nbytes}"
            )
        return np.ndarray(shape, dtype, array)

    def _as_input(self, port: Tensor) -> Array:
        """Its own shape holds in the axes that the model leaves open."""
        array = self._held()
        if array.dtype == port.dtype and (array.shape == port.shape or port.allows(array.shape)):
            return array
        return self._start_as(port.dtype, port.shape)
