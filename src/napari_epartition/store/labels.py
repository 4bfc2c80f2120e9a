"""Labels that never change. An edit gives new ones, which share all but the cells it touches."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..images import boxes
from ..runtime.arrays import Array, Box, Lazy
from .extents import Extents
from .stack import Stack

CELL = {2: (1, 128, 128), 3: (32, 32, 32)}  # the parts in which edits are kept


class Edits(NamedTuple):
    """How one frame differs from what was painted."""

    cells: dict[tuple[int, ...], Array]  # by their corners
    extents: dict[int, Box | None]  # of the regions that changed; None for one that is gone


@dataclass(frozen=True, eq=False)
class Labels:
    levels: list[Stack]  # as they were painted, the finest first
    edits: Mapping[int, Edits] = field(default_factory=dict)  # by frame
    extents: dict[int, Extents] = field(default_factory=dict)  # by frame, as they are found

    @cached_property
    def frame_shape(self) -> tuple[int, ...]:
        return self.levels[0].frame_shape

    def painted_extents(self, time: int) -> Extents:
        if time not in self.extents:
            self.extents[time] = Extents.of(self.levels[0], time)
        return self.extents[time]

    def with_edits(self, time: int, edits: Edits) -> Labels:
        return replace(self, edits={**self.edits, time: edits})

    @cached_property
    def _cell(self) -> tuple[int, ...]:
        return CELL[2 if self.frame_shape[0] == 1 else 3]

    def corner_of_cell(self, spot: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(index // side * side for index, side in zip(spot, self._cell, strict=True))

    def cells_in(self, box: Box) -> Iterator[Box]:
        spans = []
        for part, side, length in zip(box, self._cell, self.frame_shape, strict=True):
            starts = range(part.start // side * side, min(part.stop, length), side)
            spans.append([slice(start, min(start + side, length)) for start in starts])
        return itertools.product(*spans)

    def read(self, time: int, box: Box, level: int = 0) -> Array:
        """A box of one level. It may be a view, which must not be changed."""
        painted = self.levels[level].read(time, box)
        if time not in self.edits:
            return painted
        block = painted.copy()
        strides = self._strides(level)
        for cell in self.cells_in(boxes.scaled(box, strides)):
            edited = self.edits[time].cells.get(boxes.corner(cell))
            if edited is not None and (shared := boxes.overlap(boxes.thinned(cell, strides), box)):
                block[boxes.relative(shared, box)] = edited[_sampled(shared, strides, cell)]
        return block

    def cells_with(self, time: int, box: Box, block: Array) -> dict[tuple[int, ...], Array]:
        """Copies of the cells that a box touches, with a block written there. See `Edits`."""
        cells = {}
        for cell in self.cells_in(box):
            pixels = np.array(self.read(time, cell))
            shared = boxes.overlap(cell, box) or ()
            pixels[boxes.relative(shared, cell)] = block[boxes.relative(shared, box)]
            cells[boxes.corner(cell)] = pixels
        return cells

    def _strides(self, level: int) -> tuple[int, ...]:
        """A coarser level takes every second pixel of the one before, along some axes."""
        strides = np.ones(3, int)
        for fine, coarse in itertools.pairwise(self.levels[: level + 1]):
            strides[np.not_equal(fine.frame_shape, coarse.frame_shape)] *= 2
        return tuple(strides.tolist())

    def as_arrays(self, axes: str) -> list[Lazy]:
        """The levels, as users get them."""
        is_edited = any(edits.cells for edits in self.edits.values())
        return [
            stack.as_array(axes, partial(self.read, level=level) if is_edited else None)
            for level, stack in enumerate(self.levels)
        ]

    def written(self) -> Labels:
        """With the edits written into the finest level, which no other labels may share."""
        for time, edits in self.edits.items():
            for corner, cell in edits.cells.items():
                self.levels[0].write(time, boxes.at(corner, cell.shape), cell)
        kept = {time: Edits({}, edits.extents) for time, edits in self.edits.items()}
        return replace(self, edits=kept)


def _sampled(coarse: Box, strides: tuple[int, ...], cell: Box) -> Box:
    """The pixels of a cell that a box of a coarser level takes."""
    within = boxes.relative(boxes.scaled(coarse, strides), cell)
    return tuple(
        slice(part.start, part.stop, step) for part, step in zip(within, strides, strict=True)
    )
