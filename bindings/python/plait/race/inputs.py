"""The arrays that every engine is given."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from plait.errors import InputError
from plait.tensor import Array

TEXT_KINDS = "OSU"
VARIANTS = 8


@dataclass(frozen=True)
class Input:
    """As a model declares it."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    scale: float = 0  # If it is quantised.
    zero_point: int = 0


def seeded_inputs(declared: list[Input]) -> list[Array]:
    random = np.random.default_rng(0)
    arrays = []
    for each in declared:
        values = random.uniform(-1, 1, each.shape)
        if each.scale and each.dtype.kind in "iu":
            limits = np.iinfo(each.dtype)
            values = np.clip(np.rint(values / each.scale + each.zero_point), limits.min, limits.max)
        arrays.append(np.asarray(values, bytes if each.dtype.kind in TEXT_KINDS else each.dtype))
    return arrays


def variants_of(array: Array) -> list[Array]:
    """An image or a sequence, rolled along its first long axis. Anything else has none."""
    axes = [axis for axis in range(array.ndim - 1) if array.shape[axis] >= VARIANTS]
    if array.ndim < 3 or not axes:
        return []
    length = array.shape[axes[0]]
    return [np.roll(array, turn * length // VARIANTS, axes[0]) for turn in range(VARIANTS)]


def converted_inputs(declared: list[Input], given: list[Array]) -> list[Array]:
    """In the declared types, or plait would convert them in every run and LiteRT refuse them."""
    if len(given) != len(declared):
        noun = "input" if len(declared) == 1 else "inputs"
        raise InputError(f"the model takes {len(declared)} {noun}, not {len(given)}")
    arrays = []
    for index, (each, array) in enumerate(zip(declared, given, strict=True)):
        if each.dtype.kind in TEXT_KINDS and array.dtype.kind in TEXT_KINDS:
            arrays.append(np.char.encode(array, "utf-8") if array.dtype.kind == "U" else array)
            continue
        if array.dtype.kind != each.dtype.kind:
            raise InputError(f"input {index} is {each.dtype}, but {array.dtype.name} was given")
        arrays.append(array.astype(each.dtype, order="C"))
        if each.dtype.kind in "iu" and not np.array_equal(arrays[-1], array):
            raise InputError(f"input {index} is {each.dtype}, which cannot hold these values")
    return arrays
