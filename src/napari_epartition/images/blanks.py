"""Find the pixels that show nothing of the specimen: margins, burnt-in bars and no-data values.

Saturated cells and a clipped background are constant too. But light fades into those, where a
blank ends in one jump, and has the shape of something drawn or cut.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage

from ..runtime.arrays import Array, Box
from . import boxes

LEAST_AREA = 24  # pixels: a bar of 2 x 12
BAR_ASPECT = 3
LONG_CONTACT = 0.25  # of a side of the plane
MOST_BLANK = 0.6  # of a plane, half of which a rotation can leave blank. More is a background.
MOST_PARTS = 4  # into which blanks divide a plane. More are cells, between saturated walls.
JUMP = 5  # times the next step outwards. A saturated, sharply focused nucleus reaches about 3.
LEAST_JUMP = 0.02  # of the range of values. A lesser one misleads nothing.
LETTER_FILL = 0.6  # of their boxes, at most. Discs fill 0.78.
FURTHER_VALUES = 2  # rounds of looking behind the values already found
LINES_AT_ONCE = 32
LEAST_SIDE = 8  # pixels that cutting off margins must leave


@dataclass(frozen=True, eq=False)
class Blank:
    """Pixels of one channel with one value: all of them, or those in a (y, x) area of any plane."""

    channel: int
    value: np.generic
    box: Box | None = None
    area: Array | None = field(default=None, repr=False)  # on ``box``

    def found_in(self, raw: Array, box: Box) -> Array:
        """Where it is in (channel, z, y, x) pixels that cover ``box``."""
        found = raw[self.channel] == self.value
        if self.box is None or self.area is None:
            return found
        in_area = np.zeros(found.shape[1:], bool)
        if shared := boxes.overlap(box[1:], self.box):
            in_area[boxes.relative(shared, box[1:])] = self.area[boxes.relative(shared, self.box)]
        return found & in_area


def is_textured(pixels: Array) -> bool:
    """Whether changes come in runs, as in any photograph and in no drawing of flat shapes."""
    changes = pixels[..., 1:] != pixels[..., :-1]
    runs = changes[..., 2:] & changes[..., 1:-1] & changes[..., :-2]
    return bool(np.count_nonzero(runs) > 0.1 * np.count_nonzero(changes))


def inside_margins(read: Callable[[Box], Array], shape: Sequence[int]) -> Box:
    """The (z, y, x) box that is left when constant margins are cut off."""
    inner = list(boxes.whole(shape))
    for _ in range(2):  # margins of different values hide each other's ends
        for axis in (2, 1, 0):
            start = inner[axis].start + _margin(read, tuple(inner), axis, from_end=False)
            inner[axis] = slice(start, inner[axis].stop)
            stop = inner[axis].stop - _margin(read, tuple(inner), axis, from_end=True)
            inner[axis] = slice(start, stop)
        if tuple(inner) == boxes.whole(shape):
            break
    return tuple(inner)


def _margin(read: Callable[[Box], Array], box: Box, axis: int, *, from_end: bool) -> int:
    """The width of the margin on one side of a box. A margin may be in some channels only."""
    most = boxes.shape_of(box)[axis] - LEAST_SIDE

    def lines(first: int, count: int, within: Box = box) -> Array:
        """As (channel, line, ...), from the edge inwards."""
        start = box[axis].stop - first - count if from_end else box[axis].start + first
        pixels = read((*within[:axis], slice(start, start + count), *within[axis + 1 :]))
        return np.moveaxis(np.flip(pixels, axis + 1) if from_end else pixels, axis + 1, 1)

    if most <= 0:
        return 0
    edge = lines(0, 1, boxes.grown(boxes.middle(box), (0, 64, 64), [part.stop for part in box]))
    edge = edge.reshape(len(edge), -1)
    widest = 0
    for channel in np.flatnonzero((edge == edge[:, :1]).all(1)):
        value = edge[channel, 0]
        for first in range(0, most, LINES_AT_ONCE):
            differs = (lines(first, min(LINES_AT_ONCE, most - first))[channel] != value).any((1, 2))
            if differs.any():
                width = first + int(differs.argmax())
                beyond = lines(width, LEAST_SIDE)[channel]
                rows = beyond.swapaxes(0, 2) if axis == 2 else beyond
                # A true background gives way to its objects little by little.
                if np.mean(beyond[0] != value) > 0.25 and is_textured(rows):
                    widest = max(widest, width)
                break
    return widest


def find_blanks(raw: Array, box: Box) -> list[Blank]:
    """In one plane of (channel, 1, y, x) that covers ``box``. Blanks have extreme values."""
    blanks = []
    for channel, (plane,) in enumerate(raw):
        if plane.dtype == bool or min(plane.shape) < LEAST_SIDE:
            continue
        unexplained = np.isfinite(plane)
        for _ in range(1 + FURTHER_VALUES):
            values = plane[unexplained]
            extremes = {values.min(), values.max()} if values.size else set()
            found = [_blank_of(plane, unexplained, value, channel, box) for value in extremes]
            if not any(found):
                break
            for blank in filter(None, found):
                blanks.append(blank)
                unexplained &= plane != blank.value
    return blanks


def _blank_of(
    plane: Array, unexplained: Array, value: np.generic, channel: int, box: Box
) -> Blank | None:
    equal = plane == value
    count = np.count_nonzero(equal)
    if count < LEAST_AREA and float(value) >= 0:
        return None
    others = plane[unexplained & ~equal]
    if others.size == 0 or not is_textured(others[:: max(1, others.size // 2**16) | 1]):
        return None
    low = float(others.min())
    high = float(others.max())
    gap = max(low - float(value), float(value) - high)
    is_far = gap > high - low
    if is_far and float(value) < 0:
        return Blank(channel, value)
    if count > MOST_BLANK * plane.size:
        return None

    pieces, _ = ndimage.label(equal)
    areas = np.bincount(pieces.ravel())
    extents = ndimage.find_objects(pieces)
    drawn = np.zeros(plane.shape, bool)
    letters = 0
    for label in (np.flatnonzero(areas[1:] >= LEAST_AREA) + 1).tolist():
        extent = extents[label - 1]
        fill = areas[label] / np.prod(boxes.shape_of(extent))
        letters += areas[label] * (fill < LETTER_FILL)
        if _is_bar(extent, fill) or _is_cut_out(pieces, label, extent):
            around = boxes.grown(extent, (3, 3), plane.shape)
            piece = pieces[around] == label
            if _jump(plane[around], piece, value) > LEAST_JUMP * (high - low):
                drawn[around] |= piece
    if not drawn.any():
        is_text = is_far and letters > count / 2 and count < 0.02 * plane.size
        return Blank(channel, value) if is_text else None
    if _count_parts(~drawn) > MOST_PARTS:
        return None
    if gap > LEAST_JUMP * (high - low):  # the specimen does not come near this value
        return Blank(channel, value)
    extent = boxes.around(drawn)
    return Blank(channel, value, boxes.shifted(extent, box[1:]), drawn[extent])


def _is_bar(extent: Box, fill: float) -> bool:
    short, long = sorted(boxes.shape_of(extent))
    return fill > 0.97 and short > 1 and long >= BAR_ASPECT * short


def _is_cut_out(pieces: Array, label: int, extent: Box) -> bool:
    """Whether a piece holds a corner of the plane, or much of one side."""
    if all(part.start > 0 and part.stop < n for part, n in zip(extent, pieces.shape, strict=True)):
        return False
    sides = [side == label for side in (pieces[0], pieces[-1], pieces[:, 0], pieces[:, -1])]
    return any(side[0] or side[-1] or side.mean() > LONG_CONTACT for side in sides)


def _jump(pixels: Array, piece: Array, value: np.generic) -> float:
    """How far the pixels outside a piece are from its value; 0 if they only fade away from it.

    They are those two steps outside, since the first may have been mixed by interpolation.
    """
    jumps = []
    steps = []
    for turns in range(4):
        inside = np.rot90(piece, turns)
        values = np.rot90(pixels, turns)
        leaves = inside[:, :-3] & ~(inside[:, 1:-2] | inside[:, 2:-1] | inside[:, 3:])
        second = values[:, 2:-1][leaves].astype(float)
        third = values[:, 3:][leaves].astype(float)
        finite = np.isfinite(second) & np.isfinite(third)
        jumps.append(np.abs(second[finite] - float(value)))
        steps.append(np.abs(third[finite] - second[finite]))
    if not any(map(len, jumps)):
        return 0.0
    jump = float(np.median(np.concatenate(jumps)))
    return jump if jump > JUMP * np.median(np.concatenate(steps)) else 0.0


def _count_parts(mask: Array) -> int:
    areas = np.bincount(ndimage.label(mask)[0].ravel())[1:]
    return int(np.count_nonzero(areas >= LEAST_AREA))
