"""Find the constant margins that padding, registration and stitching leave around an image."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..runtime.arrays import Array, Box
from . import boxes
from .signal import is_textured

LINES_AT_ONCE = 32
LEAST_SIDE = 8  # pixels that cutting off margins must leave
PROBE = (0, 64, 64)  # pixels around the middle of a side, which mostly show that it is no margin
# Of the first line behind a margin. A true background gives way to its objects little by little.
LEAST_CHANGED = 0.25


def inside_margins(read: Callable[[Box], Array], shape: Sequence[int]) -> Box:
    """The (z, y, x) box that is left. ``read`` gives a box as (channel, z, y, x)."""
    inner = list(boxes.whole(shape))
    for _ in range(2):  # margins of different values hide each other's ends
        for axis in (2, 1, 0):
            start = inner[axis].start + _Side(read, tuple(inner), axis, is_end=False).margin()
            inner[axis] = slice(start, inner[axis].stop)
            stop = inner[axis].stop - _Side(read, tuple(inner), axis, is_end=True).margin()
            inner[axis] = slice(start, stop)
        if tuple(inner) == boxes.whole(shape):
            break
    return tuple(inner)


@dataclass(frozen=True)
class _Side:
    read: Callable[[Box], Array]
    box: Box
    axis: int
    is_end: bool

    def lines(self, first: int, count: int, within: Box) -> Array:
        """As (line, channel, ...), counted from this side inwards."""
        span = self.box[self.axis]
        start = span.stop - first - count if self.is_end else span.start + first
        box = (*within[: self.axis], slice(start, start + count), *within[self.axis + 1 :])
        lines = np.moveaxis(self.read(box), self.axis + 1, 0)
        return lines[::-1] if self.is_end else lines

    def margin(self) -> int:
        """The number of lines in which every channel keeps one value."""
        most = boxes.shape_of(self.box)[self.axis] - LEAST_SIDE
        if most <= 0:
            return 0
        ends = [span.stop for span in self.box]
        (probe,) = self.lines(0, 1, boxes.grown(boxes.middle(self.box), PROBE, ends))
        values = probe[:, :1, :1]
        if (probe != values).any():
            return 0
        for first in range(0, most, LINES_AT_ONCE):
            lines = self.lines(first, min(LINES_AT_ONCE, most - first), self.box)
            differs = (lines != values).any((1, 2, 3))
            if differs.any():
                width = first + int(differs.argmax())
                behind = self.lines(width, LEAST_SIDE, self.box)
                is_abrupt = (behind[0] != values).any(0).mean() > LEAST_CHANGED
                return width if is_abrupt and is_textured(behind) else 0
        return 0
