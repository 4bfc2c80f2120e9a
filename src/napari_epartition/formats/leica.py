"""LIF, by the library liffile. The tiles of a mosaic stay images of their own."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import liffile
import numpy as np

from ..images.image import Image
from ..runtime.arrays import Array, Box
from .arranging import arranged, numbered
from .on_disk import OnDisk
from .statement import Statement

SIDE_VIEW = "It is a section along z: its depth is called y here."


def read_series(path: Path, lazy_above: int) -> dict[str, Image]:
    images = []
    with liffile.LifFile(path) as file:
        stored = {number: one for number, one in enumerate(file.images) if not one.is_flim}
        is_lazy = sum(one.nbytes for one in stored.values()) > lazy_above
        for number, one in stored.items():
            block = one.memory_block
            if block.size < one.nbytes or block.offset + block.size > path.stat().st_size:
                raise ValueError(f"the pixels of {one.name} are missing, so it is truncated")
            on_disk = OnDisk.of(path, partial(_read, path, number), one.sizes, one.dtype)
            images += _images(one, on_disk if is_lazy else one.asarray())
    return numbered(images)


def _read(path: Path, number: int, box: Box) -> Array:
    with liffile.LifFile(path) as file:
        return np.array(file.images[number].asarray(out="memmap")[box])


def _images(stored: Any, data: Any) -> list[Image]:
    """Nothing, for a scan along a line."""
    renamed = {}
    if "Y" not in stored.sizes and "Z" in stored.sizes:
        renamed["Z"] = "Y"
    if "C" not in stored.sizes:
        renamed["λ"] = "C"  # a spectrum
    axes = [renamed.get(axis, axis) for axis in stored.sizes]
    if not {"Y", "X"} <= set(axes):
        return []

    stated = Statement()
    for axis in "TZYX":
        positions = stored.coords.get(axis, ())
        if len(positions) > 1:
            step = float(positions[1] - positions[0])
            stated.steps[renamed.get(axis, axis)] = (
                (step, "s") if axis == "T" else (step * 1e6, "µm")
            )
    image = Image(data, channel_names=_channel_names(stored))
    if "Z" in renamed:
        image = replace(image, notes=(SIDE_VIEW,))
    return list(map(stated.applied, arranged(image, axes)))


def _channel_names(stored: Any) -> tuple[str, ...] | None:
    """Those of their colours on the screen."""
    channels = stored.xml_element.findall("Data/Image/ImageDescription/Channels/ChannelDescription")
    channels.sort(key=lambda channel: int(channel.attrib["BytesInc"]))
    names = tuple(channel.get("LUTName", "") for channel in channels)
    are_usable = all(names) and len(set(names)) == len(names) == stored.sizes.get("C")
    return names if are_usable else None
