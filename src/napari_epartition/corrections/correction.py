"""A correction is a statement about image positions, so it outlives any set of ids."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..images import boxes
from ..images.image import Image
from ..images.runs import find_runs
from ..runtime.arrays import Array, Box

type Position = Sequence[float] | Array  # along the labels' axes
type Spot = tuple[int, ...]  # (z, y, x)

GROUPS = {"merge": 1, "split": 2, "delete": 1, "add": 1, "draw": 1, "erase": 1}
DRAWN = ("draw", "erase")


@dataclass(frozen=True)
class Correction:
    """The spots of a group lie in one region, and a split's two groups in different ones.

    A deletion's spot is background, and an addition's is not.
    """

    kind: str
    time: int
    groups: tuple[tuple[Spot, ...], ...]

    def __post_init__(self) -> None:
        is_whole = GROUPS.get(self.kind) == len(self.groups) and all(self.groups)
        if not is_whole or isinstance(self, Drawing) != (self.kind in DRAWN):
            raise ValueError(
                f"a correction of kind {self.kind!r} cannot have {len(self.groups)} groups "
                "of positions"
            )

    @classmethod
    def at(cls, image: Image, kind: str, *groups: Iterable[Position]) -> Correction:
        located = [[to_spot(position, image) for position in group] for group in groups]
        times = {time for group in located for time, _ in group}
        if len(times) != 1:
            raise ValueError("The positions of one correction must lie in one frame")
        return cls(kind, times.pop(), tuple(tuple(spot for _, spot in group) for group in located))

    @property
    def spots(self) -> list[Spot]:
        return [spot for group in self.groups for spot in group]

    @property
    def is_about_borders(self) -> bool:
        return self.kind in ("merge", "split")

    def check_inside(self, image: Image) -> None:
        limits = [image.sizes[axis] for axis in "TZYX"]
        for spot in self._extremes():
            place = (self.time, *spot)
            if len(spot) != 3 or not all(0 <= i < n for i, n in zip(place, limits, strict=True)):
                raise ValueError(f"A {self.kind} at (t, z, y, x) = {place} lies outside this image")

    def _extremes(self) -> list[Spot]:
        return self.spots

    def holds(self, id_at: Callable[[Spot], int]) -> bool:
        """In the labels of its frame. What was drawn may be corrected further, so it does."""
        first, *second = ({id_at(spot) for spot in group} for group in self.groups)
        match self.kind:
            case "merge":
                return len(first) == 1
            case "split":
                return first.isdisjoint(*second)
            case "delete":
                return first == {0}
            case "add":
                return first != {0}
        return True


class Run(NamedTuple):
    z: int
    y: int
    first: int  # x
    last: int


@dataclass(frozen=True)
class Drawing(Correction):
    """Exactly these pixels are one region ("draw"), or background ("erase")."""

    runs: tuple[Run, ...] = field(repr=False)
    label: int = 0  # the id that it was painted with, which it keeps where it can
    spared: tuple[Spot, ...] = ()  # in regions that it cuts into, and whose rest is to stay

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.runs or any(run.last < run.first for run in self.runs):
            raise ValueError("a drawing needs pixels")
        if not 0 <= self.label < 2**31:
            raise ValueError(f"{self.label} is no id")

    @classmethod
    def of(
        cls,
        kind: str,
        time: int,
        box: Box,
        pixels: Array,
        label: int = 0,
        spared: Sequence[Spot] = (),
    ) -> Drawing:
        """``pixels`` is a mask that covers ``box``."""
        if not pixels.any():
            raise ValueError("The outline holds no pixel of the image")
        found = find_runs(pixels)
        z, y, x = boxes.corner(box)
        table = np.column_stack([found.z + z, found.y + y, found.first + x, found.last + x])
        runs = tuple(map(Run._make, table.tolist()))
        middle = runs[len(runs) // 2]
        spot = (middle.z, middle.y, (middle.first + middle.last) // 2)
        return cls(kind, time, ((spot,),), runs, label, tuple(spared))

    @property
    def box(self) -> Box:
        z, y, first, last = zip(*self.runs, strict=True)
        return (
            slice(min(z), max(z) + 1),
            slice(min(y), max(y) + 1),
            slice(min(first), max(last) + 1),
        )

    def pixels_in(self, box: Box) -> Array:
        """A mask of a box that holds them all."""
        mask = np.zeros(boxes.shape_of(box), bool)
        z, y, x = boxes.corner(box)
        for run in self.runs:
            mask[run.z - z, run.y - y, run.first - x : run.last + 1 - x] = True
        return mask

    def _extremes(self) -> list[Spot]:
        last = tuple(part.stop - 1 for part in self.box)
        return [*self.spots, *self.spared, boxes.corner(self.box), last]


def to_spot(position: Position, image: Image) -> tuple[int, Spot]:
    """The frame and the spot of a position, or an error if it is not in the image."""
    shape = image.label_shape
    index = np.rint(np.asarray(position, float))
    if index.shape != (len(shape),) or not ((index >= 0) & (index < shape)).all():
        raise ValueError(f"{position} is not a position inside labels of shape {shape}")
    along = dict(zip(image.label_axes, index.astype(int).tolist(), strict=True))
    return along.get("T", 0), tuple(along.get(axis, 0) for axis in "ZYX")


def to_position(time: int, spot: Spot, image: Image) -> tuple[int, ...]:
    along = dict(zip("ZYX", spot, strict=True), T=time)
    return tuple(along[axis] for axis in image.label_axes)
