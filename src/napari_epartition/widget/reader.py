"""Files and samples as napari layers, with their axes and pixel size."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..images import ome_zarr, units
from ..images.image import RGB, Image
from ..images.read import is_image, read_all

LayerData = tuple[Any, dict[str, Any], str]
COLOURS = ("magenta", "green", "cyan", "yellow")
CHANNEL = "epartition_channel"  # in the metadata of a channel's layer
FILE = "epartition_file"  # likewise, of any layer: the path that it was read from, if any


class Channel(NamedTuple):
    image: str
    number: int
    name: str
    axis: int
    total: int


def get_reader(path: str | list[str]) -> Callable[[str], list[LayerData]] | None:
    return _read if isinstance(path, str) and is_image(Path(path)) else None


def _read(path: str) -> list[LayerData]:
    file = Path(path)
    series = read_all(file)
    stem = file.stem.removesuffix(".ome")
    layers = []
    for key, image in series.items():
        name = stem if len(series) == 1 else f"{stem} {key}"
        levels = ome_zarr.levels(file, key) if file.is_dir() and image.axes else [image.data]
        layers += _layers(image, name, [_sliceable(level) for level in levels])
    return layers


def image_layers(image: Image, name: str) -> list[LayerData]:
    return _layers(replace(image, is_labels=False), name, [_sliceable(image.data)])


def _sliceable(data: Any) -> Any:
    import dask.array

    if isinstance(data, np.ndarray | dask.array.Array):
        return data
    return dask.array.from_array(
        data,
        getattr(data, "chunks", (1,) * (data.ndim - 2) + (4096, 4096)),
        name=False,
        meta=np.ndarray,
    )


def _layers(image: Image, name: str, levels: list[Any]) -> list[LayerData]:
    axes = image.axis_letters
    is_rgb = image.channel_names == RGB and axes.endswith("C")
    shown = axes.replace("C", "") if image.axes else axes
    options = {"name": name} | _calibration(image, shown)
    options["metadata"] = {FILE: image.path}
    if image.is_labels and np.dtype(image.data.dtype).kind in "iu":
        return [(_data(levels), options, "labels")]
    if is_rgb or shown == axes:
        return [(_data(levels), options | {"rgb": is_rgb}, "image")]
    return [_channel_layer(image, levels, options, number) for number in range(image.sizes["C"])]


def _data(levels: list[Any]) -> Any:
    return levels if len(levels) > 1 else levels[0]


def _calibration(image: Image, shown: str) -> dict[str, Any]:
    voxel = dict(zip("ZYX", image.voxel, strict=True))
    options: dict[str, Any] = {"scale": [voxel.get(axis, 1) for axis in shown]}
    if image.axes:
        options["axis_labels"] = tuple(shown.lower())
    if (unit := units.find(image.unit)) and "C" not in shown:
        options["units"] = [unit.name if axis in voxel else "pixel" for axis in shown]
    return options


def _channel_layer(
    image: Image, levels: list[Any], options: dict[str, Any], number: int
) -> LayerData:
    axis = image.axis_letters.index("C")
    total = image.sizes["C"]
    names = image.channel_names or ()
    name = names[number] if number < len(names) else f"c{number}"
    channel = Channel(options["name"], number, name, axis, total)
    options = options | {"metadata": options["metadata"] | {CHANNEL: channel}, "rgb": False}
    if total > 1:
        options["name"] = f"{channel.image} {name}"
        options["colormap"] = COLOURS[number % len(COLOURS)]
        options["blending"] = "additive"
    index = (*[slice(None)] * axis, number)
    return _data([level[index] for level in levels]), options, "image"


def _sample(kind: str, name: str, shape: tuple[int, ...], every: int = 1) -> list[LayerData]:
    from .. import samples

    data = getattr(samples, kind)(shape)[0][::every]
    image = Image(data, "ZYX"[-len(shape) :], (0.4 * every, 0.4, 0.4)[-len(shape) :], "µm")
    return _layers(image, name, [data])


def nuclei_sample() -> list[LayerData]:
    return _sample("nuclei", "nuclei", (512, 512))


def epithelium_sample() -> list[LayerData]:
    return _sample("tissue", "epithelium", (512, 512))


def volume_sample() -> list[LayerData]:
    return _sample("nuclei", "nuclei 3D", (72, 144, 144), 2)
