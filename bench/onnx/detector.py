"""A network of the shape of the small YOLO detectors, with seeded weights."""

import torch
from torch import nn

from bench.exports.networks import Network, noise

WIDTHS = (16, 32, 64, 128, 256)
CLASSES = 80


def layer(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, size, stride, size // 2)
    nn.init.kaiming_normal_(conv.weight)
    return nn.Sequential(conv, nn.SiLU())


class Block(nn.Module):  # type: ignore[misc]
    """Half of the channels go through a residual pair of layers, and all three parts are joined."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        half = outputs // 2
        self.first, self.last = layer(inputs, outputs), layer(3 * half, outputs)
        self.inner = nn.Sequential(layer(half, half, 3), layer(half, half, 3))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        kept, changed = self.first(x).chunk(2, 1)
        return self.last(torch.cat([kept, changed, changed + self.inner(changed)], 1))


class Detector(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.stem = layer(3, WIDTHS[0], 3, 2)
        self.stages = nn.ModuleList(
            nn.Sequential(layer(width // 2, width, 3, 2), Block(width, width))
            for width in WIDTHS[1:]
        )
        self.pooled = layer(2 * WIDTHS[-1], WIDTHS[-1])
        self.necks = nn.ModuleList(Block(3 * width, width) for width in WIDTHS[-2:-4:-1])
        self.heads = nn.ModuleList(
            nn.Sequential(layer(width, 64, 3), layer(64, 64, 3), nn.Conv2d(64, 4 + CLASSES, 1))
            for width in WIDTHS[:-4:-1]
        )

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        maps = [self.stem(image)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        top = maps.pop()
        levels = [self.pooled(torch.cat([top, nn.functional.max_pool2d(top, 5, 1, 2)], 1))]
        for neck in self.necks:
            larger = nn.functional.interpolate(levels[-1], scale_factor=2.0)
            levels.append(neck(torch.cat([larger, maps.pop()], 1)))
        heads = zip(self.heads, levels, strict=True)
        found = torch.cat([head(level).flatten(2) for head, level in heads], 2)
        boxes, scores = found.split([4, CLASSES], 1)
        return torch.cat([boxes, scores.sigmoid()], 1)


def detector() -> Network:
    torch.manual_seed(0)
    return Network(Detector(), (noise(1, 3, 320, 320),))
