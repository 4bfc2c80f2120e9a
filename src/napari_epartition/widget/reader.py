"""Files and samples as napari layers, with their axes and pixel size."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..images import ome_zarr, units
from ..images.image import RGB, Image, guess_axes
from ..images.read import is_image, read_all

LayerData = tuple[Any, dict[str, Any], str]
COLOURS = ("magenta", "green", "cyan", "yellow")
CHANNEL = "epartition_channel"  # in the metadata of a channel's layer


class Channel(NamedTuple):
    image: str
    number: int
    name: str
    axis: int
    total: int


def get_reader(path: str | list[str]) -> Callable[[str], list[LayerData]] | None:
    return _read if isinstance(path, str) and is_image(Path(path)) else None


def _read(path: str) -> list[LayerData]:
    file, series = Path(path), read_all(Path(path))
    stem = file.stem.removesuffix(".ome")
    layers = []
    for key, image in series.items():
        name = stem if len(series) == 1 else f"{stem} {key}"
        levels = ome_zarr.levels(file, key) if file.is_dir() and image.axes else [image.data]
        layers += _layers(image, name, [_sliceable(level) for level in levels])
    return layers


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
    axes = image.axes or guess_axes(image.data.shape)
    is_rgb = image.channel_names == RGB and axes.endswith("C")
    shown = axes.replace("C", "") if image.axes else axes
    voxel, unit = dict(zip("ZYX", image.voxel, strict=True)), units.find(image.unit)
    options: dict[str, Any] = {"name": name, "scale": [voxel.get(axis, 1) for axis in shown]}
    if image.axes:
        options["axis_labels"] = tuple(shown.lower())
    if unit and "C" not in shown:
        options["units"] = [unit.name if axis in voxel else "pixel" for axis in shown]

    def data(parts: list[Any]) -> Any:
        return parts if len(parts) > 1 else parts[0]

    if image.is_labels and np.dtype(image.data.dtype).kind in "iu":
        return [(data(levels), options, "labels")]
    if is_rgb or shown == axes:
        return [(data(levels), options | {"rgb": is_rgb}, "image")]
    total, layers = image.sizes["C"], []
    for channel in range(total):
        own = (image.channel_names or ())[channel : channel + 1]
        parts = [level[(*[slice(None)] * axes.index("C"), channel)] for level in levels]
        look = {
            "name": f"{name} {own[0] if own else f'c{channel}'}",
            "colormap": COLOURS[channel % 4],
            "blending": "additive",
        }
        metadata = {
            CHANNEL: Channel(
                name, channel, own[0] if own else f"c{channel}", axes.index("C"), total
            )
        }
        layers.append(
            (
                data(parts),
                options | (look if total > 1 else {}) | {"metadata": metadata, "rgb": False},
                "image",
            )
        )
    return layers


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
