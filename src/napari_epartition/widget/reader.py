"""Files and samples as napari layers, with their axes and pixel size."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..formats.on_disk import sliceable
from ..formats.read import is_image, read_all
from ..images import units
from ..images.image import AXES, RGB, Image

LayerData = tuple[Any, dict[str, Any], str]
COLOURS = ("magenta", "green", "cyan", "yellow")
CHANNEL = "epartition_channel"  # in the metadata of a channel's layer
FILE = "epartition_file"  # likewise, of any layer: what its file says, as an `Image`


class Channel(NamedTuple):
    image: str
    number: int
    name: str
    axis: int
    total: int


def get_reader(path: str | list[str]) -> Callable[[str | list[str]], list[LayerData]] | None:
    return read_layers if all(is_image(Path(one)) for one in _as_list(path)) else None


def _as_list(path: str | list[str]) -> list[str]:
    return path if isinstance(path, list) else [path]


def read_layers(path: str | list[str]) -> list[LayerData]:
    layers = []
    for file in map(Path, _as_list(path)):
        series = read_all(file)
        stem = file.stem.removesuffix(".ome")
        for key, image in series.items():
            layers += _layers(image, stem if len(series) == 1 else f"{stem} {key}")
    return layers


def image_layers(image: Image, name: str) -> list[LayerData]:
    return _layers(replace(image, is_labels=False), name)


def _layers(image: Image, name: str) -> list[LayerData]:
    levels = [sliceable(level) for level in (image.data, *image.levels)]
    axes = image.axis_letters if len(image.data.shape) <= len(AXES) else ""
    is_rgb = image.channel_names in (RGB, (*RGB, "alpha")) and axes.endswith("C")
    shown = axes.replace("C", "") if image.axes or is_rgb else axes
    options = {"name": name, "metadata": {FILE: image.outline()}}
    if shown:
        options |= _calibration(image, shown)
    if image.is_labels and np.dtype(image.data.dtype).kind in "iu":
        if "C" in axes and image.sizes["C"] == 1:
            levels = [level.squeeze(axes.index("C")) for level in levels]
        return [(_data(levels), options, "labels")]
    if is_rgb or shown == axes:
        return [(_data(levels), options | {"rgb": is_rgb}, "image")]
    return [_channel_layer(image, levels, options, number) for number in range(image.sizes["C"])]


def _data(levels: list[Any]) -> Any:
    return levels if len(levels) > 1 else levels[0]


def _calibration(image: Image, shown: str) -> dict[str, Any]:
    voxel = dict(zip("ZYX", image.voxel, strict=True))
    options: dict[str, Any] = {"scale": [voxel.get(axis, 1) for axis in shown]}
    origin = dict(zip("ZYX", image.origin, strict=True))
    options["translate"] = [origin.get(axis, 0) for axis in shown]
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
    return _layers(image, name)


def nuclei_sample() -> list[LayerData]:
    return _sample("nuclei", "nuclei", (512, 512))


def epithelium_sample() -> list[LayerData]:
    return _sample("tissue", "epithelium", (512, 512))


def volume_sample() -> list[LayerData]:
    return _sample("nuclei", "nuclei 3D", (72, 144, 144), 2)
