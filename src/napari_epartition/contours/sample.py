"""A small, fixed sample of a frame, from which scaling, content and size are chosen."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..images import boxes
from ..images.frames import Frame
from ..images.resample import Resampling, scaled_shape
from ..runtime.arrays import Array, Box
from ..runtime.progress import Progress, Steps

WINDOW = 2048  # pixels: five of the largest objects across
WINDOWS_READ = 36
WINDOWS_KEPT = 3  # or as many small ones as fill the crops
CROP = 160  # pixels at the detector's scale: seven objects across
CROPS = 4
PERCENTILES = (0.5, 99.8)  # in a busy crop, a single object lies above the upper one
LIMITS = (-0.5, 2.5)  # of scaled values, as in training


class Window(NamedTuple):
    box: Box
    pixels: Array  # (channel, 1, y, x)


def _activity(pixels: Array, cell: int) -> Array:
    """For each cell of a plane, how much its blocks of 4 x 4 pixels differ. Noise averages out."""
    rows, columns = (side // cell for side in pixels.shape[-2:])
    part: Any = pixels[:, 0, : rows * cell, : columns * cell]
    part = sum(part[:, k::4] for k in range(4))
    part = sum(part[..., k::4] for k in range(4))
    change = np.abs(np.diff(part, axis=1, append=part[:, -1:])) + np.abs(
        np.diff(part, append=part[..., -1:])
    )
    return change.sum(0).reshape(rows, cell // 4, columns, cell // 4).sum((1, 3))


def take_windows(frame: Frame) -> Steps[list[Window]]:
    """The busiest few of a fixed lattice of windows, which covers all but the largest planes."""
    depth, *plane = frame.shape
    sides = boxes.even_sides(plane, (WINDOW, WINDOW) if depth == 1 else (WINDOW // 2,) * 2)
    parts = boxes.grid(plane, sides)
    planes = boxes.spread(depth, 9)
    # A stride with no factor in common with the rows' length spreads the picks over the field.
    order = np.argsort(np.arange(len(parts) * len(planes)) * 0.6180339887 % 1)[:WINDOWS_READ]
    most = max(WINDOWS_KEPT, CROPS * CROP**2 // (sides[0] * sides[1]))
    kept: list[tuple[float, Window]] = []
    for done, pick in enumerate(order.tolist()):
        yield Progress("Looking at the image", done, len(order))
        z = planes[pick // len(parts)]
        box = (slice(z, z + 1), *parts[pick % len(parts)])
        pixels = frame.read(box)
        busy = (
            float(np.square(_activity(pixels, 16), dtype=float).sum())
            if len(order) > 1 and min(sides) >= 32
            else 0.0
        )
        kept = sorted([*kept, (busy, Window(box, pixels))], key=lambda pair: -pair[0])[:most]
    return [window for _, window in kept]


def zoomed(planes: list[Array], zooms: Array) -> list[Array]:
    return [Resampling(p.shape[1:], scaled_shape(p.shape[1:], np.r_[1, zooms]))(p) for p in planes]


def crops_at(windows: list[Window], zooms: Array) -> list[Array]:
    """The busiest crops, at another scale."""
    return zoomed(busiest([window.pixels for window in windows], int(CROP / zooms.max())), zooms)


def busiest(planes: list[Array], side: int = CROP) -> list[Array]:
    """The CROPS busiest crops of some planes, or the planes whole if they are no larger."""
    if sum(plane[0].size for plane in planes) <= CROPS * side**2:
        return planes
    cell = 4 * max(1, side // 40)
    found = []
    for plane in planes:
        if min(plane.shape[2:]) < 2 * cell:
            found.append((0.0, plane[..., : 4 * side, : 4 * side]))
            continue
        activity = _activity(plane, cell).astype(float)
        span = np.minimum(side // cell, activity.shape)
        # Each crop's sum, weighted towards its middle so that a lone object is not cut.
        for axis, n in enumerate(span):
            taper = np.hanning(n + 2)[1:-1] + 0.5
            activity = np.lib.stride_tricks.sliding_window_view(activity, n, axis) @ taper
        for _ in range(CROPS):
            y, x = np.unravel_index(activity.argmax(), activity.shape)
            if activity[y, x] >= 0:
                found.append(
                    (activity[y, x], plane[..., y * cell :, x * cell :][..., :side, :side])
                )
                apart = span * 3 // 4 + 1
                activity[
                    max(0, y - apart[0] + 1) : y + apart[0], max(0, x - apart[1] + 1) : x + apart[1]
                ] = -1
    return [crop for _, crop in sorted(found, key=lambda pair: -pair[0])[:CROPS]]


def busiest_point(window: Window) -> Box:
    """One pixel of the frame, where the window has most to show."""
    y = x = 0
    if min(window.pixels.shape[2:]) >= 64:
        activity = _activity(window.pixels, 32)
        y, x = (32 * int(i) + 16 for i in np.unravel_index(activity.argmax(), activity.shape))
    return boxes.shifted((slice(0, 1), slice(y, y + 1), slice(x, x + 1)), window.box)


@dataclass(frozen=True)
class Scaling:
    """Brings channels to about [0, 1], and to at most three, in an order of their own."""

    low: Array
    span: Array
    order: tuple[int, ...]  # of the channels that vary, the sparsest first

    @classmethod
    def of(cls, crops: list[Array]) -> Scaling:
        values = np.sort(np.concatenate([crop.reshape(len(crop), -1) for crop in crops], 1))
        low, high = values[
            :, np.rint(np.array(PERCENTILES) / 100 * (values.shape[1] - 1)).astype(int)
        ].T
        span = np.where(high > low, high - low, values[:, -1] - values[:, 0])
        # Resampling leaves ripples of this size on a constant.
        varying = np.flatnonzero(span > 1e-5 * np.abs(values[:, [0, -1]]).max(1))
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
