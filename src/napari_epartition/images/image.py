"""An image with its axes and calibration."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..runtime.arrays import Lazy
from ..runtime.words import significant
from . import units

AXES = "TCZYX"
RGB = ("red", "green", "blue")
MAX_CHANNELS = 256
MAX_PIXELS = 2**40
FEW_CHANNELS = 4  # an axis that is no longer is taken for the channels, if no axes are stated


class Outline(NamedTuple):
    """Stands in for an array whose values are not needed."""

    shape: tuple[int, ...]
    dtype: Any


@dataclass(frozen=True, eq=False)
class Image:
    """Pixels, and what is known of them. ``None`` means that the source does not say.

    Attributes
    ----------
    data : array
        A numpy, dask or zarr array.
    axes : str
        A letter of "TCZYX" for each axis of ``data``.
    spacing : tuple of float
        The size of a pixel, as (y, x) or (z, y, x), whatever the order of the axes.
    unit : str
        The unit of the spacing.
    channel_names : tuple of str
    name : str
        The file that it was read from.
    notes : tuple of str
        What was assumed in reading it.
    interval : float
        The seconds from one frame to the next.
    levels : tuple of array
        Coarser copies of ``data``, where its file has a pyramid.
    """

    data: Lazy
    axes: str | None = None
    spacing: tuple[float, ...] | None = None
    unit: str | None = None
    channel_names: tuple[str, ...] | None = None
    name: str | None = None
    notes: tuple[str, ...] = ()
    is_labels: bool = False  # as its file says
    path: Path | None = None  # of that file
    interval: float | None = None
    levels: tuple[Lazy, ...] = ()
    offset: tuple[float, float, float] = (0, 0, 0)  # `origin` in pixels, so that no unit affects it

    @property
    def axis_letters(self) -> str:
        """The axes, or their usual meaning if they are not stated."""
        return self.axes or guess_axes(tuple(self.data.shape))

    @property
    def sizes(self) -> dict[str, int]:
        """The length of each of the five axes: 1 where it is absent."""
        return dict.fromkeys(AXES, 1) | dict(zip(self.axis_letters, self.data.shape, strict=True))

    @property
    def label_axes(self) -> str:
        return self.axis_letters.replace("C", "")

    @property
    def standard_axes(self) -> str:
        """The labels' axes in the order in which they are stored."""
        return "".join(axis for axis in "TZYX" if axis in self.label_axes)

    @property
    def label_shape(self) -> tuple[int, ...]:
        return tuple(self.sizes[axis] for axis in self.label_axes)

    @property
    def voxel(self) -> tuple[float, float, float]:
        """The spacing as (z, y, x): 1 if it is not known, and a cube's side if only z is not."""
        *z, y, x = self.spacing or (1.0, 1.0)
        return z[0] if z else math.sqrt(y * x), y, x

    @property
    def origin(self) -> tuple[float, ...]:
        """Where the first pixel lies, as (z, y, x) in the unit of the spacing."""
        pairs = zip(self.offset, self.voxel, strict=True)
        return tuple(significant(offset * step, 12) for offset, step in pairs)

    @property
    def lacks_z_step(self) -> bool:
        """Whether it is a volume that does not say how far apart its planes are."""
        return self.sizes["Z"] > 1 and len(self.spacing or ()) < 3

    @property
    def pixel(self) -> float:
        """The side of a square with a pixel's area."""
        return math.sqrt(self.voxel[1] * self.voxel[2])

    @property
    def micrometres(self) -> float | None:
        """The side of a pixel, if it is known in a unit of length."""
        ratio = units.factor(self.unit, "µm") if self.spacing else None
        return ratio and ratio * self.pixel

    def in_pixels(self, length: float) -> float:
        """Rounded, so that the same length in another unit gives the same labels."""
        return significant(length / self.pixel, 6)

    def channel_number(self, channel: int | str) -> int:
        """From a number or a name. A number that no channel has may be a name, such as 405."""
        total = self.sizes["C"]
        names = self.channel_names or ()
        if not isinstance(channel, str) and -total <= channel < total:
            return channel % total
        if str(channel) in names:
            return names.index(str(channel))
        named = f" and named {', '.join(names)}" if names else ""
        raise ValueError(
            f"There is no channel {channel!r}: with axes {self.axes} the image has {total}, "
            f"numbered from 0{named}"
        )

    def outline(self) -> Image:
        """With its shape and all that is known of it, but no pixels."""
        outline = Outline(tuple(self.data.shape), np.dtype(self.data.dtype))
        return replace(self, data=outline, levels=())

    def calibrated(self, spacing: Any = None, unit: str | None = None) -> Image:
        """With another spacing; or, given a unit alone, with its own spacing in that unit."""
        unit = units.symbol(unit)
        if spacing is not None:
            return replace(self, spacing=check_spacing(spacing), unit=unit or self.unit)
        if not (unit and self.unit and self.spacing):
            return replace(self, unit=unit or self.unit)
        if (ratio := units.factor(self.unit, unit)) is None:
            raise ValueError(
                f"The image's spacing is in {self.unit}, which cannot be turned into {unit}"
            )
        return replace(
            self, spacing=tuple(significant(step * ratio, 12) for step in self.spacing), unit=unit
        )

    def checked(self) -> Image:
        """The same image with its axes filled in, or an error that says what is wrong with it."""
        shape = tuple(self.data.shape)
        if np.dtype(self.data.dtype).kind not in "biuf":
            raise ValueError(f"image must hold real numbers, not {self.data.dtype}")
        if not 2 <= len(shape) <= 5:
            raise ValueError(f"image must have 2 to 5 axes, but has {len(shape)}: shape {shape}")
        if any(math.isnan(side) for side in shape):
            raise ValueError("image has an unknown shape: call compute_chunk_sizes() on it first")
        if 0 in shape:
            raise ValueError(f"image is empty: its shape is {shape}")
        image = replace(self, axes=check_axes(self.axis_letters))
        if len(image.axis_letters) != len(shape):
            raise ValueError(f"axes {image.axes!r} do not fit an image of shape {shape}")
        if image.sizes["C"] > MAX_CHANNELS:
            raise ValueError(
                f"axes {image.axes!r} give an image of shape {shape} more than {MAX_CHANNELS} "
                "channels: check the order of the axes"
            )
        if image.spacing is not None:
            spacing = check_spacing(image.spacing)
            used = spacing if image.sizes["Z"] > 1 else spacing[-2:]
            if max(used) > 1000 * min(used):
                raise ValueError(
                    f"spacing {spacing} differs over 1000-fold between axes: use one unit"
                )
            image = replace(image, spacing=spacing if "Z" in image.label_axes else spacing[-2:])
        elif image.unit is not None:
            raise ValueError(
                f"unit {image.unit!r} needs a spacing: the size of a pixel in that unit"
            )
        return image


