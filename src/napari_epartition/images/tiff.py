"""TIFF: reading ImageJ, OME and plain files, and writing labels that Fiji and napari open."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from ..runtime.arrays import Array, Lazy
from . import units
from .frames import standard
from .image import AXES, RGB, Image
from .palette import from_palette

SOFTWARE = "napari-epartition labels"
LAZY_ABOVE = 2**27  # bytes

Lengths = dict[str, tuple[float | None, str | None]]


@dataclass(frozen=True)
class _OnDisk:
    """A series that is opened for each read, so that it holds no file and can go to a cluster."""

    path: Path
    series: int
    shape: tuple[int, ...]
    dtype: Any

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __getitem__(self, index: Any) -> Array:
        with tifffile.TiffFile(self.path) as file:
            series = file.series[self.series]
            if series.dataoffset is not None:
                mapped = np.memmap(
                    self.path, file.byteorder + self.dtype.char, "r", series.dataoffset, self.shape
                )
                return np.array(mapped[index])
            import zarr

            with series.aszarr(level=0) as store:
                return np.asarray(zarr.open_array(store, mode="r")[index])


def read_series(path: Path, lazy_above: int = LAZY_ABOVE) -> dict[str, Image]:
    with tifffile.TiffFile(path) as file:
        found = list(enumerate(file.series))
        found = [(n, s) for n, s in found if not s.keyframe.is_reduced] or found
        _check_complete(file, path.stat().st_size)
        return {f"s{number}": _image(file, path, number, lazy_above) for number, _ in found}


def _check_complete(file: Any, size: int) -> None:
    """tifffile reads what there is of a stack that was cut short, and only logs the loss."""
    planes = sum(series.size // series.keyframe.size for series in file.series)
    stated = (file.imagej_metadata or {}).get("images", 0)
    file.filehandle.seek(file.pages.next_page_offset or 0)
    dangling = len(file.pages) and any(file.filehandle.read(file.tiff.offsetsize))
    missing = any(
        s.dataoffset is None and any(page is None for page in s.pages) for s in file.series
    )
    if (
        planes < stated
        or dangling
        or missing
        or any((s.dataoffset or -s.nbytes) + s.nbytes > size for s in file.series)
    ):
        raise ValueError(
            "some of its planes are missing, so it is truncated or lacks its companion files"
        )


def _image(file: Any, path: Path, number: int, lazy_above: int) -> Image:
    series = file.series[number]
    data: Lazy = _OnDisk(path.resolve(), number, series.shape, series.dtype)
    if sum(s.nbytes for s in file.series) <= lazy_above:
        data = series.asarray()
    axes, names = series.axes, None
    if "S" in axes and series.keyframe.photometric in (
        tifffile.PHOTOMETRIC.RGB,
        tifffile.PHOTOMETRIC.YCBCR,
    ):
        if axes.endswith("S") or series.kind != "shaped":
            names = (*RGB, "alpha")[: series.sizes["sample"]]
        else:  # tifffile stores a stack of three or four planes as colour, unless told otherwise
            axes = axes.replace("S", "Q")
    lengths = _resolution(file, series.keyframe)
    if file.is_ome:
        pixels = ElementTree.fromstring(file.ome_metadata).findall(".//{*}Pixels")[number]
        stated = {
            a: (pixels.get(f"PhysicalSize{a}"), pixels.get(f"PhysicalSize{a}Unit", "µm"))
            for a in "ZYX"
        }
        lengths |= {axis: (float(step), unit) for axis, (step, unit) in stated.items() if step}
        channels = [channel.get("Name", "") for channel in pixels.findall("{*}Channel")]
        names = names or (tuple(channels) if channels and all(channels) else None)
    elif file.is_lsm:
        lengths = {axis: (file.lsm_metadata[f"VoxelSize{axis}"] * 1e6, "µm") for axis in "ZYX"}
    axes = axes.replace("S", "C")
    known = set(axes) <= set(AXES) and len(set(axes)) == len(axes)
    spacing, unit = units.calibration(lengths, axes if known else "ZYX")
    image = Image(
        data,
        axes if known else None,
        spacing,
        unit,
        names,
        is_labels=series.keyframe.software == SOFTWARE,
    )
    colours = series.keyframe.colormap
    if colours is None or file.is_imagej or file.is_ome or series.nbytes > LAZY_ABOVE:
        return image
    return from_palette(image, colours.T >> 8 * (colours.max() > 255))


def first_of_set(path: Path) -> Path:
    """The file with the first plane, where an OME-TIFF is spread over several."""
    with suppress(Exception), tifffile.TiffFile(path) as file:  # damage is reported when it is read
        series = file.series[0]
        if series.is_multifile and (page := series[0]):
            return Path(page.parent.filehandle.path)
    return path


def _resolution(file: Any, page: Any) -> Lengths:
    if "XResolution" not in page.tags:
        return {}
    x, y = (1 / value if value else None for value in page.resolution)
    imagej = file.imagej_metadata or {}
    if unit := units.symbol(str(imagej.get("unit", ""))):
        # ImageJ leaves out a unit that is the same as that of x. It also leaves out a spacing of
        # 1, but that is its default too, so it says nothing.
        return {
            "X": (x, unit),
            "Y": (y, imagej.get("yunit")),
            "Z": (imagej.get("spacing"), imagej.get("zunit")),
        }
    micrometres = {2: 25400.0, 3: 1e4, 4: 1e3, 5: 1.0}.get(page.resolutionunit)
    if x and y and micrometres and x * micrometres < units.COARSEST_PIXEL:
        return {"X": (x * micrometres, "µm"), "Y": (y * micrometres, "µm")}
    return {}


def write_labels(path: Path, labels: Array, image: Image) -> None:
    """As an ImageJ hyperstack; as OME-TIFF where there are more ids than its 16 bits hold."""
    axes = "".join(axis for axis in "TZYX" if axis in image.label_axes)
    data = standard(labels, image.label_axes).reshape([image.sizes[axis] for axis in axes])
    metadata: dict[str, Any] = {"axes": axes}
    options: dict[str, Any] = {
        "compression": "zlib",
        "compressionargs": {"level": 1},
        "photometric": "minisblack",
        "software": SOFTWARE,
    }
    z, y, x = image.voxel
    calibrated = axes.replace("Z", "") if image.lacks_z_step else axes
    if labels.max() < 2**16:
        if image.spacing:
            unit = (
                (image.unit or "unit")
                .replace("µ", "u")
                .encode("ascii", "backslashreplace")
                .decode()
            )
            metadata |= {"unit": unit} | ({"spacing": z} if "Z" in calibrated else {})
            options["resolution"] = (1 / x, 1 / y)
        tifffile.imwrite(path, data.astype(np.uint16), imagej=True, metadata=metadata, **options)
        return
    if known := image.spacing and units.find(image.unit):
        for axis, step in zip("ZYX", image.voxel, strict=True):
            metadata |= (
                {f"PhysicalSize{axis}": step, f"PhysicalSize{axis}Unit": known.symbol}
                if axis in calibrated
                else {}
            )
    big = math.prod(data.shape) >= 2**30
    tifffile.imwrite(
        path, data.astype(np.uint32), ome=True, bigtiff=big, metadata=metadata, **options
    )
