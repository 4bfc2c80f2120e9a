"""OME-Zarr: reading images of versions 0.3 to 0.5, and writing labels as 0.4, which Fiji reads."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from . import units
from .image import Image

COARSEST = 1024  # pixels: the pyramid ends at a level that a viewer can show whole
LETTERS = {"time": "T", "channel": "C"}
KINDS = {"T": "time", "Z": "space", "Y": "space", "X": "space"}


def _metadata(group: Any) -> dict[str, Any]:
    attributes = dict(group.attrs)
    return attributes.get("ome", attributes)


def read_series(path: Path) -> dict[str, Image]:
    """Every image in a store, such as the series of a converted file or the fields of a plate."""
    root = zarr.open(path, mode="r")
    if isinstance(root, zarr.Array):
        return {"": Image(root)}
    return {name: _image(group) for name, group in _groups(root).items()}


def _groups(group: Any) -> dict[str, Any]:
    if "multiscales" in _metadata(group):
        return {group.path.replace("/", "_"): group}
    return {
        name: found for _, child in sorted(group.groups()) for name, found in _groups(child).items()
    }


def _image(group: Any) -> Image:
    metadata = _metadata(group)
    scales = metadata["multiscales"][0]
    finest = scales["datasets"][0]
    data = group[finest["path"]]
    axes = scales.get("axes", "tczyx"[-data.ndim :])
    axes = [axis if isinstance(axis, dict) else {"name": axis} for axis in axes]
    letters = "".join(LETTERS.get(axis.get("type"), axis["name"].upper()) for axis in axes)
    scale = np.ones(data.ndim)
    for part in (finest, scales):
        for step in part.get("coordinateTransformations", ()):
            scale *= step.get("scale", 1)
    lengths = {
        letter: (float(step), axis.get("unit"))
        for letter, step, axis in zip(letters, scale, axes, strict=True)
    }
    _, x_unit = lengths.get("X", (None, None))
    if x_unit and lengths.get("Z") == (1, None):  # the format has no way to leave a scale out
        del lengths["Z"]
    spacing, unit = units.calibration(lengths, letters)
    channels = metadata.get("omero", {}).get("channels", ())
    names = tuple(str(channel.get("label", number)) for number, channel in enumerate(channels))
    return Image(data, letters, spacing, unit, names or None, is_labels="image-label" in metadata)


def create_array(
    group: Any,
    name: str,
    image: Image,
    chunk: Sequence[int],
    dtype: str,
    shape: Sequence[int] | None = None,
) -> Any:
    """With the labels' axes in the standard order, and their shape unless another is given."""
    axes = image.standard_axes
    shape = shape or [image.sizes[axis] for axis in axes]
    sides = dict(zip("ZYX", chunk, strict=True), T=1)
    return group.create_array(
        name,
        shape=shape,
        chunks=np.minimum([sides[axis] for axis in axes], shape).tolist(),
        dtype=dtype,
        fill_value=0,
        compressors={"id": "blosc", "cname": "zstd", "clevel": 1, "shuffle": 1},
        chunk_key_encoding={"name": "v2", "separator": "/"},
    )


def _pyramid(image: Image) -> Iterator[tuple[list[int], list[float]]]:
    """The shape and the scale of each level, finest first. Each takes every second pixel of the
    one before, along the axes that are not already coarser than the rest.
    """
    axes = image.standard_axes
    voxel = dict(zip("ZYX", image.voxel, strict=True), T=1.0)
    if image.lacks_z_step:
        voxel["Z"] = 1.0
    shape = np.array([image.sizes[axis] for axis in axes])
    scale = np.array([voxel[axis] for axis in axes])
    is_spatial = np.array([axis != "T" for axis in axes])
    while True:
        yield shape.tolist(), scale.tolist()
        if shape[is_spatial].max() <= COARSEST and shape[is_spatial].prod() <= 16 * COARSEST**2:
            return
        is_long = is_spatial & (shape > 1)
        is_halved = is_long & (scale < 2 * scale[is_long].min())
        shape = np.where(is_halved, (shape + 1) // 2, shape)
        scale = np.where(is_halved, 2 * scale, scale)


def _described_axes(image: Image) -> list[dict[str, str]]:
    unit = units.find(image.unit)
    calibrated = "YX" if image.lacks_z_step else "ZYX"
    described = []
    for axis in image.standard_axes:
        entry = {"name": axis.lower(), "type": KINDS[axis]}
        if unit and axis in calibrated:
            entry["unit"] = unit.name
        described.append(entry)
    return described


def create_labels(path: Path, image: Image, chunk: Sequence[int]) -> list[Any]:
    """Empty levels, finest first."""
    group = zarr.open_group(path, mode="w", zarr_format=2)
    arrays = []
    datasets = []
    for level, (shape, scale) in enumerate(_pyramid(image)):
        arrays.append(create_array(group, str(level), image, chunk, "<i4", shape))
        transformation = {"type": "scale", "scale": scale}
        datasets.append({"path": str(level), "coordinateTransformations": [transformation]})
    axes = _described_axes(image)
    multiscale = {"version": "0.4", "name": "labels", "axes": axes, "datasets": datasets}
    group.attrs.update({"multiscales": [multiscale], "image-label": {"version": "0.4"}})
    return arrays


def levels(path: Path, series: str = "") -> list[Any]:
    """The arrays of one image in a store, finest first."""
    group = _groups(zarr.open(path, mode="r"))[series]
    return [group[level["path"]] for level in _metadata(group)["multiscales"][0]["datasets"]]