def check_pixels(pixels: int) -> None:
    if pixels > MAX_PIXELS:
        raise ValueError(f"The image has {pixels:,} pixels, and the limit is {MAX_PIXELS:,}")


def as_array(data: Any) -> Lazy:
    """Keep lazy arrays lazy, and take the finest level of a multiscale image."""
    if isinstance(data, np.ma.MaskedArray):
        return np.ma.filled(data.astype(np.result_type(data.dtype, np.float32)), np.nan)
    if isinstance(data, Sequence) and len(data) and np.ndim(data[0]) >= 2:
        first, last = np.shape(data[0]), np.shape(data[-1])
        if len(data) == 1 or sum(a >= 1.5 * b for a, b in zip(first, last, strict=False)) >= 2:
            data = data[0]
        elif any(np.shape(part) != first for part in data):
            raise ValueError(
                "The arrays in a list must have one shape, or be the levels of a pyramid"
            )
    return data if hasattr(data, "shape") and hasattr(data, "dtype") else np.asarray(data)


def guess_axes(shape: tuple[int, ...]) -> str:
    """The usual meaning of a shape: a short last axis is colour, and a stack is a volume."""
    is_short = [side <= FEW_CHANNELS for side in shape]
    if len(shape) > 2 and is_short[-1] and not any(is_short[-3:-1]):
        return "TZYXC"[-len(shape) :]
    if len(shape) == 4:
        if is_short[0] and shape[0] <= shape[1]:
            return "CZYX"
        return "ZCYX" if is_short[1] else "TZYX"
    if len(shape) == 5 and is_short[2] and not is_short[1]:
        return "TZCYX"
    return AXES[-len(shape) :]


def is_ambiguous(shape: tuple[int, ...]) -> bool:
    """Whether a wrong guess at the axes would change the result."""
    is_stack = any(side > 1 for side in shape[:-2])
    return is_stack and guess_axes(shape) != "YXC"


def check_axes(axes: str) -> str:
    letters = axes.upper().replace("S", "C") if isinstance(axes, str) else ""
    if not set("YX") <= set(letters) <= set(AXES) or len(set(letters)) < len(letters):
        raise ValueError(f"axes must be Y, X and any of T, C and Z, each once, not {axes!r}")
    return letters


def check_spacing(spacing: Any) -> tuple[float, ...]:
    is_flat = np.iterable(spacing) and all(map(np.isscalar, spacing))
    steps = np.asarray(spacing if is_flat else ())
    are_numbers = steps.dtype.kind in "iuf" and steps.shape in ((2,), (3,))
    if not (are_numbers and np.all((steps > 0) & np.isfinite(steps))):
        raise ValueError(f"spacing must be (y, x) or (z, y, x), each above 0, not {spacing!r}")
    return tuple(steps.astype(float).tolist())
