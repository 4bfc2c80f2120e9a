"""The contour detector: a U-Net, strided at its input, with three heads and a survey."""

from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

HEADS = ("objects", "tissue", "cells")
MAPS = ("boundary", "foreground", "depth")
CELL = 4  # the maps are at half resolution, with a channel for each pixel of a 2 x 2 cell
FLAT = 0.015  # spread, of the scaled range, below which local contrast is not amplified


class Shape(NamedTuple):
    widths: tuple[int, int, int, int]
    blocks: tuple[int, int, int]  # residual blocks at each of the lower stages


SHAPES = {
    "S": Shape((16, 32, 64, 96), (1, 1, 2)),
    "B": Shape((16, 32, 64, 160), (1, 2, 3)),
    "L": Shape((32, 64, 128, 224), (1, 2, 3)),
}


class Survey(NamedTuple):
    """What is where, for each cell of 8 x 8 pixels. All but ``octaves`` are logits."""

    content: Tensor  # nothing, objects or tissue, at a size that the detector can work at
    octaves: Tensor  # log2 of the typical diameter over the working size
    whole_cells: Tensor  # they are confluent, or lie around a stain of their nuclei
    too_small: Tensor
    too_large: Tensor


SURVEY_CHANNELS = Survey(content=3, octaves=1, whole_cells=1, too_small=1, too_large=1)


def layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = layer(width, width)
        self.second = layer(width, width)[:2]

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(self.second(self.first(x)) + x)


def stage(inputs: int, outputs: int, blocks: int) -> nn.Sequential:
    return nn.Sequential(layer(inputs, outputs, 3, 2), *(Residual(outputs) for _ in range(blocks)))


def local_contrast(grey: Tensor) -> Tensor:
    """Standard scores within about 40 pixels, so that dim objects look like bright ones."""

    def around(x: Tensor) -> Tensor:
        return functional.avg_pool2d(functional.avg_pool2d(x, 8), 5, 1, 2, count_include_pad=False)

    def enlarged(x: Tensor) -> Tensor:
        return functional.interpolate(x, scale_factor=8.0, mode="bilinear")

    mean = around(grey)
    gain = torch.rsqrt(functional.relu(around(grey * grey) - mean * mean) + FLAT**2)
    return (grey - enlarged(mean)) * enlarged(gain)


class Detector(nn.Module):
    """Takes three channels in about [0, 1], with sides that are multiples of 16.

    Gives the logits of each of MAPS for each of HEADS, and the channels of a `Survey`.
    """

    def __init__(self, shape: str) -> None:
        super().__init__()
        self.shape = shape
        (half, quarter, eighth, sixteenth), blocks = SHAPES[shape]
        self.down = nn.ModuleList(
            [
                nn.Sequential(layer(4, half, 4, 2), layer(half, half)),
                stage(half, quarter, blocks[0]),
                stage(quarter, eighth, blocks[1]),
                stage(eighth, sixteenth, blocks[2]),
            ]
        )
        self.narrow = nn.ModuleList(
            [layer(sixteenth, eighth, 1), layer(eighth, quarter, 1), layer(quarter, half, 1)]
        )
        self.up = nn.ModuleList([layer(eighth, eighth), Residual(quarter), layer(half, 32)])
        self.maps = nn.Conv2d(32, len(HEADS) * len(MAPS) * CELL, 1)
        self.survey = nn.Sequential(
            layer(eighth, quarter, 1), nn.Conv2d(quarter, sum(SURVEY_CHANNELS), 1)
        )

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(image.device.type, enabled=False):
            red, green, blue = image.split(1, dim=1)
            grey = (red + green + blue) * (1 / 3)
            x = torch.cat([image, local_contrast(grey)], 1)
        if self.training:
            x = x.contiguous(memory_format=torch.channels_last)
        skips = []
        for down in self.down:
            x = down(x)
            skips.append(x)
        skips.pop()
        decoded = []
        for narrow, up in zip(self.narrow, self.up, strict=True):
            x = up(functional.interpolate(narrow(x), scale_factor=2.0) + skips.pop())
            decoded.append(x)
        return self.maps(x), self.survey(decoded[0])


def split_survey(channels: Tensor) -> Survey:
    return Survey(*channels.split(list(SURVEY_CHANNELS), dim=1))


def load_detector(path: Path) -> Detector:
    """From a checkpoint. Outputs of the survey that it lacks keep their random start."""
    saved = torch.load(path, map_location="cpu")
    detector = Detector(saved["shape"])
    weights = saved["net"]
    for name, fresh in detector.survey[-1].state_dict(prefix="survey.1.").items():
        known = weights[name].float()
        weights[name] = torch.cat([known, fresh[len(known) :]])
    detector.load_state_dict(weights)
    return detector


def blended(tuned: Detector, start: Detector, share: float) -> Detector:
    """With a share of the weights that its training started from, but with its own survey.

    A short run on new scenes forgets a little of a long one, and this wins most of that back.
    """
    weights = tuned.state_dict()
    for name, first in start.state_dict().items():
        if first.is_floating_point() and not name.startswith("survey"):
            weights[name] = weights[name].lerp(first, share)
    tuned.load_state_dict(weights)
    return tuned
