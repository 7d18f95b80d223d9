"""Times a camera frame's conversion to an input beside OpenCV's, on one thread.

PYTHONPATH=build/python python -m bench.frames GENERATED_MODELS
"""

import ctypes
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import plait
from plait.media import Frame, Vision
from plait.media_library import library

ROUNDS, CALLS = 9, 3
GREY = 114
FRAMES = ((640, 480), (1920, 1080))
TO_RGB = {
    "nv12": cv2.COLOR_YUV2RGB_NV12,
    "i420": cv2.COLOR_YUV2RGB_I420,
    "yuyv": cv2.COLOR_YUV2RGB_YUYV,
    "rgb": None,
}
# A model, its range as a gain and an offset, whether it takes a letterbox, and a rotation.
INPUTS = (
    ("mobilenet_v2_i8", 1, -128, False, 0),
    ("mobilenet_v2_f32", 1 / 127.5, -1, False, 90),
    ("yolov8n_f32", 1 / 255, 0, True, 0),
)


def pixels_of(form: str, width: int, height: int) -> Any:
    coarse = np.random.default_rng(0).integers(40, 216, (9, 16, 3), np.uint8)
    rgb = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    if form in ("rgb", "yuyv"):
        return rgb if form == "rgb" else cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_YUYV)
    planes = cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420)
    if form == "nv12":
        planes[height:] = planes[height:].reshape(2, -1).T.reshape(-1, width)
    return planes


def with_opencv(
    frame: Frame, like: Any, gain: float, offset: float, boxed: bool
) -> Callable[[], Any]:
    """Every array is made once, and the picture is shrunk before it is turned."""
    side, code = like.shape[0], TO_RGB[frame.format]
    rgb = frame.data if code is None else cv2.cvtColor(frame.data, code)
    height, width = np.shape(rgb)[:2]
    rows = round(side * height / width) if boxed else side
    canvas = np.full((side, side, 3), GREY, np.uint8)
    small = canvas[(side - rows) // 2 :][:rows]
    upright = canvas.copy() if frame.rotation else canvas
    table = (np.arange(256) * gain + offset).astype(like.dtype)
    result = np.empty_like(like)

    def convert() -> Any:
        if code is not None:
            cv2.cvtColor(frame.data, code, rgb)
        cv2.resize(rgb, (side, rows), small)
        if frame.rotation:
            cv2.rotate(canvas, cv2.ROTATE_90_CLOCKWISE, upright)
        return cv2.LUT(upright, table, result)

    return convert


def with_plait(vision: Vision, frame: Frame) -> Callable[[], Any]:
    """The C call alone, which writes into the session's buffer."""
    native, _ = frame._native()
    return lambda: library().plait_vision_feed_frame(vision._handle, ctypes.byref(native), None)


def median_times(*engines: Callable[[], Any]) -> list[float]:
    times: list[list[float]] = [[] for _ in engines]
    for _ in range(ROUNDS):
        for engine, taken in zip(engines, times, strict=True):
            engine()
            start = time.perf_counter()
            for _ in range(CALLS):
                engine()
            taken.append((time.perf_counter() - start) / CALLS * 1e3)
    return [statistics.median(taken) for taken in times]


def main() -> None:
    cv2.setNumThreads(1)
    print("| Input | Frame | plait, ms | OpenCV, ms | Speed-up | Worst difference, levels |")
    print("|---|---|--:|--:|--:|--:|")
    for name, gain, offset, boxed, rotation in INPUTS:
        model = plait.Model(Path(sys.argv[1], name, "model.tflite"), threads=1)
        vision = Vision(model, kind="yolov8" if boxed else "plain")
        for width, height in FRAMES:
            for form in TO_RGB:
                frame = Frame(pixels_of(form, width, height), form, rotation=rotation)
                ours = vision.convert(frame)[0]
                peer = with_opencv(frame, ours, gain, offset, boxed)
                worst = np.abs(ours.astype(float) - peer()).max() / gain
                mine, theirs = median_times(with_plait(vision, frame), peer)
                print(
                    f"| {name} | {form} {width}x{height} | {mine:.3f} | {theirs:.3f} | "
                    f"{theirs / mine:.2f}x | {worst:.0f} |"
                )


if __name__ == "__main__":
    main()
