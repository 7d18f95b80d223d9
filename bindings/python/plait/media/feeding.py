"""Running a model whose input the media library has written."""

import ctypes

from plait import _native
from plait.errors import InputError
from plait.media_library import pointer_in
from plait.signature import Signature, _array_on, _memory_at
from plait.tensor import Array


def pointers(model: Signature) -> tuple[ctypes.c_void_p, ctypes.c_void_p]:
    """The model and its session, with this signature chosen for as long as its lock is held."""
    count = len(_native.inputs(model._entry))
    if count != 1:
        raise InputError(f"plait.media needs a model with one input, and this has {count}")
    session = model._session
    return pointer_in(session.model, b"plait_model"), pointer_in(session.native, b"plait_session")


def fed_input(model: Signature) -> Array:
    """The session's own input buffer. It is valid only while the lock is held."""
    tensor = model.inputs[0]
    return _array_on(_memory_at(_native.input_address(model._entry, 0), tensor, model), tensor)


def run_fed(model: Signature) -> tuple[Array, ...]:
    """The outputs as they are stored. The library reads them where they lie, so keep them."""
    outputs = _native.run(model._entry, (fed_input(model),), (), False, model._blocks)
    assert outputs is not None
    return outputs
