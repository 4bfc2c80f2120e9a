"""Find the pixels that show nothing of the specimen: burnt-in bars and text, and no-data values.

They have a plane's lowest or highest value. So do saturated cells and a clipped background, which
must stay. Two kinds of evidence tell them apart:

- The value lies far beyond all others, and the rest of the plane shows something without it.
- Or it has the shape of a bar or of a cut-off part, and ends in one jump where light would fade.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from ..runtime.arrays import Array, Box
from ..runtime.threads import in_threads
from . import boxes
from .nearby import highest_nearby
from .signal import in_order, is_textured, percentiles, pixels_on, shows_something

LEAST_AREA = 24  # pixels: a bar of 2 x 12
RIM = 2  # pixels beside a blank, which smoothing or interpolation may have mixed with it
VALUES_TRIED = 3  # at each end of the range: one blank, or some hot pixels, may hide the next
PERCENTILES = (0.02, 50, 99.98)
PIXELS_FOR_PERCENTILES = 2**17
# Gaps between a value and the other pixels, in units of their range.
LEAST_GAP = 0.02  # a lesser one misleads nothing
FAR = 1
VERY_FAR = 20  # beyond the brightest objects, even in a drawing
MOST_BLANK = 0.6  # of a plane, half of which a rotation can leave blank. More is a background.
MOST_PARTS = 4  # into which blanks divide a plane. More are cells, between saturated walls.
MOST_BARS = 3
BAR_ASPECT = 2.4
COMPACT = 0.6  # of its box: letters fill less, and discs 0.78
LONG_CONTACT = 0.25  # of a side of the plane
JUMP = 5  # times the next step outwards. A saturated, sharply focused nucleus reaches about 3.


@dataclass(frozen=True, eq=False)
class Blank:
    """The pixels of one channel that are beyond a limit, in a (y, x) area of any plane."""

    channel: int
    value: float
    limit: float  # between the value and the specimen's
    is_high: bool
    box: Box
    area: Array = field(repr=False)  # on ``box``
    is_anywhere: bool  # outside the area too, pixels of this very value are blank

    def found_in(self, raw: Array, box: Box) -> Array:
        """Where it is in (channel, z, y, x) pixels that cover ``box``."""
        pixels = raw[self.channel]
        found = pixels == self.value if self.is_anywhere else np.zeros(pixels.shape, bool)
        if shared := boxes.overlap(box[1:], self.box):
            part = (slice(None), *boxes.relative(shared, box[1:]))
            is_beyond = pixels[part] >= self.limit if self.is_high else pixels[part] <= self.limit
            found[part] |= is_beyond & self.area[boxes.relative(shared, self.box)]
        return found


class _Piece(NamedTuple):
    label: int
    extent: Box
    area: int
    is_rectangle: bool
    is_long: bool
    is_compact: bool
    is_cut_off: bool  # it holds a corner of the plane, or much of one side


def find_blanks(raw: Array, box: Box) -> list[Blank]:
    """In one plane of (channel, 1, y, x) that covers ``box``."""
    work = partial(_in_channel, raw, box)
    by_channel = in_threads("Looking at the image", work, range(len(raw)))
    return [blank for blanks in by_channel for blank in blanks]


def _in_channel(raw: Array, box: Box, channel: int) -> list[Blank]:
    (plane,) = raw[channel]
    if plane.dtype == bool or plane.size < LEAST_AREA:
        return []
    blanks = []
    unexplained = np.isfinite(plane)
    ordered = _ordered(plane, unexplained)
    for is_high in (False, True):
        for _ in range(VALUES_TRIED):
            if not unexplained.any():
                break
            values = plane if unexplained.all() else plane[unexplained]
            value = values.max() if is_high else values.min()
            suspect = _Suspect(plane, unexplained, ordered, value)
            if blank := suspect.as_blank(channel, box, is_high):
                blanks.append(blank)
                unexplained = unexplained & ~suspect.with_rim
            elif suspect.are_hot_pixels:
                unexplained = unexplained & ~suspect.equal
            else:
                break
            ordered = _ordered(plane, unexplained)
    return blanks


def _ordered(plane: Array, counted: Array) -> Array:
    """A sample of the counted pixels, from the lowest up."""
    stride = max(1, round(math.sqrt(plane.size / PIXELS_FOR_PERCENTILES)))
    (values,) = pixels_on(plane[None, ::stride, ::stride], counted[::stride, ::stride])
    return in_order(values)


def _levels(ordered: Array) -> tuple[float, ...]:
    """The low end, the median and the high end; NaN if there are no values."""
    if ordered.size == 0:
        return (math.nan,) * len(PERCENTILES)
    return tuple(percentiles(ordered, PERCENTILES).tolist())


@dataclass(frozen=True)
class _Suspect:
    """The pixels of a plane that have its lowest or its highest value."""

    plane: Array
    unexplained: Array
    ordered: Array  # a sample of the unexplained pixels
    value: Any

    @cached_property
    def equal(self) -> Array:
        return self.plane == self.value

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.equal))

    @cached_property
    def with_rim(self) -> Array:
        return highest_nearby(self.equal, RIM)

    @cached_property
    def _others(self) -> tuple[float, ...]:
        return _levels(self.ordered[self.ordered != self.value])

    def _is_beyond_others(self, gap: float) -> bool:
        low, _, high = self._others
        return max(low - float(self.value), float(self.value) - high) > gap * (high - low)

    @property
    def is_far_from_most(self) -> bool:
        """A quick test, which the usual lowest and highest pixels of an image fail."""
        if self.count < LEAST_AREA:
            return self._is_beyond_others(FAR)
        low, median, high = self._others
        return abs(float(self.value) - median) > LEAST_GAP * (high - low)

    @property
    def _has_area(self) -> bool:
        return self.count >= LEAST_AREA and bool(self._pieces)

    @property
    def are_hot_pixels(self) -> bool:
        return self.is_far_from_most and self._is_beyond_others(LEAST_GAP) and not self._has_area

    def as_blank(self, channel: int, box: Box, is_high: bool) -> Blank | None:
        value = float(self.value)
        if not self.is_far_from_most or (value >= 0 and not self._has_area):
            return None  # hot pixels are mended, and not left out
        rest = self.unexplained & ~self.with_rim
        low, median, high = _levels(_ordered(self.plane, rest))
        if not high > low:
            return None
        gap = (value - high if is_high else low - value) / (high - low)
        limit = value
        if gap > FAR and self._is_foreign(rest, median, gap):
            area = self.with_rim
            limit = high + (high - low) / 2 if is_high else low - (high - low) / 2
            is_anywhere = True
        else:
            area = self._drawn(rest, median, LEAST_GAP * (high - low))
            is_all = int(np.count_nonzero(area)) > 0.9 * self.count
            is_anywhere = is_all and gap > LEAST_GAP and not is_high
        if not area.any():
            return None
        extent = boxes.around(area)
        place = boxes.shifted(extent, box[1:])
        return Blank(channel, value, limit, is_high, place, area[extent].copy(), is_anywhere)

    @cached_property
    def _labels(self) -> Array:
        return ndimage.label(self.equal)[0]

    @cached_property
    def _pieces(self) -> list[_Piece]:
        """Those of at least LEAST_AREA pixels. A clipped background has very many smaller ones."""
        if not (_has_run(self.equal) or _has_run(self.equal.T)):
            return []
        labels = self._labels
        areas = np.bincount(labels[self.equal])
        is_large = areas >= LEAST_AREA
        if not is_large.any():
            return []
        cut_off = set()
        for side in (labels[0], labels[-1], labels[:, 0], labels[:, -1]):
            long_contacts = np.flatnonzero(np.bincount(side) > LONG_CONTACT * len(side))
            cut_off |= {side[0], side[-1], *long_contacts}
        ranks = (np.cumsum(is_large) * is_large).astype(np.min_scalar_type(is_large.sum()))
        ranked = np.zeros(labels.shape, ranks.dtype)
        ranked[self.equal] = ranks[labels[self.equal]]
        extents = ndimage.find_objects(ranked)
        pieces = []
        for label, extent in zip(np.flatnonzero(is_large).tolist(), extents, strict=True):
            area = int(areas[label])
            short, long = sorted(boxes.shape_of(extent))
            fill = area / (short * long)
            is_long = long >= BAR_ASPECT * short
            shape = (fill > 0.97 and short > 1, is_long, fill > COMPACT, label in cut_off)
            pieces.append(_Piece(label, extent, area, *shape))
        return pieces

    @cached_property
    def _is_photograph(self) -> bool:
        return is_textured(self.plane[:: max(1, len(self.plane) // 64)])

    def _rest_shows_something(self, rest: Array, median: float) -> bool:
        centred = np.where(rest, self.plane, median) - median
        return bool(shows_something(centred[None], rest)[0])

    def _is_foreign(self, rest: Array, median: float, gap: float) -> bool:
        """Whether pixels far beyond the others are neither objects nor their background."""
        if gap < VERY_FAR:
            ends_in_a_jump = _jump(self.plane, self.equal, float(self.value)) > 0
            if not (ends_in_a_jump and self._is_photograph):
                return False
        like_objects = sum(
            piece.area
            for piece in self._pieces
            if piece.is_compact and not (piece.is_rectangle or piece.is_long or piece.is_cut_off)
        )
        is_most = self.count > MOST_BLANK * self.plane.size
        divides = _count_parts(~self.equal) > MOST_PARTS
        is_background = (is_most and divides) if gap > VERY_FAR else (is_most or divides)
        most_like_objects = self.count / 2 if gap > VERY_FAR else 0  # bold letters look so too
        if is_background or like_objects > most_like_objects:
            return False
        return self._rest_shows_something(rest, median)

    def _drawn(self, rest: Array, median: float, least_jump: float) -> Array:
        """The bars and the cut-off parts."""
        drawn = np.zeros(self.plane.shape, bool)
        if self.count > MOST_BLANK * self.plane.size or not self._is_photograph:
            return drawn
        chosen = [piece for piece in self._pieces if piece.is_rectangle and piece.is_long]
        if len(chosen) > MOST_BARS:
            return drawn
        cut_off = [piece for piece in self._pieces if piece.is_cut_off]
        if cut_off and self._rest_shows_something(rest, median):
            chosen += cut_off
        for piece in chosen:
            around = boxes.grown(piece.extent, (3, 3), self.plane.shape)
            inside = self._labels[around] == piece.label
            if _jump(self.plane[around], inside, float(self.value)) > least_jump:
                drawn[around] |= inside
        if drawn.any() and _count_parts(~drawn) > MOST_PARTS:
            drawn[:] = False
        return drawn


def _has_run(mask: Array) -> bool:
    """Of four pixels down a column. Without any, the slower labelling would find only specks."""
    pairs = mask[1:] & mask[:-1]
    return bool((pairs[2:] & pairs[:-2]).any())


def _jump(pixels: Array, piece: Array, value: float) -> float:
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
        jumps.append(np.abs(second[finite] - value))
        steps.append(np.abs(third[finite] - second[finite]))
    if not any(map(len, jumps)):
        return 0.0
    jump = float(np.median(np.concatenate(jumps)))
    return jump if jump > JUMP * np.median(np.concatenate(steps)) else 0.0


def _count_parts(mask: Array) -> int:
    areas = np.bincount(ndimage.label(mask)[0].ravel())[1:]
    return int(np.count_nonzero(areas >= LEAST_AREA))
