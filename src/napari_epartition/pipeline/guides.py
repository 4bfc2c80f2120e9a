"""The arrays that can guide a run: a mask, superpixels and seeds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..images import boxes
from ..images.frames import fetch
from ..images.image import Image, as_array
from ..runtime.arrays import Array, Box, Lazy

MAX_ID = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Guide:
    """An array over some of the labels' axes. It repeats along the others."""

    name: str
    data: Lazy
    axes: str

    @classmethod
    def of(cls, name: str, data: Any, image: Image) -> Guide:
        array, axes = as_array(data), image.label_axes
        if np.dtype(array.dtype).kind not in "biuf":
            raise ValueError(f"{name} must be an array of numbers, not of {array.dtype}")
        for kept in (axes, axes.replace("T", ""), axes.replace("T", "").replace("Z", "")):
            if tuple(array.shape) == tuple(image.sizes[axis] for axis in kept):
                return cls(name, array, kept)
        raise ValueError(
            f"{name} has shape {tuple(array.shape)}, but must have the labels' shape "
            f"{image.label_shape}"
        )

    def read(self, time: int, box: Box) -> Array:
        return np.broadcast_to(fetch(self.data, self.axes, time, box)[0], boxes.shape_of(box))

    def is_set(self, time: int, box: Box) -> Array:
        return np.asarray(np.nan_to_num(self.read(time, box)) != 0)

    def ids(self, time: int, box: Box) -> Array:
        values = self.read(time, box)
        if not (values.min() >= 0 and values.max() <= MAX_ID) or (
            values.dtype.kind == "f" and (values % 1).any()
        ):
            raise ValueError(f"{self.name} must hold whole numbers from 0 to {MAX_ID}")
        return values.astype(np.int32)


@dataclass(frozen=True)
class Guides:
    mask: Guide | None = None
    superpixels: Guide | None = None
    seeds: Guide | None = None

    @classmethod
    def of(
        cls, image: Image, mask: Any = None, superpixels: Any = None, seeds: Any = None
    ) -> Guides:
        given = {"mask": mask, "superpixels": superpixels, "seeds": _seed_image(seeds, image)}
        return cls(
            **{
                name: Guide.of(name, data, image)
                for name, data in given.items()
                if data is not None
            }
        )


def _seed_image(seeds: Any, image: Image) -> Any:
    """Points become single pixels, numbered from 1 in their order."""
    if seeds is None:
        return None
    shape, array = image.label_shape, as_array(seeds)
    if tuple(array.shape) == shape or (
        0 not in array.shape and tuple(array.shape[1:]) != (len(shape),)
    ):
        if array.dtype != bool:
            return array
        raise ValueError("seeds must be points or labels, not a mask: label its objects first")
    points = np.rint(np.asarray(array, float).reshape(-1, len(shape)))
    if not ((points >= 0) & (points < shape)).all():
        raise ValueError(f"seeds must be positions inside the labels' shape {shape}")
    labels = np.zeros(shape, np.int32)
    labels[tuple(points.astype(int).T)] = np.arange(1, len(points) + 1)
    if np.count_nonzero(labels) < len(points):
        raise ValueError("Two of the seeds lie on the same pixel: remove one")
    return labels
