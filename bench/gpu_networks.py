"""The networks of the GPU race, in PyTorch, with seeded weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
import torchvision
from torch import nn
from torch.fx.experimental.optimization import fuse

from bench import yolo

IMAGE = (3, 224, 224)


def decode(edges: list[Any], classes: list[Any]) -> Any:
    """For each pixel of each scale, its box's expected distances and its classes' scores."""
    logits, scores = (torch.cat([x.flatten(2).mT for x in maps], 1) for maps in (edges, classes))
    weights = logits.unflatten(-1, (yolo.EDGES, yolo.BINS)).softmax(-1)
    distances = weights @ torch.arange(yolo.BINS, dtype=weights.dtype, device=weights.device)
    return torch.cat([distances, scores.sigmoid()], -1)


torch.fx.wrap("decode")


class Detector(nn.Module):  # type: ignore[misc]
    """Its first run makes its layers."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList()
        self.used = 0

    def through(self, make: Callable[[], Any], x: Any) -> Any:
        if self.used == len(self.layers):
            self.layers.append(make())
        self.used += 1
        return self.layers[self.used - 1](x)

    def convolve(self, x: Any, channels: int, taps: int = 1, stride: int = 1) -> Any:
        y = self.through(lambda: nn.Conv2d(x.shape[1], channels, taps, stride, taps // 2), x)
        y = self.through(partial(nn.BatchNorm2d, channels), y)
        return self.through(partial(nn.SiLU, inplace=True), y)

    def project(self, x: Any, channels: int) -> Any:
        return self.through(lambda: nn.Conv2d(x.shape[1], channels, 1), x)

    def halves(self, x: Any, channels: int) -> Sequence[Any]:
        return [torch.narrow(x, 1, first, channels) for first in (0, channels)]

    def join(self, parts: Sequence[Any]) -> Any:
        return torch.cat(list(parts), 1)

    def pool(self, x: Any) -> Any:
        return self.through(partial(nn.MaxPool2d, 5, 1, 2), x)

    def enlarge(self, x: Any) -> Any:
        return self.through(partial(nn.Upsample, scale_factor=2), x)

    def forward(self, image: Any) -> Any:
        self.used = 0
        return decode(*yolo.detector(self, image))


def encoder(width: int, heads: int, depth: int) -> Any:
    layer = partial(nn.TransformerEncoderLayer, activation="gelu", batch_first=True)
    return nn.Sequential(*(layer(width, heads, 4 * width) for _ in range(depth)))


@dataclass
class Network:
    title: str
    build: Callable[[], Any]
    shape: tuple[int, ...]  # Of one input: channels and pixels, or tokens and their width.

    def sample(self, batch: int) -> Any:
        return torch.rand(batch, *self.shape) * 2 - 1

    def model(self) -> Any:
        """Batch norm is calibrated so that values keep their size, then folded."""
        torch.manual_seed(0)
        model = self.build().train()
        with torch.no_grad():
            model(self.sample(2))
            for layer in model.modules():
                if isinstance(layer, nn.BatchNorm2d):
                    layer.momentum = 1.0
            model(self.sample(4))
        return fuse(model.eval()).requires_grad_(False)


NETWORKS = {
    "mobilenet_v2": Network("MobileNet v2", torchvision.models.mobilenet_v2, IMAGE),
    "resnet50": Network("ResNet-50", torchvision.models.resnet50, IMAGE),
    "efficientnet_b0": Network("EfficientNet-B0", torchvision.models.efficientnet_b0, IMAGE),
    "densenet121": Network("DenseNet-121", torchvision.models.densenet121, IMAGE),
    "yolov8n": Network("YOLOv8n", Detector, (3, yolo.SIDE, yolo.SIDE)),
    "encoder": Network("Encoder, 6 layers of 384", partial(encoder, 384, 12, 6), (128, 384)),
    "small_encoder": Network("Encoder, 4 layers of 256", partial(encoder, 256, 4, 4), (128, 256)),
}
