"""One image from a file for each channel, plane or frame."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..images.image import Image, is_ambiguous
from ..runtime.arrays import Array
from .on_disk import LAZY_ABOVE
from .read import read


def read_joined(paths: Sequence[Path], along: Mapping[str, Sequence[str]]) -> Image:
    """``along`` has the names along each new axis, and ``paths`` go through all of them in turn."""
    first = read(paths[0])
    if first.axes is None and is_ambiguous(tuple(first.data.shape)):
        raise ValueError(f"{paths[0].name} is a stack that does not state its axes")
    kept = [axis for axis in first.axis_letters if first.sizes[axis] > 1 or axis in "YX"]
    if twice := set(kept) & set(along):
        raise ValueError(
            f"{paths[0].name} has the axis {twice.pop()} itself, so it cannot be joined"
        )
    shape = tuple(first.sizes[axis] for axis in kept)
    outline = first.outline()

    def pixels(path: Path) -> Array:
        image = read(path)
        if tuple(image.data.shape) != outline.data.shape or image.spacing != outline.spacing:
            raise ValueError(f"{path.name} has another shape or pixel size than {paths[0].name}")
        return np.asarray(image.data[...]).reshape(shape)

    parts: list[Any]
    if len(paths) * math.prod(shape) * first.data.dtype.itemsize <= LAZY_ABOVE:
        parts = [np.asarray(first.data[...]).reshape(shape), *map(pixels, paths[1:])]
    else:
        import dask.array
        from dask.delayed import delayed

        lazy = (delayed(pixels, pure=False)(path) for path in paths)
        parts = [dask.array.from_delayed(one, shape, first.data.dtype) for one in lazy]
    data = np.stack(parts).reshape(*map(len, along.values()), *shape)
    names = _channel_names(along["C"]) if "C" in along else first.channel_names
    axes = "".join([*along, *kept])
    return replace(first, data=data, levels=(), axes=axes, channel_names=names, path=None)


def _channel_names(values: Sequence[str]) -> tuple[str, ...] | None:
    """Small numbers would be mistaken for the channels' own, which count from 0."""
    are_small_numbers = all(value.isdecimal() and int(value) < 100 for value in values)
    return None if are_small_numbers else tuple(values)
