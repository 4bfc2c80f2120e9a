"""Bring channels to about [0, 1], and to at most three, in an order of their own."""

from dataclasses import dataclass

import numpy as np

from ..images.signal import in_order, percentiles, pixels_on
from ..runtime.arrays import Array
from .views import View

PERCENTILES = (0.5, 99.8)  # in a busy crop, a single object lies above the upper one
LIMITS = (-0.5, 2.5)  # of scaled values, as in training
RIPPLE = 1e-5  # of the values: what resampling leaves on a constant


@dataclass(frozen=True)
class Scaling:
    low: Array
    span: Array
    order: tuple[int, ...]  # of the channels that vary, the sparsest first

    @classmethod
    def of(cls, crops: list[View]) -> Scaling:
        values = np.concatenate([pixels_on(crop.pixels, crop.counted) for crop in crops], 1)
        least, low, high, most = percentiles(in_order(values), (0, *PERCENTILES, 100))
        span = np.where(high > low, high - low, most - least)
        varying = np.flatnonzero(span > RIPPLE * np.maximum(np.abs(least), np.abs(most)))
        if len(varying) < 2:
            return cls(low, span, tuple(varying.tolist()))
        level = (values[varying].mean(1) - low[varying]) / span[varying]
        _, distinct = np.unique(level, return_index=True)  # grey saved as RGB is grey
        return cls(low, span, tuple(varying[distinct].tolist()))

    def __call__(self, pixels: Array) -> Array:
        scaled = np.zeros((min(max(len(self.order), 1), 3), *pixels.shape[1:]), np.float32)
        for rank, channel in enumerate(self.order):
            values = np.clip((pixels[channel] - self.low[channel]) / self.span[channel], *LIMITS)
            slot = rank * len(scaled) // len(self.order)
            scaled[slot] = values if len(self.order) <= 3 else np.maximum(scaled[slot], values)
        return scaled
