"""From whatever axes a file has to images with ours."""

import itertools
from dataclasses import replace

import numpy as np

from ..images.image import AXES, RGB, Image
from ..runtime.arrays import Lazy
from .on_disk import sliceable

COLOUR = "S"
MOST_SERIES = 100_000


def arranged(image: Image, axes: list[str]) -> list[Image]:
    """``axes`` are the file's own. ``image`` has the names of the channels along C, if any.

    Colours become channels. Each stage position, mosaic tile or other step along an axis that we
    have no letter for becomes an image of its own.
    """
    lengths = dict(zip(axes, image.data.shape, strict=True))
    kept = [
        axis for axis in axes if axis in "YX" or (axis in (*AXES, COLOUR) and lengths[axis] > 1)
    ]
    others = [axis for axis in axes if axis not in kept]
    if np.prod([lengths[axis] for axis in others], dtype=float) > MOST_SERIES:
        raise ValueError(f"it holds more than {MOST_SERIES:,} images")
    levels = [image.data, *image.levels]
    if others:
        levels = list(map(sliceable, levels))
    images = []
    for steps in itertools.product(*(range(lengths[axis]) for axis in others)):
        picks = dict(zip(others, steps, strict=True))
        index = tuple(picks.get(axis, slice(None)) for axis in axes)
        data, *coarser = (level[index] if others else level for level in levels)
        images.append(
            _with_colours(replace(image, data=data, levels=tuple(coarser)), "".join(kept))
        )
    return images


def _with_colours(image: Image, axes: str) -> Image:
    if COLOUR not in axes:
        return replace(image, axes=axes)
    count = image.data.shape[axes.index(COLOUR)]
    colours = (*RGB, "alpha")[:count] if count in (3, 4) else tuple(f"s{k}" for k in range(count))
    if "C" not in axes:
        return replace(image, axes=axes.replace(COLOUR, "C"), channel_names=colours)

    total = image.data.shape[axes.index("C")]
    channels = image.channel_names or ()
    if len(set(channels)) != total:
        channels = tuple(f"c{number}" for number in range(total))
    rest = axes.replace("C", "").replace(COLOUR, "")

    def joined(level: Lazy) -> Lazy:
        turned = sliceable(level).transpose([axes.index(axis) for axis in ("C", COLOUR, *rest)])
        return turned.reshape(-1, *turned.shape[2:])

    return replace(
        image,
        data=joined(image.data),
        levels=tuple(map(joined, image.levels)),
        axes="C" + rest,
        channel_names=tuple(f"{channel} {colour}" for channel in channels for colour in colours),
    )


def numbered(images: list[Image]) -> dict[str, Image]:
    return {f"s{number}": image for number, image in enumerate(images)}
