"""A small, fixed sample of a frame, from which its flaws, scaling, content and size are found."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..images import boxes
from ..images.blanks import RIM, Blank, find_blanks
from ..images.frames import Frame
from ..images.margins import inside_margins
from ..images.nearby import highest_nearby
from ..images.signal import in_order, percentiles, pixels_on
from ..runtime.arrays import Array, Box
from ..runtime.monitor import report
from .overview import busy_windows
from .views import CROP, CROPS, View

WINDOW = 2048  # pixels: five of the largest objects across
WINDOWS_READ = 36
WINDOWS_KEPT = 3  # or as many small ones as fill the crops
PLANES_READ = 9
GOLDEN_RATIO = 0.6180339887
MARGINS_CUT_BELOW = 2**28  # pixels. In a larger frame, finding them could mean reading much of it.
SPIKE_PERCENTILES = (0.5, 99.5)  # a hot pixel stands out by more than this range
PIXELS_FOR_PERCENTILES = 2**14

type Mask = Callable[[Box], Array]  # gives, for a box, where regions are wanted


class Window(NamedTuple):
    box: Box
    view: View


@dataclass(frozen=True)
class Sample:
    frame: Frame  # with its flaws marked, and without its empty channels
    windows: list[Window]  # the busiest first

    @property
    def views(self) -> list[View]:
        return [window.view for window in self.windows]

    def busiest_point(self) -> Box:
        """One pixel of the frame, where there is most to show."""
        box, view = self.windows[0]
        y = x = 0
        if min(view.shape) >= 64:
            cells = view.activity(32).sum(0)
            y, x = (32 * int(i) + 16 for i in np.unravel_index(cells.argmax(), cells.shape))
        return boxes.shifted(boxes.at((0, y, x)), box)

    def of_channel(self, place: int) -> Sample:
        views = (View(view.pixels[place : place + 1], view.counted) for view in self.views)
        windows = [
            window._replace(view=view) for window, view in zip(self.windows, views, strict=True)
        ]
        return Sample(self.frame.with_channels([place]), windows)

    def shows_something(self) -> bool:
        """Whether it holds more than noise and uneven light."""
        return any(view.shows_something().any() for view in self.views)

    def is_whole_and_blank(self) -> bool:
        """Whether it covers all of its frame, and shows nothing."""
        covered = sum(math.prod(boxes.shape_of(window.box)) for window in self.windows)
        is_whole = covered == math.prod(boxes.shape_of(self.frame.field))
        return is_whole and not self.shows_something()


class _Glance(NamedTuple):
    """What is remembered of each window that is read. The arrays are by channel."""

    blanks: tuple[Blank, ...]
    ends: Array  # the lowest and the highest value
    spikes: Array
    is_stained: Array
    activity: Array


def take_sample(frame: Frame, mask: Mask | None, *, is_photograph: bool) -> Sample:
    """The busiest few of a fixed lattice of windows, which covers all but the largest planes.

    Flaws are sought only in a photograph: in a map or a drawing, constant areas are content.
    """
    if is_photograph and math.prod(frame.shape) <= MARGINS_CUT_BELOW:
        inner = inside_margins(frame.raw, frame.shape)
        frame = frame if inner == frame.field else replace(frame, inner=inner)
    lattice = _lattice(frame)
    glances = []
    for done, box in enumerate(lattice):
        report("Looking at the image", done, len(lattice))
        glances.append(_glance(frame, box, mask, is_photograph, is_only=len(lattice) == 1))

    spikes = np.max([glance.spikes for glance in glances], 0)
    frame = replace(frame, blanks=_agreed_blanks(glances), spikes=tuple(spikes.tolist()))
    is_stained = np.any([glance.is_stained for glance in glances], 0)
    stained = np.flatnonzero(is_stained | ~is_stained.any()).tolist()  # if none is, all stay
    if len(stained) < len(spikes):
        frame = frame.with_channels(stained)

    scores = np.array([glance.activity[stained].sum() for glance in glances])
    wanted = max(WINDOWS_KEPT, CROPS * CROP**2 // math.prod(boxes.shape_of(lattice[0])))
    wanted = min(wanted, int(np.count_nonzero(scores)) or wanted)  # constant ones are of no use
    kept = [lattice[index] for index in np.argsort(-scores, kind="stable")[:wanted]]
    return Sample(frame, [Window(box, _view(frame, box, mask)) for box in kept])


def _agreed_blanks(glances: list[_Glance]) -> tuple[Blank, ...]:
    """A value is not blank everywhere if another window shows the specimen with it."""

    def is_specimen_in(glance: _Glance, blank: Blank) -> bool:
        low, high = glance.ends[blank.channel]
        explained = any(
            (other.channel, other.value, other.is_anywhere) == (blank.channel, blank.value, True)
            for other in glance.blanks
        )
        return low < high == blank.value and not explained

    distinct = {}
    for blank in (blank for glance in glances for blank in glance.blanks):
        if blank.is_high and any(is_specimen_in(glance, blank) for glance in glances):
            blank = replace(blank, limit=blank.value, is_anywhere=False)
        distinct[blank.channel, blank.value, str(blank.box), blank.area.sum()] = blank
    return tuple(distinct.values())


def _lattice(frame: Frame) -> list[Box]:
    depth, *plane = boxes.shape_of(frame.field)
    side = WINDOW if frame.ndim == 2 else WINDOW // 2
    parts = boxes.grid(plane, boxes.even_sides(plane, (side, side)))
    windows = [
        boxes.shifted((slice(z, z + 1), *part), frame.field)
        for z in boxes.spread(depth, PLANES_READ)
        for part in parts
    ]
    if len(windows) > WINDOWS_KEPT:
        windows = busy_windows(frame, windows)
    # A stride with no factor in common with the rows' length spreads the picks over the field.
    order = np.argsort(np.arange(len(windows)) * GOLDEN_RATIO % 1)
    return [windows[index] for index in order[:WINDOWS_READ]]


def _glance(
    frame: Frame, box: Box, mask: Mask | None, is_photograph: bool, *, is_only: bool
) -> _Glance:
    frame = frame.holding(box)
    raw = np.ascontiguousarray(frame.raw(box))  # the channels of a photograph lie interleaved
    ends = np.column_stack([raw.min((1, 2, 3)), raw.max((1, 2, 3))])
    spikes = np.full(len(raw), np.inf)
    is_stained = np.ones(len(raw), bool)
    scores = np.zeros(len(raw))
    if is_photograph:
        frame.blanks = tuple(find_blanks(raw, box))
        spikes = _spikes(raw, _counted(frame, box, mask))
        frame.spikes = tuple(spikes.tolist())
    if len(raw) > 1 or not is_only:
        view = _view(frame, box, mask)
        if is_photograph and len(raw) > 1:
            is_stained = view.shows_something()
        if not is_only and min(view.shape) >= 32:
            scores = np.square(view.activity(16), dtype=float).sum((1, 2))
    return _Glance(frame.blanks, ends, spikes, is_stained, scores)


def _spikes(raw: Array, counted: Array) -> Array:
    stride = max(1, round(math.sqrt(counted.size / PIXELS_FOR_PERCENTILES)))
    values = pixels_on(raw[..., ::stride, ::stride], counted[..., ::stride, ::stride])
    if values.size == 0:
        return np.zeros(len(raw))
    low, high = percentiles(in_order(values), SPIKE_PERCENTILES).astype(float)
    return high - low


def _counted(frame: Frame, box: Box, mask: Mask | None) -> Array:
    counted = np.ones(boxes.shape_of(box), bool)
    if (flawed := frame.flawed(box)) is not None:
        anywhere = np.asarray(flawed.any(0))
        near = boxes.grown(boxes.around(anywhere), (0, RIM, RIM), anywhere.shape)
        counted[near] = ~highest_nearby(anywhere[near], RIM)
    if mask:
        counted &= mask(box)
    return counted


def _view(frame: Frame, box: Box, mask: Mask | None) -> View:
    frame = frame.holding(box)
    return View(frame.read(box), _counted(frame, box, mask))
