"""A correction is a statement about image positions, so it outlives any set of ids."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ..images.image import Image
from ..runtime.arrays import Array

Position: TypeAlias = Sequence[float]  # along the labels' axes
Spot: TypeAlias = tuple[int, ...]  # (z, y, x)

GROUPS = {"merge": 1, "split": 2, "delete": 1, "add": 1}


@dataclass(frozen=True)
class Correction:
    """The spots of a group lie in one region, and a split's two groups in different ones.

    A deletion's spot is background, and an addition's is not.
    """

    kind: str
    time: int
    groups: tuple[tuple[Spot, ...], ...]

    def __post_init__(self) -> None:
        if GROUPS.get(self.kind) != len(self.groups) or not all(self.groups):
            raise ValueError(
                f"a correction of kind {self.kind!r} cannot have {len(self.groups)} groups "
                "of positions"
            )

    @property
    def spots(self) -> list[Spot]:
        return [spot for group in self.groups for spot in group]

    def check_inside(self, image: Image) -> None:
        limits = [image.sizes[axis] for axis in "TZYX"]
        for spot in self.spots:
            if len(spot) != 3 or not all(
                0 <= i < n for i, n in zip((self.time, *spot), limits, strict=True)
            ):
                raise ValueError(
                    f"A {self.kind} at (t, z, y, x) = {(self.time, *spot)} lies outside this image"
                )

    def holds(self, labels: Array) -> bool:
        """In the (z, y, x) labels of its frame."""
        first, *second = ({int(labels[spot]) for spot in group} for group in self.groups)
        match self.kind:
            case "merge":
                return len(first) == 1
            case "split":
                return first.isdisjoint(*second)
            case _:
                return (first == {0}) == (self.kind == "delete")


def to_spot(position: Position, image: Image) -> tuple[int, Spot]:
    """The frame and the spot of a position, or an error if it is not in the image."""
    shape, index = image.label_shape, np.rint(np.asarray(position, float))
    if index.shape != (len(shape),) or not ((index >= 0) & (index < shape)).all():
        raise ValueError(f"{position} is not a position inside labels of shape {shape}")
    along = dict(zip(image.label_axes, index.astype(int).tolist(), strict=True))
    return along.get("T", 0), tuple(along.get(axis, 0) for axis in "ZYX")


def to_position(time: int, spot: Spot, image: Image) -> tuple[int, ...]:
    along = dict(zip("ZYX", spot, strict=True), T=time)
    return tuple(along[axis] for axis in image.label_axes)
