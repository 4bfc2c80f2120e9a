"""The contour detector: a small U-Net, strided at its input."""

from __future__ import annotations

import copy
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

WIDTHS = (16, 32, 64, 96)
MAPS = 6  # boundary, foreground and depth: for objects, then for tissue
FLAT = 0.015  # spread, of the scaled range, below which local contrast is not amplified


def layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = layer(width, width), layer(width, width)[:2]

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(self.second(self.first(x)) + x)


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
    """From three channels in about [0, 1], with sides that are multiples of 16, to logits.

    ``maps`` is at half resolution, with four channels for each map: one per pixel of a 2 x 2 cell.
    ``survey`` is at an eighth: logits of nothing, objects and tissue at a size that the detector
    can work at, then log2 of the typical diameter over the working diameter.
    """

    def __init__(self) -> None:
        super().__init__()
        a, b, c, d = WIDTHS
        self.down = nn.ModuleList(
            [
                nn.Sequential(layer(4, a, 4, 2), layer(a, a)),
                nn.Sequential(layer(a, b, 3, 2), Residual(b)),
                nn.Sequential(layer(b, c, 3, 2), Residual(c)),
                nn.Sequential(layer(c, d, 3, 2), Residual(d), Residual(d)),
            ]
        )
        self.narrow = nn.ModuleList([layer(d, c, 1), layer(c, b, 1), layer(b, a, 1)])
        self.up = nn.ModuleList([layer(c, c), Residual(b), layer(a, 2 * a)])
        self.maps = nn.Conv2d(2 * a, 4 * MAPS, 1)
        self.survey = nn.Sequential(layer(c, b, 1), nn.Conv2d(b, 4, 1))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(image.device.type, enabled=False):
            grey = (image[:, :1] + image[:, 1:2] + image[:, 2:]) * (1 / 3)
            x = torch.cat([image, local_contrast(grey)], 1)
        if self.training:
            x = x.contiguous(memory_format=torch.channels_last)
        skips = []
        for stage in self.down:
            x = stage(x)
            skips.append(x)
        decoded = []
        for narrow, stage, skip in zip(self.narrow, self.up, skips[-2::-1], strict=True):
            x = stage(functional.interpolate(narrow(x), scale_factor=2.0) + skip)
            decoded.append(x)
        return self.maps(x), self.survey(decoded[0])


def export(detector: Detector, path: Path) -> None:
    """Write the detector as ONNX, with batch norm folded into the convolutions."""
    folded = copy.deepcopy(detector).cpu().eval().to(memory_format=torch.contiguous_format)
    for part in list(folded.modules()):
        if isinstance(part, nn.Sequential) and isinstance(part[1], nn.BatchNorm2d):
            part[0], part[1] = fuse_conv_bn_eval(part[0], part[1]), nn.Identity()
    names = ("image", "maps", "survey")
    torch.onnx.export(
        folded,
        (torch.zeros(1, 3, 64, 64),),
        path,
        input_names=names[:1],
        output_names=names[1:],
        dynamic_axes={name: {0: "n", 2: f"{name}_y", 3: f"{name}_x"} for name in names},
        opset_version=17,
        dynamo=False,
    )
