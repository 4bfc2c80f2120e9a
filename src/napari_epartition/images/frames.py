"""One time point of an image, always seen as (channel, z, y, x)."""

from contextlib import nullcontext
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..runtime.arrays import Array, Box, Lazy
from ..runtime.errors import reading
from ..runtime.threads import is_worker
from . import boxes
from .blanks import Blank
from .image import Image
from .repair import fill_from_nearest, remove_hot_pixels

ORIGIN_AT = (0.5, 0.25, 0.75, 0.1, 0.9)  # along the diagonal: the first place that is not blank
LARGEST_NUMBER = 1e30  # netCDF's and GDAL's no-data values, 1e37 and 3.4e38, lie beyond it


def fetch(data: Lazy, axes: str, time: int, box: Box) -> Array:
    """A (z, y, x) box of one time point, as (channel, z, y, x). Lazy data is read only there."""
    index = dict(zip("ZYX", box, strict=True), T=slice(time, time + 1), C=slice(None))
    part = data[tuple(index[axis] for axis in axes)]
    if hasattr(part, "dask"):
        part = part.compute(scheduler="synchronous" if is_worker() else "threads")
    return standard(np.asarray(part), axes)[0]


def pixels_of(image: Image, time: int, box: Box) -> Array:
    """As `fetch`. The damage in a large file shows only now."""
    with reading(image.path) if image.path else nullcontext():
        return fetch(image.data, image.axis_letters, time, box)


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


def unplace(axes: str, index: Box) -> tuple[int, Box]:
    """The inverse of ``place``."""
    parts = dict(zip(axes, index, strict=True))
    time, *box = (parts.get(axis, slice(0, 1)) for axis in "TZYX")
    return time.start, tuple(box)


