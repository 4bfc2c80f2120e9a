"""Read TIFF and the formats that are built on it, whole slides included."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from ..images.image import RGB, Image
from ..runtime.arrays import Array, Box, Lazy
from .arranging import arranged
from .on_disk import LAZY_ABOVE, OnDisk, sliceable
from .palette import from_palette
from .tiff_checks import check_complete
from .tiff_labels import SOFTWARE
from .tiff_metadata import statements
from .tiff_sets import open_tiff

COLOUR_SPACES = (tifffile.PHOTOMETRIC.RGB, tifffile.PHOTOMETRIC.YCBCR)
UNKNOWN_AXES = {"I", "Q"}  # tifffile's letters for a mere sequence of planes
BESIDE_A_SLIDE = ("thumbnail", "label", "macro", "map", "overview")
STRAIGHT_LINE = 0  # among ImageJ's functions from stored to true values


def read_series(path: Path, lazy_above: int) -> dict[str, Image]:
    with open_tiff(path) as file:
        numbers = [n for n, series in enumerate(file.series) if not _is_aside(file, series, n)]
        numbers = numbers or list(range(len(file.series)))
        check_complete(file, [file.series[number] for number in numbers])
        is_lazy = sum(file.series[number].nbytes for number in numbers) > lazy_above
        stated = statements(file)
        found = {}
        for number in numbers:
            image = _pixels(file, path, number, is_lazy)
            image = replace(image, channel_names=stated[number].channel_names)
            parts = _with_axes(image, file.series[number])
            for place, part in enumerate(parts):
                name = f"s{number}_{place}" if len(parts) > 1 else f"s{number}"
                found[name] = _as_shown(stated[number].applied(part), file, number)
        return found


def _is_aside(file: Any, series: Any, number: int) -> bool:
    """Whether it is a thumbnail, or a photograph of the slide or of its label."""
    name = series.name.casefold()
    is_slide = file.series[0].is_pyramidal or series.kind in ("svs", "ndpi", "qpi")
    is_named_so = name.removesuffix(" image") in BESIDE_A_SLIDE
    is_photograph = is_slide or series.keyframe.photometric in COLOUR_SPACES
    return bool(series.keyframe.is_reduced or (number > 0 and is_named_so and is_photograph))


def _pixels(file: Any, path: Path, number: int, is_lazy: bool) -> Image:
    series = file.series[number]
    levels: list[Lazy] = []
    for depth, level in enumerate(series.levels):
        # A letter can stand for several axes, so each gets its place too.
        names = [axis if axis in "YXS" else f"{axis}{k}" for k, axis in enumerate(level.axes)]
        sizes = dict(zip(names, level.shape, strict=True))
        levels.append(OnDisk.of(path, partial(_read, path, number, depth), sizes, level.dtype))
    data = levels[0] if is_lazy else series.asarray()
    return Image(data, levels=tuple(levels[1:]), is_labels=series.keyframe.software == SOFTWARE)


def _read(path: Path, number: int, depth: int, box: Box) -> Array:
    with open_tiff(path) as file:
        level = file.series[number].levels[depth]
        if level.dataoffset is not None and not level.is_multifile and level.transform is None:
            dtype = file.byteorder + level.dtype.char
            holder = level.keyframe.parent.filehandle.path
            mapped = np.memmap(holder, dtype, "r", level.dataoffset, level.shape)
            return mapped[box].astype(level.dtype, subok=False)
        import zarr

        with file.series[number].aszarr(level=depth) as store:
            return np.asarray(zarr.open_array(store, mode="r")[box])


def _with_axes(image: Image, series: Any) -> list[Image]:
    axes = series.axes
    is_colour = "S" in axes and series.keyframe.photometric in COLOUR_SPACES
    # tifffile stores a stack of three or four planes as colour, unless told otherwise.
    if is_colour and series.kind == "shaped" and not axes.endswith("S"):
        return [image]
    if UNKNOWN_AXES & set(axes) or len(set(axes)) < len(axes) or not {"Y", "X"} <= set(axes):
        names = (*RGB, "alpha")[: series.shape[-1]] if is_colour and axes.endswith("S") else None
        return [replace(image, channel_names=names)]
    if "C" not in axes:  # E is a spectrum
        axes = axes.replace("E" if "E" in axes or is_colour else "S", "C")
    return arranged(image, list(axes))


def _as_shown(image: Image, file: Any, number: int) -> Image:
    series = file.series[number]
    if "cf" in (file.imagej_metadata or {}):
        return _with_true_values(image, file.imagej_metadata)
    colours = series.keyframe.colormap
    if colours is None or file.is_imagej or file.is_ome or series.nbytes > LAZY_ABOVE:
        return image
    has_16_bits = colours.max() > 255
    return from_palette(image, colours.T >> 8 if has_16_bits else colours.T)


def _with_true_values(image: Image, about: dict[str, Any]) -> Image:
    """As ImageJ measures them. It stores signed integers in this way too."""
    if about["cf"] != STRAIGHT_LINE:
        note = "ImageJ's curve for its intensities is not applied: they are the stored values."
        return replace(image, notes=(*image.notes, note))
    line = (float(about["c0"]), float(about["c1"]))
    values = sliceable(image.data).astype(np.float32) * np.float32(line[1]) + np.float32(line[0])
    if line == (-32768, 1):
        is_signed = np.dtype(image.data.dtype).kind == "i"
        return image if is_signed else replace(image, data=values.astype(np.int16))
    return replace(image, data=values)
