"""A sample at every octave, from which crops are taken as they are needed."""

from dataclasses import dataclass

import numpy as np

from ..runtime.arrays import Array
from .views import CROP, CROPS, View, busiest

HALVINGS = 4  # with one doubling, these views suit typical diameters from 11 to 352 pixels
DOUBLED = 2.0
SMALLEST_VIEW = 16  # pixels


@dataclass(frozen=True)
class Pyramid:
    levels: dict[float, list[View]]  # by their zoom, from 1 down; with square pixels

    @classmethod
    def of(cls, views: list[View], steps: Array) -> Pyramid:
        levels = {}
        views = [view.zoomed(steps) for view in views]
        for octave in range(HALVINGS + 1):
            levels[2.0**-octave] = views
            if min(min(view.shape) for view in views) < 2 * SMALLEST_VIEW:
                break
            views = [view.halved() for view in views]
        return cls(levels)

    @property
    def zooms(self) -> list[float]:
        return [DOUBLED, *self.levels]

    def crops(
        self, zooms: list[float], side: int = CROP, count: int = CROPS
    ) -> dict[float, list[View]]:
        """The busiest ones at some of its zooms."""
        return {zoom: self._crops_at(zoom, side, count) for zoom in zooms}

    def _crops_at(self, zoom: float, side: int, count: int) -> list[View]:
        if zoom != DOUBLED:
            return busiest(self.levels[zoom], side, count)
        small = busiest(self.levels[1], side // 2, count)
        return [crop.zoomed(np.full(2, DOUBLED)) for crop in small]
