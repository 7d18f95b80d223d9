"""Tensors as LiteRT describes them."""

from typing import Any

import numpy as np

from plait.tensor import PACKED_TYPES, STORED_DTYPES, Array, Tensor

Details = dict[str, Any]

_SCALAR_TYPES: dict[str, type[np.generic]] = {
    **{name: dtype.type for name, dtype in STORED_DTYPES.items()},
    **{name: holder for name, (_, holder) in PACKED_TYPES.items()},
    "string": np.bytes_,
    "resource": np.object_,
}


def scalar_type(tensor: Tensor) -> type[np.generic]:
    return _SCALAR_TYPES.get(tensor.type_name, np.void)


def tensor_details(declared: Tensor, shape: tuple[int, ...]) -> Details:
    scale, zero_point = declared.scale, declared.zero_point
    signature = [-1 if i in declared.open_dims else n for i, n in enumerate(declared.shape)]
    return {
        "name": declared.name,
        "index": declared.index,
        "shape": np.array(shape, np.int32),
        "shape_signature": np.array(signature if declared.open_dims else shape, np.int32),
        "dtype": scalar_type(declared),
        "quantization": (scale.item(), zero_point.item()) if len(scale) == 1 else (0.0, 0),
        "quantization_parameters": {
            "scales": scale.copy(),
            "zero_points": zero_point.copy(),
            "quantized_dimension": declared.axis,
            "block_size": declared.block,
        },
        "sparsity_parameters": {},
    }


def zeros(tensor: Tensor) -> Array:
    if tensor.type_name == "string":
        return np.full(tensor.shape, b"", object)
    return np.zeros(tensor.shape, tensor.dtype)


def check_value(tensor: Tensor, shape: tuple[int, ...], value: Array) -> None:
    """Whether `value` can be put in the tensor, whose present shape is `shape`."""
    is_text = tensor.type_name == "string"
    if not (value.dtype.kind in "OSU" if is_text else value.dtype == tensor.dtype):
        raise ValueError(
            f"Cannot set tensor: Got value of type {value.dtype.name.upper()} but expected type "
            f"{tensor.type_name.upper()} for input {tensor.index}, name: {tensor.name}"
        )
    if value.shape != shape:
        raise ValueError(
            f"Cannot set tensor: Dimension mismatch. Got {list(value.shape)} but expected "
            f"{list(shape)} for input {tensor.index}"
        )
