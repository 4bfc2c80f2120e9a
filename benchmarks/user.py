"""A simulated user, who knows the true labels and works outwards from the middle of the cells."""

from contextlib import suppress

import numpy as np
from scipy import ndimage

import napari_epartition as ep
from napari_epartition.corrections.correction import Drawing
from napari_epartition.images import boxes
from napari_epartition.results.editing import corrected
from napari_epartition.runtime.arrays import Array

from .measures import Overlaps
from .sets import Case


class User:
    """Draws the cells that are wrong or missed, and deletes what is no cell. Marks nothing."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.result = case.segment()
        self.model: ep.Model | None = None
        self.actions = 0
        self._truth = np.union1d(case.truth, [0]).searchsorted(case.truth)
        self._centres = _centres(self._truth)
        self._middle = np.median(self._centres[1:], 0)

    @property
    def labels(self) -> Array:
        return self.result.labels

    def correct_until(self, actions: int) -> None:
        while self.actions < actions:
            self.actions += 1
            self._correct()

    def learn(self) -> None:
        self.actions += 1
        with suppress(ValueError):  # too few cells so far
            self.model = ep.learn(self.case.image, self.result)
        self.result = self.case.segment(model=self.model, corrections=self.result.corrections)

    def _correct(self) -> None:
        found = np.union1d(self.labels, [0]).searchsorted(self.labels)
        overlaps = Overlaps.of(self._truth, found)
        missed = np.setdiff1d(np.arange(1, len(self._centres)), overlaps.true[overlaps.matches()])
        on_background = np.bincount(found.ravel(), self._truth.ravel() == 0)
        false = 1 + np.flatnonzero((on_background > 0.8 * overlaps.found_sizes)[1:])
        errors = [(self._distance(self._centres[cell]), "draw", cell) for cell in missed]
        if not self.case.ignore_zero:
            centres = _centres(found)
            errors += [(self._distance(centres[region]), "delete", region) for region in false]
        if not errors:
            return
        _, action, number = min(errors)
        if action == "delete":
            pixels = np.argwhere(found == number)
            self.result = self.result.delete(pixels[len(pixels) // 2])
        else:
            cell = self._truth[None] == number
            drawing = Drawing.of("draw", 0, boxes.whole(cell.shape), cell)
            self.result = ep.Result(corrected(self.result._segmentation, drawing))

    def _distance(self, centre: Array) -> float:
        return float(np.abs(centre - self._middle).max())


def _centres(labels: Array) -> Array:
    return np.array(ndimage.center_of_mass(np.ones(labels.shape), labels, range(labels.max() + 1)))