@dataclass(eq=False)
class Frame:
    """A plane or a volume, with the channels to segment and what is known of its flaws."""

    image: Image
    time: int = 0
    channels: tuple[int, ...] | None = None
    z_step: float = 1.0  # in pixels of the plane, where the image states none
    held: tuple[Box, Array] | None = None  # these pixels are in memory
    inner: Box | None = None  # what lies inside its constant margins
    blanks: tuple[Blank, ...] = ()
    spikes: tuple[float, ...] = ()  # by channel: how far a hot pixel stands out, at least

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.image.sizes[axis] for axis in "ZYX")

    @property
    def ndim(self) -> int:
        return 3 if self.shape[0] > 1 else 2

    @property
    def field(self) -> Box:
        """The part that shows the specimen."""
        return self.inner or boxes.whole(self.shape)

    @cached_property
    def steps(self) -> Array:
        """The spacing in pixels of the plane. It is rounded, so that the unit has no effect."""
        steps = np.round(np.array(self.image.voxel) / self.image.pixel, 4)
        if self.ndim == 2:
            steps[0] = 1
        elif self.image.lacks_z_step:
            steps[0] = self.z_step
        return steps

    def reach(self, distance: float) -> list[int]:
        """A distance in pixels of the plane, as whole steps along each axis."""
        return np.ceil(distance / self.steps).astype(int).tolist()

    def around(self, box: Box, distance: float) -> Box:
        """A box with a margin, as far as the frame goes."""
        return boxes.grown(box, self.reach(distance), self.shape)

    def holding(self, box: Box | None) -> Frame:
        """The same frame with a box in memory, so that lazy data is decoded only once."""
        frame = copy(self)  # with the origin, if that has been read
        frame.held = None if box is None else (box, self.raw(box))
        return frame

    def with_channels(self, kept: list[int]) -> Frame:
        """With only some of its channels, by their places among the present ones."""
        present = self.channels or range(self.image.sizes["C"])
        blanks = (blank for blank in self.blanks if blank.channel in kept)
        return replace(
            self,
            channels=tuple(present[place] for place in kept),
            held=self.held and (self.held[0], self.held[1][kept]),
            blanks=tuple(replace(blank, channel=kept.index(blank.channel)) for blank in blanks),
            spikes=tuple(self.spikes[place] for place in kept),
        )

    def raw(self, box: Box) -> Array:
        if self.held and boxes.contains(self.held[0], box):
            return self.held[1][:, *boxes.relative(box, self.held[0])]
        pixels = pixels_of(self.image, self.time, box)
        return pixels if self.channels is None else pixels[list(self.channels)]

    @cached_property
    def origin(self) -> Array:
        """A typical value of each channel. Without it, float32 could lose a signal on an offset."""
        origin = np.full(len(self.channels or range(self.image.sizes["C"])), np.nan)
        for share in ORIGIN_AT:
            spots = (part.start + int(share * (part.stop - part.start)) for part in self.field)
            box = boxes.grown(tuple(slice(i, i + 1) for i in spots), (0, 8, 8), self.shape)
            raw = self.raw(box)
            usable = is_number(raw) & ~self._blank(raw, box)
            for channel in np.flatnonzero(np.isnan(origin) & usable.any((1, 2, 3))):
                values = np.sort(raw[channel][usable[channel]])
                origin[channel] = values[len(values) // 2]
            if not np.isnan(origin).any():
                break
        return np.nan_to_num(origin)

    def read(self, box: Box) -> Array:
        """The pixels less ``origin``, as float32. Flawed and hot ones take their neighbours'."""
        raw = self.raw(box)
        flawed = self._flawed(raw, box)
        origin = self.origin.astype(np.result_type(raw.dtype, np.float32)).reshape(-1, 1, 1, 1)
        # With ``where``, numpy also reads the output, and would warn of a NaN left in its memory.
        pixels = (np.empty if flawed is None else np.zeros)(raw.shape, np.float32)
        np.subtract(
            raw, origin, pixels, where=True if flawed is None else ~flawed, casting="unsafe"
        )
        if flawed is not None:
            for channel, missing in zip(pixels, flawed, strict=True):
                fill_from_nearest(channel, missing)
        for planes, spike in zip(pixels, self.spikes, strict=False):
            for plane in planes:
                remove_hot_pixels(plane, spike)
        return pixels

    def is_void(self) -> bool:
        """Whether no pixel is a number."""
        parts = map(self.missing, boxes.slabs(self.shape))
        return all(part is not None and part.all() for part in parts)

    def flawed(self, box: Box) -> Array | None:
        """For each channel, where it shows nothing of the specimen; None if nowhere."""
        can_be = self.blanks or self.inner or np.dtype(self.image.data.dtype).kind == "f"
        return self._flawed(self.raw(box), box) if can_be else None

    def missing(self, box: Box) -> Array | None:
        """Where no channel shows the specimen; None if nowhere."""
        flawed = self.flawed(box)
        return None if flawed is None else np.asarray(flawed.all(0))

    def _flawed(self, raw: Array, box: Box) -> Array | None:
        """A margin, and a pixel that is no number in one channel, count in all channels."""
        is_inside = boxes.contains(self.field, box)
        are_numbers = _are_all_numbers(raw)
        if is_inside and are_numbers and not self.blanks:
            return None
        flawed = self._blank(raw, box)
        if not are_numbers:
            flawed |= ~is_number(raw).all(0)
        if not is_inside:
            in_margin = np.ones(raw.shape[1:], bool)
            if shared := boxes.overlap(box, self.field):
                in_margin[boxes.relative(shared, box)] = False
            flawed |= in_margin
        return flawed if flawed.any() else None

    def _blank(self, raw: Array, box: Box) -> Array:
        found = np.zeros(raw.shape, bool)
        for blank in self.blanks:
            found[blank.channel] |= blank.found_in(raw, box)
        return found


def is_number(pixels: Array) -> Array:
    """Neither NaN, nor infinite, nor the end of the type's range that stands for no data."""
    if pixels.dtype.kind != "f" or pixels.dtype.itemsize == 2:
        return np.isfinite(pixels)
    return np.abs(pixels) < LARGEST_NUMBER


def _are_all_numbers(pixels: Array) -> bool:
    if pixels.dtype.kind != "f":
        return True
    return bool(is_number(np.array([pixels.min(initial=0), pixels.max(initial=0)])).all())
