"""OME-Zarr: reading images of versions 0.3 to 0.5, and writing labels as 0.4, which Fiji reads."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from . import units
from .image import Image

COARSEST = 1024  # pixels: the pyramid ends at a level that a viewer can show whole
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
    axes = [
        a if isinstance(a, dict) else {"name": a} for a in scales.get("axes", "tczyx"[-data.ndim :])
    ]
    letters = "".join(
        {"time": "T", "channel": "C"}.get(a.get("type", ""), a["name"].upper()) for a in axes
    )
    scale = np.ones(data.ndim)
    for step in (
        *finest.get("coordinateTransformations", ()),
        *scales.get("coordinateTransformations", ()),
    ):
        scale *= step.get("scale", 1)
    lengths = {
        letter: (float(s), a.get("unit")) for letter, s, a in zip(letters, scale, axes, strict=True)
    }
    _, x_unit = lengths.get("X", (None, None))
    if x_unit and lengths.get("Z") == (1, None):  # the format has no way to leave a scale out
        del lengths["Z"]
    spacing, unit = units.calibration(lengths, letters)
    names = tuple(
        str(c.get("label", i)) for i, c in enumerate(metadata.get("omero", {}).get("channels", ()))
    )
    return Image(
        data,
        letters,
        spacing,
        unit,
        names or None,
        is_labels="image-label" in metadata,
    )


def create_labels(path: Path, image: Image, chunk: Sequence[int]) -> list[Any]:
    """Empty levels, finest first, with axes in the standard order. Each takes every second pixel
    of the one before, along the axes that are not already coarser than the rest.
    """
    axes = store_axes(image)
    group = zarr.open_group(path, mode="w", zarr_format=2)
    shape = np.array([image.sizes[axis] for axis in axes])
    voxel = dict(zip("ZYX", image.voxel, strict=True), T=1.0)
    if image.lacks_z_step:
        voxel["Z"] = 1.0
    scale = np.array([voxel[axis] for axis in axes])
    chunks = np.array([dict(zip("ZYX", chunk, strict=True), T=1)[axis] for axis in axes])
    spatial = np.array([axis != "T" for axis in axes])
    levels: list[Any] = []
    datasets = []
    while True:
        name = str(len(levels))
        levels.append(
            group.create_array(
                name,
                shape=shape.tolist(),
                chunks=np.minimum(chunks, shape).tolist(),
                dtype="<i4",
                fill_value=0,
                compressors={"id": "blosc", "cname": "zstd", "clevel": 1, "shuffle": 1},
                chunk_key_encoding={"name": "v2", "separator": "/"},
            )
        )
        datasets.append(
            {
                "path": name,
                "coordinateTransformations": [{"type": "scale", "scale": scale.tolist()}],
            }
        )
        if shape[spatial].max() <= COARSEST and shape[spatial].prod() <= 16 * COARSEST**2:
            break
        long = spatial & (shape > 1)
        factor = 1 + (long & (scale < 2 * scale[long].min()))
        shape, scale = -(-shape // factor), scale * factor
    unit = units.find(image.unit)
    calibrated = "YX" if image.lacks_z_step else "ZYX"
    described = [
        {"name": axis.lower(), "type": KINDS[axis]}
        | ({"unit": unit.name} if unit and axis in calibrated else {})
        for axis in axes
    ]
    multiscale = {"version": "0.4", "name": "labels", "axes": described, "datasets": datasets}
    group.attrs.update({"multiscales": [multiscale], "image-label": {"version": "0.4"}})
    return levels


def store_axes(image: Image) -> str:
    return "".join(axis for axis in "TZYX" if axis in image.label_axes)


def levels(path: Path, series: str = "") -> list[Any]:
    """The arrays of one image in a store, finest first."""
    group = _groups(zarr.open(path, mode="r"))[series]
    return [group[level["path"]] for level in _metadata(group)["multiscales"][0]["datasets"]]


def open_labels(path: Path, image: Image) -> list[Any]:
    """The levels as lazy arrays, with the image's own order of axes."""
    import dask.array

    order = [store_axes(image).index(axis) for axis in image.label_axes]
    # A random name: a store that is written again under the same path must not hit a cache.
    return [
        dask.array.from_array(level, level.chunks, name=False).transpose(order)
        for level in levels(path)
    ]
