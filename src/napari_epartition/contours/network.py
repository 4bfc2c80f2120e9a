"""Run the built-in contour detector. ``training/network.py`` describes its outputs."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from ..images import boxes
from ..runtime.arrays import Array, Box
from ..runtime.onnx import load_onnxruntime
from ..runtime.progress import Steps
from ..runtime.threads import in_threads

WEIGHTS = Path(__file__).with_name("detector.onnx")
CONTENTS = ("objects", "tissue")
DIAMETER = 22.0  # pixels: the middle of the sizes that it was trained on
STRIDE = 16  # a shift by a multiple of this shifts the output and changes nothing else
HALO = 32  # pixels of context around a block, beyond which only doubtful borders change
BLOCK = 448  # the side of a block: longer ones take more memory and save no time
WHOLE = 704  # a plane with no longer side is one block
# For objects, half of the boundary map is how shallow a place is beside the deepest one nearby.
# That parts nuclei at necks with no visible seam, and leaves an evenly thin object whole.
NECKS = 0.5
NEARBY = 9  # cells of 2 x 2 pixels: most of a diameter
LEAST_DEPTH = 0.3
BATCH = 2**17  # pixels of small planes run at once


@cache
def _session() -> Any:
    onnxruntime = load_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the threads are ours, one to a block
    options.enable_cpu_mem_arena = False  # it would keep its peak for the life of the process
    return onnxruntime.InferenceSession(WEIGHTS, options, providers=["CPUExecutionProvider"])


def _run(planes: Array) -> list[Array]:
    """On (channel, plane, y, x), with one to three channels."""
    channels, count, height, width = planes.shape
    batch = np.empty((count, 3, height + -height % STRIDE, width + -width % STRIDE), np.float32)
    batch[:, :, :height, :width] = (
        planes if channels != 2 else np.stack([*planes, planes.mean(0)])
    ).swapaxes(0, 1)
    batch[:, :, height:, :width] = batch[:, :, height - 1 : height, :width]
    batch[..., width:] = batch[..., width - 1 : width]
    return _session().run(None, {"image": batch})


def survey(planes: Array) -> tuple[Array, Array, Array]:
    """For each cell of 8 x 8 pixels, and each of CONTENTS: the chance that it is there at a size
    that the detector can work at, and the highest probability of its boundary. Then, for each
    cell, log2 of the typical diameter over DIAMETER.
    """
    rows, columns = (-(-side // 8) for side in planes.shape[2:])
    maps, logits = _run(planes)
    crests = np.array([maps[:, first : first + 4].max(1) for first in (0, 12)])
    crests = np.max([crests[..., k::4, :] for k in range(4)], 0)
    crests = np.max([crests[..., k::4] for k in range(4)], 0)[..., :rows, :columns]
    logits = logits.swapaxes(0, 1)[..., :rows, :columns]
    odds = np.exp(logits[:3] - logits[:3].max(0))
    return odds[1:] / odds.sum(0), _sigmoid(crests), logits[3]


def _sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def detect(planes: Array, content: str) -> Steps[Array]:
    """The boundary map and the probability of foreground, as (2, plane, y, x)."""
    shape = planes.shape[1:]
    maps = np.empty((2, *shape), np.float32)

    def on_block(core: Box) -> None:
        window = boxes.grown(core, (0, HALO, HALO), shape)
        logits = _run(planes[:, *window])[0]
        cells = logits[:, :12] if content == "objects" else logits[:, 12:20]
        cells = _sigmoid(cells)
        if content == "objects":
            deepest = ndimage.maximum_filter(
                cells[:, 8:].max(1, keepdims=True), NEARBY, axes=(2, 3)
            )
            shallow = 1 - cells[:, 8:] / np.maximum(deepest, LEAST_DEPTH)
            cells[:, :4] += NECKS * (shallow - cells[:, :4])
        count, _, rows, columns = cells.shape
        pixels = np.empty((2, count, 2 * rows, 2 * columns), np.float32)
        for k in range(4):
            pixels[..., k // 2 :: 2, k % 2 :: 2] = cells[:, k:8:4].swapaxes(0, 1)
        maps[:, *core] = pixels[:, *boxes.relative(core, window)]

    sides = boxes.even_sides(shape[1:], (WHOLE if max(shape[1:]) <= WHOLE else BLOCK,) * 2, STRIDE)
    blocks = boxes.grid(shape, (max(1, BATCH // (sides[0] * sides[1])), *sides))
    yield from in_threads("Finding contours", on_block, blocks)
    return maps
