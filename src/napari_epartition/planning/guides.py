"""The arrays that can guide a run: a mask, superpixels and seeds."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..images import boxes
from ..images.frames import fetch, in_axes, unplace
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
        array = as_array(data)
        if np.dtype(array.dtype).kind not in "biuf":
            raise ValueError(f"{name} must be an array of numbers, not of {array.dtype}")
        one_frame = image.label_axes.replace("T", "")
        one_plane = one_frame.replace("Z", "")
        for axes in (image.label_axes, one_frame, one_plane):
            if tuple(array.shape) == tuple(image.sizes[axis] for axis in axes):
                return cls(name, array, axes)
        raise ValueError(
            f"{name} has shape {tuple(array.shape)}, but must have the labels' shape "
            f"{image.label_shape}"
        )

    @classmethod
    def of_every_pixel(cls, name: str, data: Any, image: Image) -> Guide:
        """Which does not repeat along any axis."""
        guide = cls.of(name, data, image)
        if math.prod(guide.data.shape) != math.prod(image.label_shape):
            raise ValueError(
                f"{name} have shape {guide.data.shape}, but must have {image.label_shape}"
            )
        return guide

    def read(self, time: int, box: Box) -> Array:
        (values,) = fetch(self.data, self.axes, time, box)
        return np.broadcast_to(values, boxes.shape_of(box))

    def is_set(self, time: int, box: Box) -> Array:
        return np.asarray(np.nan_to_num(self.read(time, box)) != 0)

    def ids(self, time: int, box: Box) -> Array:
        values = self.read(time, box)
        is_in_range = values.min() >= 0 and values.max() <= MAX_ID
        if not is_in_range or (values.dtype.kind == "f" and (values % 1).any()):
            raise ValueError(f"{self.name} must hold whole numbers from 0 to {MAX_ID}")
        return values.astype(np.int32)


@dataclass(frozen=True, eq=False)
class Points:
    """Labels in which single pixels are numbered from 1. Only the boxes that are read take room."""

    positions: Array
    shape: tuple[int, ...]
    dtype = np.dtype(np.int32)

    @classmethod
    def of(cls, positions: Any, shape: tuple[int, ...]) -> Points:
        pixels = np.rint(np.asarray(positions, float).reshape(-1, len(shape)))
        if not ((pixels >= 0) & (pixels < shape)).all():
            raise ValueError(f"seeds must be positions inside the labels' shape {shape}")
        if len(np.unique(pixels, axis=0)) < len(pixels):
            raise ValueError("Two of the seeds lie on the same pixel: remove one")
        return cls(pixels.astype(int), shape)

    def __getitem__(self, box: Box) -> Array:
        labels = np.zeros(boxes.shape_of(box), self.dtype)
        within = self.positions - boxes.corner(box)
        is_inside = ((within >= 0) & (within < labels.shape)).all(1)
        labels[tuple(within[is_inside].T)] = np.flatnonzero(is_inside) + 1
        return labels


class _Part(NamedTuple):
    times: range
    box: Box
    mask: Array


@dataclass(frozen=True, eq=False)
class Patches:
    """A mask in the labels' shape that is set in a few boxes, and takes only their room."""

    image: Image
    parts: list[_Part] = field(default_factory=list)
    dtype = np.dtype(bool)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.image.label_shape

    def add(self, times: int | range, box: Box, mask: Any) -> None:
        times = times if isinstance(times, range) else range(times, times + 1)
        self.parts.append(_Part(times, box, np.broadcast_to(mask, boxes.shape_of(box))))

    def copy(self) -> Patches:
        return Patches(self.image, list(self.parts))

    def __getitem__(self, index: Box) -> Array:
        """Of one frame."""
        axes = self.image.label_axes
        time, box = unplace(axes, index)
        mask = np.zeros(boxes.shape_of(box), bool)
        for part in self.parts:
            if time in part.times and (shared := boxes.overlap(part.box, box)):
                mask[boxes.relative(shared, box)] |= part.mask[boxes.relative(shared, part.box)]
        return in_axes(mask, axes)


@dataclass(frozen=True)
class Guides:
    mask: Guide | None = None
    superpixels: Guide | None = None
    seeds: Guide | None = None
    nuclei: Guide | None = None  # that the run has found
    labels: Guide | None = None  # of another tool, which stand in for the run's own

    @property
    def marks(self) -> Guide | None:
        """What no border may cut through, and what tells regions apart."""
        return self.seeds or self.nuclei

    @classmethod
    def of(
        cls, image: Image, mask: Any = None, superpixels: Any = None, seeds: Any = None
    ) -> Guides:
        def guide(name: str, data: Any) -> Guide | None:
            return None if data is None else Guide.of(name, data, image)

        if seeds is not None:
            seeds = _seed_labels(as_array(seeds), image.label_shape)
        return cls(guide("mask", mask), guide("superpixels", superpixels), guide("seeds", seeds))


def _seed_labels(seeds: Lazy, shape: tuple[int, ...]) -> Lazy:
    are_points = 0 in seeds.shape or tuple(seeds.shape[1:]) == (len(shape),)
    if are_points and tuple(seeds.shape) != shape:
        return Points.of(seeds, shape)
    if seeds.dtype == bool:
        raise ValueError("seeds must be points or labels, not a mask: label its objects first")
    return seeds
