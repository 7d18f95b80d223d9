"""Photos, camera frames, recordings and bundles: `plait.media.Vision(model)("photo.jpg")`."""

from plait.bundle import Bundle
from plait.media.audio import Window, listen, read_audio
from plait.media.frame import Frame
from plait.media.labels import labels
from plait.media.vision import Detection, Scene, Vision

__all__ = [
    "Bundle",
    "Detection",
    "Frame",
    "Scene",
    "Vision",
    "Window",
    "labels",
    "listen",
    "read_audio",
]
