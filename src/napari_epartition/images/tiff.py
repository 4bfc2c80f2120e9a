"""TIFF: reading ImageJ, OME and plain files, and writing labels that Fiji and napari open."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from ..runtime.arrays import Array, Lazy
from ..runtime.errors import reading
from . import units
from .frames import standard
from .image import AXES, RGB, Image
from .palette import from_palette

SOFTWARE = "napari-epartition labels"
LAZY_ABOVE = 2**27  # bytes
COLOUR_SPACES = (tifffile.PHOTOMETRIC.RGB, tifffile.PHOTOMETRIC.YCBCR)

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
        with reading(self.path), tifffile.TiffFile(self.path) as file:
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
    stated_planes = (file.imagej_metadata or {}).get("images", 0)
    file.filehandle.seek(file.pages.next_page_offset or 0)
    points_to_nothing = len(file.pages) and any(file.filehandle.read(file.tiff.offsetsize))
    lacks_pixels = any(_lacks_pixels(series, size) for series in file.series)
    if planes < stated_planes or points_to_nothing or lacks_pixels:
        raise ValueError(
            "some of its planes are missing, so it is truncated or lacks its companion files"
        )


def _lacks_pixels(series: Any, size: int) -> bool:
    if series.dataoffset is None:
        return any(page is None for page in series.pages)
    return bool(series.dataoffset + series.nbytes > size)


def _image(file: Any, path: Path, number: int, lazy_above: int) -> Image:
    series = file.series[number]
    data: Lazy = _OnDisk(path.resolve(), number, series.shape, series.dtype)
    if sum(one.nbytes for one in file.series) <= lazy_above:
        data = series.asarray()
    axes, names = _axes_and_colours(series)
    lengths = _resolution(file, series.keyframe)
    if file.is_ome:
        pixels = ElementTree.fromstring(file.ome_metadata).findall(".//{*}Pixels")[number]
        lengths |= _ome_lengths(pixels)
        names = names or _ome_channel_names(pixels)
    elif file.is_lsm:
        lengths = {axis: (file.lsm_metadata[f"VoxelSize{axis}"] * 1e6, "µm") for axis in "ZYX"}
    spacing, unit = units.calibration(lengths, axes or "ZYX")
    image = Image(data, axes, spacing, unit, names, is_labels=series.keyframe.software == SOFTWARE)

    colours = series.keyframe.colormap
    if colours is None or file.is_imagej or file.is_ome or series.nbytes > LAZY_ABOVE:
        return image
    has_16_bits = colours.max() > 255
    return from_palette(image, colours.T >> 8 if has_16_bits else colours.T)


def _axes_and_colours(series: Any) -> tuple[str | None, tuple[str, ...] | None]:
    """The axes, if all are known; and the channels' names, if they are colours."""
    axes = series.axes
    names = None
    if "S" in axes and series.keyframe.photometric in COLOUR_SPACES:
        # tifffile stores a stack of three or four planes as colour, unless told otherwise.
        if series.kind == "shaped" and not axes.endswith("S"):
            return None, None
        names = (*RGB, "alpha")[: series.shape[axes.index("S")]]
    axes = axes.replace("S", "C")
    are_known = set(axes) <= set(AXES) and len(set(axes)) == len(axes)
    return axes if are_known else None, names


def _ome_lengths(pixels: ElementTree.Element) -> Lengths:
    lengths: Lengths = {}
    for axis in "ZYX":
        if step := pixels.get(f"PhysicalSize{axis}"):
            lengths[axis] = (float(step), pixels.get(f"PhysicalSize{axis}Unit", "µm"))
    return lengths


def _ome_channel_names(pixels: ElementTree.Element) -> tuple[str, ...] | None:
    names = tuple(channel.get("Name", "") for channel in pixels.findall("{*}Channel"))
    return names if names and all(names) else None


def files_of_set(path: Path) -> list[Path]:
    """In the order of their planes, where an OME-TIFF is spread over several; else just this."""
    if ".ome.tif" in path.name.lower():
        # Damage is reported when the file is read.
        with suppress(ValueError), reading(path), tifffile.TiffFile(path) as file:
            if file.series[0].is_multifile:
                pages = filter(None, file.series[0].pages)
                return list(dict.fromkeys(Path(page.parent.filehandle.path) for page in pages))
    return [path]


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
    axes = image.standard_axes
    data = standard(labels, image.label_axes).reshape([image.sizes[axis] for axis in axes])
    steps = dict(zip("ZYX", image.voxel, strict=True)) if image.spacing else {}
    if image.lacks_z_step or "Z" not in axes:
        steps.pop("Z", None)
    if labels.max() < 2**16:
        data = data.astype(np.uint16)
        options = _imagej_options(steps, image.unit)
    else:
        data = data.astype(np.uint32)
        options = _ome_options(steps, image.unit) | {"bigtiff": data.size >= 2**30}
    options["metadata"]["axes"] = axes
    tifffile.imwrite(
        path,
        data,
        compression="zlib",
        compressionargs={"level": 1},
        photometric="minisblack",
        software=SOFTWARE,
        **options,
    )


def _imagej_options(steps: dict[str, float], unit: str | None) -> dict[str, Any]:
    if not steps:
        return {"imagej": True, "metadata": {}}
    in_ascii = (unit or "unit").replace("µ", "u").encode("ascii", "backslashreplace").decode()
    metadata: dict[str, Any] = {"unit": in_ascii}
    if "Z" in steps:
        metadata["spacing"] = steps["Z"]
    return {"imagej": True, "metadata": metadata, "resolution": (1 / steps["X"], 1 / steps["Y"])}


def _ome_options(steps: dict[str, float], unit: str | None) -> dict[str, Any]:
    metadata: dict[str, Any] = {}
    if known := units.find(unit):
        for axis, step in steps.items():
            metadata[f"PhysicalSize{axis}"] = step
            metadata[f"PhysicalSize{axis}Unit"] = known.symbol
    return {"ome": True, "metadata": metadata}
