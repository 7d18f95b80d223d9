"""Pictures into a model, and what it saw out of it."""

import ctypes
import itertools
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np

from plait.errors import InputError
from plait.media.feeding import fed_input, pointers, run_fed
from plait.media.frame import Frame
from plait.media.labels import open_labels
from plait.media_library import Handle, call, existing, library
from plait.settings import StrPath
from plait.signature import Signature
from plait.tensor import Array

Picture: TypeAlias = StrPath | bytes | Array | Frame
_LEAST_FRACTION = 1e-300  # For the library, 0 means the default.


class _Channels(ctypes.Structure):
    """plait_channel_values."""

    _fields_ = [("count", ctypes.c_size_t), ("value", ctypes.c_double * 4)]


class _Options(ctypes.Structure):
    """plait_vision_options."""

    _fields_ = [
        ("size", ctypes.c_size_t),
        ("input", ctypes.c_size_t),
        ("kind", ctypes.c_int),
        ("mean", _Channels),
        ("std", _Channels),
        ("labels", ctypes.c_void_p),
        ("min_score", ctypes.c_double),
        ("max_overlap", ctypes.c_double),
    ]


class _Detection(ctypes.Structure):
    """plait_detection."""

    _fields_ = [
        ("label", ctypes.c_char_p),
        ("class_index", ctypes.c_int32),
        ("score", ctypes.c_float),
        ("box", ctypes.c_float * 4),
        ("points", ctypes.POINTER(ctypes.c_float)),
        ("point_count", ctypes.c_size_t),
    ]


class _Scene(ctypes.Structure):
    """plait_scene."""

    _fields_ = [
        ("kind", ctypes.c_int),
        ("width", ctypes.c_int32),
        ("height", ctypes.c_int32),
        ("has_mask", ctypes.c_bool),
        ("detections", ctypes.POINTER(_Detection)),
        ("detection_count", ctypes.c_size_t),
        ("doubt", ctypes.c_char_p),
    ]


class Detection(NamedTuple):
    """In the picture's own pixels. `box` is x0, y0, x1, y1, and a key point is x, y, score."""

    label: str
    class_index: int
    score: float
    box: tuple[float, ...]
    keypoints: Array


class Scene(NamedTuple):
    """`mask` has each pixel's class or, for a detector, 1 + the first detection to cover it."""

    kind: str
    detections: list[Detection]
    mask: Array | None
    outputs: tuple[Array, ...]


def _kind_number(kind: str) -> int:
    names = itertools.takewhile(bool, map(library().plait_kind_name, itertools.count()))
    kinds = [name.decode() for name in names]
    kind = "yolov8" if kind == "yolo11" else kind
    if kind not in kinds:
        raise InputError(f"the kind {kind!r} is not one of {', '.join(kinds)}")
    return kinds.index(kind)


def _channels(values: float | Sequence[float] | None) -> _Channels:
    listed = () if values is None else tuple(np.ravel(values))
    return _Channels(len(listed), listed[:4])


def _fraction(value: float | None) -> float:
    return 0 if value is None else max(value, _LEAST_FRACTION)


def _is_same_file(path: StrPath, picture: Picture) -> bool:
    is_path = isinstance(picture, str | os.PathLike)
    return is_path and Path(path).exists() and Path(path).samefile(cast(StrPath, picture))


def _detection(found: Any) -> Detection:
    points = np.array(found.points[: 3 * found.point_count], np.float32).reshape(-1, 3)
    label = found.label.decode(errors="replace")
    return Detection(label, found.class_index, found.score, tuple(found.box), points)


class Vision:
    """A model that takes pictures. The keywords mean what the options of `plait run` do."""

    def __init__(
        self,
        model: Signature,
        *,
        kind: str = "auto",
        labels: StrPath | None = None,
        mean: float | Sequence[float] | None = None,
        std: float | Sequence[float] | None = None,
        min_score: float | None = None,
        max_overlap: float | None = None,
    ) -> None:
        self._model, self._warned = model, False
        self._labels = None if labels is None else open_labels(labels)
        options = _Options(
            size=ctypes.sizeof(_Options),
            kind=_kind_number(kind),
            mean=_channels(mean),
            std=_channels(std),
            labels=self._labels and self._labels.pointer,
            min_score=_fraction(min_score),
            max_overlap=_fraction(max_overlap),
        )
        with model._lock:
            arguments = *pointers(model), ctypes.byref(options)
            self._handle = Handle("plait_vision_new", "plait_vision_free", *arguments)

    def _feed(self, picture: Picture) -> Handle | None:
        """Gives the photo, if it is one."""
        pointers(self._model)
        if isinstance(picture, np.ndarray | Frame):
            frame, _pixels = (picture if isinstance(picture, Frame) else Frame(picture))._native()
            call("plait_vision_feed_frame", self._handle, ctypes.byref(frame))
            return None
        if isinstance(picture, bytes):
            arguments = picture, ctypes.c_size_t(len(picture)), None
            photo = Handle("plait_photo_from_memory", "plait_photo_free", *arguments)
        else:
            photo = Handle("plait_photo_open", "plait_photo_free", existing(picture), None)
        call("plait_vision_feed_photo", self._handle, photo)
        return photo

    def convert(self, picture: Picture) -> Array:
        """A picture as an array for the model, with no run."""
        with self._model._lock:
            self._feed(picture)
            return fed_input(self._model).copy()

    def __call__(
        self, picture: Picture, *, mask: bool = False, draw: StrPath | None = None
    ) -> Scene:
        """Runs on a photo's path or content, an RGB array or a Frame.

        Args:
            mask: Compute the scene's mask, if it has one.
            draw: Where to write a PNG of the photo with the scene on it.
        """
        if draw is not None and isinstance(picture, np.ndarray | Frame):
            raise InputError("only a photo's file can be drawn on")
        if draw is not None and _is_same_file(draw, picture):
            raise InputError(f"will not draw over the photo {draw}")
        with self._model._lock:
            photo = self._feed(picture)
            outputs = run_fed(self._model)
            pointer = ctypes.POINTER(_Scene)()
            call("plait_vision_read", self._handle, ctypes.byref(pointer))
            scene, pixels = pointer.contents, None
            if mask and scene.has_mask:
                pixels = np.empty((scene.height, scene.width), np.int32)
                call("plait_vision_mask", self._handle, ctypes.c_void_p(pixels.ctypes.data))
            if draw is not None:
                call("plait_vision_draw", self._handle, photo, os.fsencode(draw))
            if scene.doubt and not self._warned:
                self._warned = True
                logging.getLogger("plait").warning("%s", scene.doubt.decode())
            detections = [_detection(each) for each in scene.detections[: scene.detection_count]]
            kind = library().plait_kind_name(scene.kind).decode()
            return Scene(kind, detections, pixels, self._model._decode(outputs))
