"""The checked parts of a user's images, as planes of a bounded size."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.measure import label
from skimage.segmentation import expand_labels

from ..images import boxes
from ..planning.guides import Guide
from ..planning.request import Request
from ..runtime.arrays import Array, Box
from ..runtime.monitor import report

WINDOW = 2048  # pixels: the longest side of a section
MOST_SECTIONS = 24  # more would take longer, and hardly be seen in so short a training
MOST_SEARCHED = 4000  # windows of one image
CONTEXT = 96  # pixels around what is checked, so that the cells on its rim are whole
SLIVERS = 0.02  # of the labelled area: the smallest regions, which say nothing of a typical one
LINE = 0.12  # of the diameter: in tissue, a gap of label 0 that is no wider is a drawn border


class Example(NamedTuple):
    """An image with its labels."""

    request: Request
    labels: Guide
    checked: Guide | None  # where the labels are complete; None for everywhere


@dataclass(frozen=True, eq=False)
class Section:
    """A part of one plane. Its arrays are (y, x)."""

    example: int  # the number of its image
    time: int
    box: Box  # (z, y, x)
    labels: Array  # from 1, each connected
    checked: Array

    @cached_property
    def areas(self) -> Array:
        return np.bincount(self.labels.ravel())

    @cached_property
    def cells(self) -> Array:
        """The labels that lie mostly where they are checked, less slivers."""
        inside = np.bincount(self.labels[self.checked], minlength=len(self.areas))
        cells = 1 + np.flatnonzero(2 * inside[1:] > self.areas[1:])
        by_area = cells[np.argsort(self.areas[cells], kind="stable")]
        areas = self.areas[by_area]
        return np.sort(by_area[areas.cumsum() > SLIVERS * areas.sum()])

    def whole_cells(self) -> Array:
        """Those of `cells` that nothing cuts off."""
        rim = ~ndimage.binary_erosion(self.checked)
        return np.setdiff1d(self.cells, self.labels[rim])

    def with_lines_filled(self, size: float) -> Section:
        if self.labels.all():
            return self
        width = max(LINE * size, 1.5)
        labels = expand_labels(self.labels, width)
        if not labels.all():  # cells do not grow into wider gaps
            is_near_gap = ndimage.distance_transform_edt(labels > 0) <= width
            labels = np.where(is_near_gap, self.labels, labels)
        # A line between checked cells is checked too.
        is_line = (labels != self.labels) & np.isin(labels, self.cells)
        is_line &= ndimage.binary_dilation(self.checked, iterations=math.ceil(width))
        return replace(self, labels=labels, checked=self.checked | is_line)


def sections_of(examples: Sequence[Example]) -> list[Section]:
    """Those with cells in them, or an even spread of them if there are many."""
    places = [
        (number, time, window)
        for number, example in enumerate(examples)
        for time, window in _checked_windows(example)
    ]
    chosen = (places[index] for index in boxes.spread(len(places), MOST_SECTIONS))
    return [_section(examples[number], number, time, box) for number, time, box in chosen]


def _checked_windows(example: Example) -> Iterator[tuple[int, Box]]:
    sizes = example.request.image.sizes
    shape = [sizes[axis] for axis in "ZYX"]
    windows = boxes.grid(shape, boxes.even_sides(shape, (1, WINDOW, WINDOW)))
    places = list(itertools.product(range(sizes["T"]), windows))
    if example.checked is None:
        places = [places[index] for index in boxes.spread(len(places), MOST_SEARCHED)]
    for done, (time, window) in enumerate(places):
        report("Reading the labels", done, len(places))
        if example.checked is None:
            if example.labels.read(time, window).any():
                yield time, window
        elif (checked := example.checked.is_set(time, window)).any():
            yield time, boxes.shifted(boxes.around(checked), window)


def _section(example: Example, number: int, time: int, core: Box) -> Section:
    shape = example.request.frame(time).shape
    box = boxes.grown(core, (0, CONTEXT, CONTEXT), shape)
    labels = label(example.labels.ids(time, box)[0])  # an id that is used twice is two cells
    checked = np.zeros(boxes.shape_of(box), bool)
    checked[boxes.relative(core, box)] = (
        example.checked.is_set(time, core) if example.checked else True
    )
    return Section(number, time, box, labels, checked[0])


def typical_size(sections: Sequence[Section], pixel_sizes: Sequence[float]) -> float:
    """The median diameter, with each section's pixels counted at their size."""

    def areas_of(whole: bool) -> Array:
        parts = []
        for section, pixel in zip(sections, pixel_sizes, strict=True):
            cells = section.whole_cells() if whole else section.cells
            parts.append(section.areas[cells] * pixel**2)
        return np.sort(np.concatenate(parts))

    areas = areas_of(whole=True)
    if len(areas) < 3:
        areas = areas_of(whole=False)
    return math.sqrt(float(np.median(areas)) * 4 / math.pi)


def covered_share(sections: Sequence[Section]) -> float:
    """How much of what is checked lies in regions."""
    covered = sum(np.count_nonzero(section.labels[section.checked]) for section in sections)
    return float(covered / sum(np.count_nonzero(section.checked) for section in sections))
