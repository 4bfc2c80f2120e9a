"""Parts of planes, at any scale, and how to pick those that have most to show."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..images.resample import resized, scaled_shape
from ..images.signal import block_sums, shows_something
from ..runtime.arrays import Array

CROP = 160  # pixels at the detector's scale: seven objects across
CROPS = 4
LARGE = 2**18  # pixels
BLOCK = 4  # pixels: noise averages out over a block of this side


@dataclass(frozen=True, eq=False)
class View:
    pixels: Array  # (channel, 1, y, x)
    counted: Array  # (1, y, x) of bool: off the mask and on blanks, pixels play no part

    @classmethod
    def of_all(cls, pixels: Array) -> View:
        return cls(pixels, np.ones(pixels.shape[1:], bool))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape[2:]

    def shows_something(self) -> Array:
        """For each channel."""
        return shows_something(self.pixels[:, 0], self.counted[0])

    def part(self, y: int, x: int, side: int) -> View:
        box = (..., slice(y, y + side), slice(x, x + side))
        return View(self.pixels[box], self.counted[box])

    def zoomed(self, zooms: Array) -> View:
        """By a factor along y and one along x."""
        shape = self.counted.shape
        zoomed_shape = (1, *scaled_shape(self.shape, zooms))
        if zoomed_shape == shape:
            return self
        pixels = resized(self.pixels, zoomed_shape)
        if self.counted.all():
            return View.of_all(pixels)
        (share,) = resized(self.counted[None], zoomed_shape)
        return View(pixels, share >= min(0.99, share.max()))  # of a thin mask, the most is left

    def halved(self) -> View:
        """A large one by the means of 2 x 2 pixels. That is faster, but aliases a little."""
        if self.counted.size < LARGE:
            return self.zoomed(np.full(2, 0.5))
        pixels = block_sums(self.pixels, 2)
        pixels /= 4
        if self.counted.all():
            return View.of_all(pixels)
        sums = block_sums(self.counted, 2)
        return View(pixels, sums >= max(sums.max(), 1))

    @cached_property
    def _change(self) -> Array:
        """For each channel and each block, how much it differs from the next ones."""
        sums = block_sums(self.pixels[:, 0], BLOCK)
        change = np.zeros_like(sums)
        change[:, :-1] = np.abs(sums[:, 1:] - sums[:, :-1])
        change[:, :, :-1] += np.abs(sums[:, :, 1:] - sums[:, :, :-1])
        if not self.counted.all():
            counted = block_sums(self.counted[0], BLOCK) == BLOCK**2
            change *= counted
            change[:, :-1] *= counted[1:]
            change[:, :, :-1] *= counted[:, 1:]
        return change

    def activity(self, cell: int) -> Array:
        """For each channel and each cell, how much its blocks differ from their neighbours."""
        return block_sums(self._change, cell // BLOCK)


def busiest(views: list[View], side: int = CROP, count: int = CROPS) -> list[View]:
    """The busiest crops of some views, or the views whole if they are no larger.

    Only those with pixels that count are given. If the mask leaves none, all pixels count.
    """
    if sum(view.counted.size for view in views) > count * side**2:
        found = [scored for view in views for scored in _busy_crops(view, side, count)]
        found.sort(key=lambda scored: -scored[0])
        views = [crop for _, crop in found[:count]]
    counting = [view for view in views if view.counted.any()]
    return counting or [View(view.pixels, ~view.counted) for view in views]


def _busy_crops(view: View, side: int, count: int) -> list[tuple[float, View]]:
    """A view's busiest crops that hardly overlap, each after its activity."""
    cell = BLOCK * max(1, side // 40)
    if min(view.shape) < 2 * cell:
        return [(0.0, view.part(0, 0, count * side))]
    scores = view.activity(cell).sum(0, dtype=float)
    span = np.minimum(side // cell, scores.shape)
    # Each crop's sum, weighted towards its middle so that a lone object is not cut.
    for axis, length in enumerate(span):
        taper = np.hanning(length + 2)[1:-1] + 0.5
        scores = sliding_window_view(scores, length, axis) @ taper
    rows_apart, columns_apart = span * 3 // 4
    found: list[tuple[float, View]] = []
    while len(found) < count and scores.max() >= 0:
        y, x = (int(index) for index in np.unravel_index(scores.argmax(), scores.shape))
        found.append((float(scores[y, x]), view.part(y * cell, x * cell, side)))
        rows = slice(max(0, y - rows_apart), y + rows_apart + 1)
        columns = slice(max(0, x - columns_apart), x + columns_apart + 1)
        scores[rows, columns] = -1
    return found


def crops_for(views: list[View], zooms: Array) -> list[View]:
    """The busiest crops that have the side CROP after zooming."""
    return busiest(views, int(CROP / zooms.max()))
