"""Run a contour detector. ``training/network.py`` says how it is built."""

import math
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np

from ..images.nearby import highest_nearby
from ..runtime.arrays import Array
from ..runtime.compiled import kernel
from ..runtime.onnx import new_session
from .weights import Tensors

HEADS = ("objects", "tissue", "cells")
MAP_NUMBERS = np.arange(9, dtype=np.int64).reshape(3, 3)  # by head, in the order of Contours
STRIDE = 16  # a shift by a multiple of this shifts the output and changes nothing else
CELL = 2  # pixels: the network gives each map as cells of this side
SURVEY_CELL = 8  # pixels
ZOOMS_PER_OCTAVE = 6
MAX_ZOOM = 4.0
FAINT_BORDER = 0.4  # chances
CLEAR_BORDER = 0.75


class Contours(NamedTuple):
    """Probabilities of (plane, y, x)."""

    boundary: Array
    foreground: Array
    depth: Array  # from 0 on a region's border to 1 at its deepest point


class Survey(NamedTuple):
    """What is there, as (plane, y, x) in cells of SURVEY_CELL pixels."""

    objects: Array  # the chance of objects or cells, at a size that the detector can work at
    tissue: Array
    octaves: Array  # log2 of their diameter over the detector's
    whole_cells: Array  # the chance that they are confluent cells, or lie around stained nuclei
    too_small: Array  # the chance of regions that are too small to work at
    too_large: Array


@dataclass(frozen=True)
class Prediction:
    cells: Array  # chances, of (plane, map, y within a cell, x within a cell, row, column)
    survey: Survey
    shape: tuple[int, ...]  # (y, x)

    def contours(self) -> Contours:
        height, width = self.shape
        return Contours(*_as_pixels(self.cells)[..., :height, :width])

    def crests(self, maps: slice = slice(None)) -> Array:
        """How high some maps get in each of the survey's cells."""
        cells = self.cells[:, maps].swapaxes(0, 1)
        *leading, _, _, _, width = cells.shape
        across = SURVEY_CELL // CELL
        strips = cells.reshape(*leading, CELL**2, -1, across, width).max((2, 4))
        highest = reduce(np.maximum, (strips[..., x::across] for x in range(across)))
        _, rows, columns = self.survey.objects.shape
        return highest[..., :rows, :columns]

    def is_unsure(self) -> bool:
        """Whether there is a faint border somewhere, with no clear one within a diameter."""
        (crests,) = self.crests(slice(1))
        return bool(((crests > FAINT_BORDER) & (highest_nearby(crests, 2) < CLEAR_BORDER)).any())


@kernel
def _as_pixels(cells: Array) -> Array:
    """Put the four pixels of each cell in their places."""
    planes, maps, _, _, rows, columns = cells.shape
    pixels = np.empty((maps, planes, CELL * rows, CELL * columns), np.float32)
    for one, plane, y in np.ndindex(maps, planes, CELL * rows):
        line = pixels[one, plane, y]
        left = cells[plane, one, y % CELL, 0, y // CELL]
        right = cells[plane, one, y % CELL, 1, y // CELL]
        for column in range(columns):
            line[CELL * column] = left[column]
            line[CELL * column + 1] = right[column]
    return pixels


@dataclass(frozen=True, eq=False)
class Detector:
    graph: bytes = field(repr=False)  # in the ONNX format
    tensors: Tensors = field(repr=False)
    # Its survey was not trained with it, and so cannot say where a second look is needed. Nor does
    # it need the cue of colour: it has seen such borders.
    is_retrained: bool = False
    diameter: float = 22.0  # pixels: the middle of the sizes that it was trained on
    # Pixels across a typical region. This did best on the scored sets, and a ball of 22 has
    # sections of about 19.5.
    working_size: float = 19.5
    volume_working_size: float = 22.0
    halo: int = 32  # pixels of context around a block, beyond which only doubtful borders change

    def zoom_for(self, size: float, ndim: int) -> float:
        """In steps, so that a slightly different estimate of the size mostly changes nothing."""
        working_size = self.working_size if ndim == 2 else self.volume_working_size
        steps = round(ZOOMS_PER_OCTAVE * math.log2(working_size / size))
        return float(min(2 ** (steps / ZOOMS_PER_OCTAVE), MAX_ZOOM))

    def predict(self, planes: Array, content: str) -> Prediction:
        """On (channel, plane, y, x), with one to three channels in about [0, 1]."""
        return self._run(planes, MAP_NUMBERS[HEADS.index(content)])

    def survey(self, planes: Array) -> Prediction:
        """Likewise, but its maps are the boundaries of each of HEADS."""
        return self._run(planes, MAP_NUMBERS[:, 0].copy())

    def _run(self, planes: Array, maps: Array) -> Prediction:
        height, width = planes.shape[2:]
        batch = _padded(three_channels(planes).swapaxes(0, 1))
        chances, content, *others = _session(self).run(None, {"image": batch, "wanted": maps})

        _, objects, tissue = content.swapaxes(0, 1)
        rows = -(-height // SURVEY_CELL)
        columns = -(-width // SURVEY_CELL)
        parts = (objects, tissue, *(other[:, 0] for other in others))
        survey = Survey(*(part[:, :rows, :columns] for part in parts))
        cells = chances.reshape(len(batch), len(maps), CELL, CELL, *chances.shape[2:])
        return Prediction(cells, survey, (height, width))


def _padded(planes: Array) -> Array:
    """To multiples of STRIDE, with the last row and column repeated."""
    *leading, height, width = planes.shape
    padded = np.empty((*leading, height + -height % STRIDE, width + -width % STRIDE), np.float32)
    padded[..., :height, :width] = planes
    padded[..., :height, width:] = planes[..., -1:]
    padded[..., height:, :] = padded[..., height - 1 : height, :]
    return padded


def three_channels(planes: Array) -> Array:
    if len(planes) == 2:
        return np.stack([*planes, planes.mean(0)])
    return np.broadcast_to(planes, (3, *planes.shape[1:]))


@lru_cache(maxsize=4)
def _session(detector: Detector) -> Any:
    return new_session(detector.graph, detector.tensors)


def release_memory() -> None:
    """Sessions keep what their largest block needed: some hundred MB. They start again if used."""
    _session.cache_clear()
