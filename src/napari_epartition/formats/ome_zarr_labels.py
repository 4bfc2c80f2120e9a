"""Write labels as OME-Zarr 0.4, which Fiji reads."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from ..images import units
from ..images.image import Image

COARSEST = 1024  # pixels: the pyramid ends at a level that a viewer can show whole
KINDS = {"T": "time", "Z": "space", "Y": "space", "X": "space"}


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
    voxel = dict(zip("ZYX", image.voxel, strict=True), T=image.interval or 1.0)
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
        if axis == "T" and image.interval:
            entry["unit"] = "second"
        described.append(entry)
    return described


def create_labels(path: Path, image: Image, chunk: Sequence[int]) -> list[Any]:
    """Empty levels, finest first."""
    group = zarr.open_group(path, mode="w", zarr_format=2)
    arrays = []
    datasets = []
    origin = dict(zip("ZYX", image.origin, strict=True), T=0.0)
    translation = [origin[axis] for axis in image.standard_axes]
    for level, (shape, scale) in enumerate(_pyramid(image)):
        arrays.append(create_array(group, str(level), image, chunk, "<i4", shape))
        steps = [{"type": "scale", "scale": scale}]
        if any(translation):
            steps.append({"type": "translation", "translation": translation})
        datasets.append({"path": str(level), "coordinateTransformations": steps})
    axes = _described_axes(image)
    multiscale = {"version": "0.4", "name": "labels", "axes": axes, "datasets": datasets}
    group.attrs.update({"multiscales": [multiscale], "image-label": {"version": "0.4"}})
    return arrays
