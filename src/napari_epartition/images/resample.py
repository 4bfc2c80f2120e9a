"""Resizing and smoothing of any box of a grid, with the values that the whole would have there."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Array, Box
from ..runtime.compiled import kernel
from ..runtime.threads import in_threads
from .boxes import SLAB, grid, whole


class Taps(NamedTuple):
    """Along one axis: the inputs, within ``source``, and their weights for each output."""

    source: slice
    inputs: Array
    weight: Array


def _catmull_rom(x: Array) -> Array:
    near = (1.5 * x - 2.5) * x**2 + 1
    far = ((2.5 - 0.5 * x) * x - 4) * x + 2
    return np.select([x < 1, x < 2], [near, far])


@lru_cache(maxsize=256)
def _taps(n_in: int, n_out: int, start: int, stop: int, sigma: float) -> Taps:
    ratio = n_in / n_out
    centre = (np.arange(start, stop) + 0.5) * ratio - 0.5
    stretch = max(ratio, 1.0)  # a wider filter, to shrink without aliasing
    reach = 0 if ratio == 1 else math.ceil(2 * stretch)
    if sigma:
        reach = math.ceil(3 * sigma)
    # A centre between two inputs has one more of them after it than before.
    before = reach if ratio == 1 else max(reach - 1, 0)
    index = np.floor(centre)[:, None] + np.arange(-before, reach + 1)
    distance = np.abs(index - centre[:, None])
    weight = np.exp(-0.5 * (distance / sigma) ** 2) if sigma else _catmull_rom(distance / stretch)
    index = index.clip(0, n_in - 1)
    first = int(index.min())
    weight /= weight.sum(1, keepdims=True)
    return Taps(
        slice(first, int(index.max()) + 1),
        (index - first).astype(np.uint32),
        weight.astype(np.float32),
    )


@kernel
def _filter_rows(rows: Array, index: Array, weight: Array, out: Array) -> None:
    """Along the last of two axes. Four rows share each look at the taps, which halves the time."""
    last = len(rows) - 1
    for a in range(0, len(rows), 4):
        b = min(a + 1, last)
        c = min(a + 2, last)
        d = min(a + 3, last)
        for i in range(len(index)):
            in_a = in_b = in_c = in_d = np.float32(0)
            for k in range(index.shape[1]):
                x = index[i, k]
                in_a += weight[i, k] * rows[a, x]
                in_b += weight[i, k] * rows[b, x]
                in_c += weight[i, k] * rows[c, x]
                in_d += weight[i, k] * rows[d, x]
            out[a, i] = in_a
            out[b, i] = in_b
            out[c, i] = in_c
            out[d, i] = in_d


@kernel
def _filter(data: Array, index: Array, weight: Array, out: Array) -> None:
    """Along the middle axis of (before, axis, after)."""
    for a in range(data.shape[0]):
        for i in range(len(index)):
            for b in range(data.shape[2]):
                out[a, i, b] = 0
            for k in range(index.shape[1]):
                row = index[i, k]
                factor = weight[i, k]
                for b in range(data.shape[2]):
                    out[a, i, b] += factor * data[a, row, b]


def _along(axis: int, data: Array, index: Array, weight: Array) -> Array:
    before = data.shape[:axis]
    after = data.shape[axis + 1 :]
    out = np.empty((*before, len(index), *after), np.float32)
    count = math.prod(before)
    width = math.prod(after)
    if width == 1:
        _filter_rows(data.reshape(count, -1), index, weight, out.reshape(count, -1))
    else:
        _filter(data.reshape(count, -1, width), index, weight, out.reshape(count, -1, width))
    return out


class Resampling:
    """From a (z, y, x) grid to ``box`` of another that covers the same field.

    Call it with the ``source`` box of the first grid; leading axes are carried along.
    Interpolation is cubic, or by a Gaussian along the axes where ``sigma`` (in input pixels) is
    above 0. Where the box reaches beyond the grid, the outermost values go on.
    """

    def __init__(
        self,
        shape_in: Sequence[int],
        shape_out: Sequence[int],
        box: Box | None = None,
        sigma: Sequence[float] = (0, 0, 0),
    ) -> None:
        parts = zip(shape_in, shape_out, box or whole(shape_out), sigma, strict=True)
        self._taps = [
            _taps(n_in, n_out, part.start, part.stop, blur if n_in > 1 else 0)
            for n_in, n_out, part, blur in parts
        ]
        self._order = np.argsort(np.divide(shape_out, shape_in), kind="stable").tolist()
        if math.prod(shape_out) > math.prod(
            shape_in
        ):  # the last axis is slowest: do it while small
            self._order.reverse()
        self.source: Box = tuple(taps.source for taps in self._taps)

    def __call__(self, data: Array) -> Array:
        for spatial in self._order:
            _, index, weight = self._taps[spatial]
            axis = data.ndim - 3 + spatial
            if data.shape[axis] == len(index) and 1 in index.shape:
                continue
            data = _along(axis, np.ascontiguousarray(data, np.float32), index, weight)
        return data


def resized(data: Array, shape: Sequence[int]) -> Array:
    """From (channel, z, y, x) to another shape of (z, y, x), on all cores."""
    shape_in = data.shape[1:]
    result = np.empty((len(data), *shape), np.float32)

    def fill(part: Box) -> None:
        resample = Resampling(shape_in, shape, part)
        result[:, *part] = resample(data[:, *resample.source])

    depth, height, width = shape
    count = math.ceil(max(data.size, result.size) / SLAB)
    in_threads("Resampling", fill, grid(shape, (depth, math.ceil(height / count), width)))
    return result


def scaled_shape(shape: Sequence[int], zooms: Array) -> tuple[int, ...]:
    return tuple(np.maximum(np.rint(np.multiply(shape, zooms)), 1).astype(int).tolist())


def smooth(data: Array, sigma: Sequence[float]) -> Array:
    return Resampling(data.shape[-3:], data.shape[-3:], sigma=sigma)(data)
