"""ND2, by the library nd2."""

import itertools
from functools import partial
from pathlib import Path
from typing import Any

import nd2
import numpy as np

from ..images import boxes
from ..images.image import Image
from ..runtime.arrays import Array, Box
from .arranging import arranged, numbered
from .on_disk import OnDisk
from .statement import Statement

IN_A_FRAME = "CYXS"


def read_series(path: Path, lazy_above: int) -> dict[str, Image]:
    with nd2.ND2File(path) as file:
        sizes = dict(file.sizes)
        on_disk = OnDisk.of(path, partial(_read, path), sizes, file.dtype)
        stated = _statement(file)
    data = on_disk if on_disk.nbytes > lazy_above else on_disk[...]
    images = arranged(Image(data, channel_names=stated.channel_names), list(sizes))
    return numbered(list(map(stated.applied, images)))


def _read(path: Path, box: Box) -> Array:
    with nd2.ND2File(path) as file:
        loops = [length for axis, length in file.sizes.items() if axis not in IN_A_FRAME]
        shape = file.shape[len(loops) :]
        pixels = np.empty(boxes.shape_of(box), file.dtype)
        ranges = [range(part.start, part.stop) for part in box[: len(loops)]]
        frames = pixels.reshape(-1, *pixels.shape[len(loops) :])
        for target, steps in zip(frames, itertools.product(*ranges), strict=True):
            frame = file.read_frame(np.ravel_multi_index(steps, loops) if loops else 0)
            frame = frame.reshape(shape)
            if file.sizes.get("S") == 3:  # colours are stored as blue, green, red
                frame = frame[..., ::-1]
            target[...] = frame[box[len(loops) :]]
        return pixels


def _statement(file: Any) -> Statement:
    stated = Statement()
    channels = file.metadata.channels or []
    if channels:
        stated.channel_names = tuple(channel.channel.name for channel in channels)
        volume = channels[0].volume
        calibration = zip("XYZ", volume.axesCalibration, volume.axesCalibrated, strict=True)
        for axis, step, is_known in calibration:
            if is_known:  # if not, the library gives 1
                stated.steps[axis] = (step, "µm")
    for loop in file.experiment:
        periods = []
        if loop.type == "TimeLoop":
            periods = [loop.parameters]
        elif loop.type == "NETimeLoop":
            periods = loop.parameters.periods
        if len(periods) == 1:  # as it was measured, or else as it was set
            stated.steps["T"] = (periods[0].periodDiff.avg or periods[0].periodMs, "ms")
    return stated
