"""WAV and FLAC recordings."""

import ctypes
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from plait.errors import InputError
from plait.media.feeding import fed_input, pointers
from plait.media_library import Handle, call, existing
from plait.settings import StrPath
from plait.signature import Signature
from plait.tensor import Array

_CHUNK_FRAMES = 1 << 16
_FIRST_INPUT = ctypes.c_size_t(0)


class _Format(ctypes.Structure):
    """plait_audio_format."""

    _fields_ = [
        ("size", ctypes.c_size_t),
        ("rate", ctypes.c_int32),
        ("channels", ctypes.c_int32),
        ("window", ctypes.c_size_t),
        ("hop", ctypes.c_size_t),
    ]


class _Window(ctypes.Structure):
    """plait_window."""

    _fields_ = [
        ("start", ctypes.c_double),
        ("end", ctypes.c_double),
        ("frames", ctypes.c_size_t),
        ("channels", ctypes.c_int32),
        ("samples", ctypes.POINTER(ctypes.c_float)),
    ]


class Window(NamedTuple):
    """A model's outputs for a stretch of a recording, which is in seconds."""

    start: float
    end: float
    outputs: tuple[Array, ...]


def _windows(path: StrPath, wanted: _Format) -> Iterator[_Window]:
    arguments = existing(path), ctypes.byref(wanted)
    recording, window = (
        Handle("plait_recording_open", "plait_recording_free", *arguments),
        _Window(),
    )
    while True:
        call("plait_recording_next", recording, ctypes.byref(window))
        if not window.frames:
            return
        yield window


def read_audio(path: StrPath, rate: int, channels: int = 1) -> Array:
    """A whole recording as float32 from -1 to 1: [frames], or for several [frames, channels]."""
    wanted = _Format(ctypes.sizeof(_Format), rate, channels, _CHUNK_FRAMES)
    parts = [
        np.ctypeslib.as_array(window.samples, (window.frames, channels)).copy()
        for window in _windows(path, wanted)
    ]
    return np.concatenate(parts)[:, 0] if channels == 1 else np.concatenate(parts)


def listen(
    model: Signature, path: StrPath, *, rate: int | None = None, hop: float | None = None
) -> Iterator[Window]:
    """Runs a model on each window of a recording. Any state carries on from one to the next.

    Args:
        rate: The sample rate that the model wants, if its metadata does not say.
        hop: Seconds from the start of one window to the next. By default, a whole window.
    """
    if hop is not None and not hop > 0:
        raise InputError("the hop must be above 0")
    wanted = _Format(ctypes.sizeof(_Format), rate or 0)
    with model._lock:
        call("plait_audio_format_for", *pointers(model), _FIRST_INPUT, ctypes.byref(wanted))
    wanted.hop = max(1, round(hop * wanted.rate)) if hop else 0
    for window in _windows(path, wanted):
        with model._lock:
            call("plait_window_feed", ctypes.byref(window), pointers(model)[1], _FIRST_INPUT)
            outputs = model.run((fed_input(model),))
        yield Window(window.start, window.end, outputs)
