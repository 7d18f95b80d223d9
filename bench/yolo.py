"""The layers of a detector with the shape of YOLOv8n, for any framework to build."""

from collections.abc import Sequence
from typing import Any, Protocol

SIDE, CLASSES = 640, 80
EDGES, BINS = 4, 16  # Each edge of a box is a distribution over distances.


class Layers(Protocol):
    def convolve(self, x: Any, channels: int, taps: int = 1, stride: int = 1) -> Any:
        """With batch norm and SiLU, and padding of half the taps on every side."""

    def project(self, x: Any, channels: int) -> Any:
        """A pointwise convolution with a bias and no activation."""

    def halves(self, x: Any, channels: int) -> Sequence[Any]:
        """The first and the last `channels`."""

    def join(self, parts: Sequence[Any]) -> Any: ...

    def pool(self, x: Any) -> Any:
        """The greatest of 5 by 5 pixels, at a stride of 1."""

    def enlarge(self, x: Any) -> Any:
        """Repeats each pixel 2 by 2 times."""


def stage(net: Layers, x: Any, channels: int, depth: int = 1, residual: bool = False) -> Any:
    half = channels // 2
    parts = list(net.halves(net.convolve(x, channels), half))
    for _ in range(depth):
        y = net.convolve(net.convolve(parts[-1], half, 3), half, 3)
        parts.append(parts[-1] + y if residual else y)
    return net.convolve(net.join(parts), channels)


def pyramid(net: Layers, x: Any, channels: int) -> Any:
    parts = [net.convolve(x, channels // 2)]
    for _ in range(3):
        parts.append(net.pool(parts[-1]))
    return net.convolve(net.join(parts), channels)


def head(net: Layers, x: Any, channels: int) -> Any:
    return net.project(net.convolve(net.convolve(x, channels, 3), channels, 3), channels)


def detector(net: Layers, image: Any) -> tuple[list[Any], list[Any]]:
    """The logits of the edges and of the classes, each at three scales."""
    x = net.convolve(image, 16, 3, 2)
    scales = []
    for channels, depth in ((32, 1), (64, 2), (128, 2), (256, 1)):
        x = stage(net, net.convolve(x, channels, 3, 2), channels, depth, residual=True)
        scales.append(x)
    coarse = pyramid(net, x, 256)
    middle = stage(net, net.join([net.enlarge(coarse), scales[2]]), 128)
    fine = stage(net, net.join([net.enlarge(middle), scales[1]]), 64)
    middle = stage(net, net.join([net.convolve(fine, 64, 3, 2), middle]), 128)
    coarse = stage(net, net.join([net.convolve(middle, 128, 3, 2), coarse]), 256)
    levels = (fine, middle, coarse)
    return [head(net, y, EDGES * BINS) for y in levels], [head(net, y, CLASSES) for y in levels]
