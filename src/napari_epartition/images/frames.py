"""One time point of an image, always seen as (channel, z, y, x)."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..runtime.arrays import Array, Box, Lazy
from ..runtime.threads import is_worker
from .boxes import contains, grown, relative, slabs
from .image import Image


def fetch(data: Lazy, axes: str, time: int, box: Box) -> Array:
    """A (z, y, x) box of one time point, as (channel, z, y, x). Lazy data is read only there."""
    index = dict(zip("ZYX", box, strict=True), T=slice(time, time + 1), C=slice(None))
    part = data[tuple(index[axis] for axis in axes)]
    if hasattr(part, "dask"):
        part = part.compute(scheduler="synchronous" if is_worker() else "threads")
    return standard(np.asarray(part), axes)[0]


def standard(array: Array, axes: str) -> Array:
    """A view of an array with all five axes, as TCZYX."""
    present = axes + "".join(axis for axis in "TCZYX" if axis not in axes)
    return array[(..., *[None] * (5 - len(axes)))].transpose([present.index(a) for a in "TCZYX"])


def in_axes(block: Array, axes: str) -> Array:
    """A view of a (z, y, x) block in the order of ``axes``, which may add T or lack Z."""
    order = [axis for axis in "TZYX" if axis not in axes] + list(axes)
    turned = block[None].transpose(["TZYX".index(axis) for axis in order])
    return turned[(0,) * (4 - len(axes))]


def place(axes: str, time: int, box: Box) -> Box:
    """Where a (z, y, x) box of one time point lies in labels with these axes."""
    index = dict(zip("ZYX", box, strict=True), T=slice(time, time + 1))
    return tuple(index[axis] for axis in axes)


@dataclass(eq=False)
class Frame:
    """A plane or a volume, with the channels to segment."""

    image: Image
    time: int = 0
    channels: tuple[int, ...] | None = None
    held: tuple[Box, Array] | None = None

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.image.sizes[axis] for axis in "ZYX")

    @property
    def ndim(self) -> int:
        return 3 if self.shape[0] > 1 else 2

    @cached_property
    def steps(self) -> Array:
        """The spacing in pixels of the plane. It is rounded, so that the unit has no effect."""
        steps = np.round(np.array(self.image.voxel) / self.image.pixel, 4)
        return steps if self.ndim == 3 else np.r_[1.0, steps[1:]]

    def reach(self, distance: float) -> list[int]:
        """A distance in pixels of the plane, as whole steps along each axis."""
        return np.ceil(distance / self.steps).astype(int).tolist()

    def holding(self, box: Box) -> Frame:
        """The same frame with a box in memory, so that lazy data is decoded only once."""
        frame = copy(self)  # with the origin, if that has been read
        frame.held = box, self.raw(box)
        return frame

    def raw(self, box: Box) -> Array:
        if self.held and contains(self.held[0], box):
            return self.held[1][:, *relative(box, self.held[0])]
        pixels = fetch(self.image.data, self.image.axes or "", self.time, box)
        return pixels if self.channels is None else pixels[list(self.channels)]

    @cached_property
    def origin(self) -> Array:
        """A typical value of each channel. Without it, float32 could lose a signal on an offset."""
        middle = tuple(slice(side // 2, side // 2 + 1) for side in self.shape)
        pixels = self.raw(grown(middle, (0, 8, 8), self.shape)).astype(float)
        finite = [np.sort(channel[np.isfinite(channel)]) for channel in pixels]
        return np.array([values[len(values) // 2] if len(values) else 0.0 for values in finite])

    def read(self, box: Box) -> Array:
        """The pixels less ``origin``, as float32. Those not finite take the nearest that are."""
        raw = self.raw(box)
        pixels = np.empty(raw.shape, np.float32)
        origin = self.origin.astype(np.result_type(raw.dtype, np.float32)).reshape(-1, 1, 1, 1)
        np.subtract(raw, origin, out=pixels, casting="unsafe")
        if (bad := _not_finite(raw)) is not None:
            from scipy.ndimage import distance_transform_edt

            nearest = distance_transform_edt(bad, return_distances=False, return_indices=True)[
                :, bad
            ]
            pixels[:, bad] = 0 if bad.all() else pixels[:, *nearest]
        return pixels

    def is_void(self) -> bool:
        """Whether no pixel is finite."""
        parts = map(self.missing, slabs(self.shape))
        return all(part is not None and part.all() for part in parts)

    def missing(self, box: Box) -> Array | None:
        """Where a channel is NaN or infinite; None if nowhere."""
        return _not_finite(self.raw(box)) if np.dtype(self.image.data.dtype).kind == "f" else None


def _not_finite(raw: Array) -> Array | None:
    if raw.dtype.kind != "f" or (finite := np.isfinite(raw)).all():
        return None
    return np.asarray(~finite.all(0))
