"""What napari's layers say about an image, and where its labels must lie."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from napari import layers

from ..images import units
from ..images.image import AXES, RGB, Image
from ..images.read import stated
from ..runtime.arrays import Box, Lazy
from .reader import CHANNEL, Channel

AXIS_NAMES = {"time": "T", "frame": "T", "channel": "C", "ch": "C", "plane": "Z", "depth": "Z"}


def finest(layer: Any) -> Lazy:
    return layer.data[0] if layer.multiscale else layer.data


def to_world(layer: Any) -> Any:
    """The layer's whole transform, as a homogeneous matrix."""
    origin, *ends = (
        np.array(layer.data_to_world(p)) for p in np.eye(layer.ndim + 1, layer.ndim, -1)
    )
    matrix = np.eye(layer.ndim + 1)
    matrix[:-1] = np.column_stack([*(end - origin for end in ends), origin])
    return matrix


def same_grid(a: Any, b: Any) -> bool:
    return (
        finest(a).shape == finest(b).shape
        and a.ndim == b.ndim
        and np.allclose(to_world(a), to_world(b))
    )


def channel_layers(layer: Any, others: Any) -> list[Any]:
    """The layers that one image's channels were split into, in their order; or just ``layer``."""

    def belongs(other: Any) -> bool:
        if CHANNEL in layer.metadata:
            return (
                other.metadata.get(CHANNEL, [None])[0] == layer.metadata[CHANNEL][0]
                and other.source == layer.source
            )
        # napari gives each channel that it splits off a colour of its own.
        tinted = len({"gray", layer.colormap.name, other.colormap.name}) == 3
        tinted &= "additive" in (layer.blending, other.blending)
        return other is layer or (tinted and other.source == layer.source)

    found = [
        o
        for o in others
        if isinstance(o, layers.Image) and not o.rgb and same_grid(o, layer) and belongs(o)
    ]
    return sorted(found, key=lambda other: other.metadata.get(CHANNEL, ("", 0))[:2]) or [layer]


def describe(layer: Any, axes: str | None = None) -> Image:
    """The layer's pixels, with what it says of them, or else what its file says."""
    data = finest(layer)
    names = "".join(
        AXIS_NAMES.get(name, name.upper()) for name in map(str.lower, layer.axis_labels)
    )
    named = len(set(names)) == len(names) == layer.ndim and set("YX") <= set(names) <= set(AXES)
    file = stated(Path(layer.source.path)) if layer.source.path else None
    if file and CHANNEL in layer.metadata and file.label_shape == tuple(data.shape):
        file = replace(file, data=data, axes=file.label_axes, channel_names=None)
    file = file if file and tuple(file.data.shape) == tuple(data.shape) else Image(data)
    own = (
        names + "C" * layer.rgb
        if named
        else file.axes or ("YX" + "C" * layer.rgb if layer.ndim == 2 else None)
    )
    image = Image(
        data,
        own,
        file.spacing,
        file.unit,
        RGB if layer.rgb else file.channel_names,
    )

    letters = Image(data, axes or own).checked().axes or ""
    steps = np.linalg.norm(to_world(layer)[:-1, :-1], axis=0)
    lengths = {
        a: (float(f"{s:.12g}"), str(u))
        for a, s, u in zip(letters, steps, layer.units, strict=False)
    }
    spacing, unit = units.calibration(lengths, letters)
    if spacing and not (file.spacing and np.allclose(spacing, file.voxel[-len(spacing) :])):
        return replace(image, spacing=spacing, unit=unit)
    return replace(image, unit=unit or image.unit, name=file.name, notes=file.notes)


def rescale(others: Any, layer: Any, axes: str, image: Image) -> None:
    """Give an image's pixel size to its layer, and to the layers that lie on its pixels."""
    if image.spacing is None:
        raise ValueError("Type the pixel size first")
    if image.lacks_z_step:
        raise ValueError("Type the pixel size as z, y, x first: the z step is not known")
    steps, unit = dict(zip("ZYX", image.voxel, strict=True)), units.find(image.unit)
    scale = np.array([steps.get(axis, old) for axis, old in zip(axes, layer.scale, strict=False)])
    names = [
        unit.name if unit and axis in steps else old
        for axis, old in zip(axes, layer.units, strict=False)
    ]
    factor = scale / np.abs(layer.scale)
    for other in [
        o for o in others if o.ndim <= layer.ndim and np.allclose(o.scale, layer.scale[-o.ndim :])
    ]:
        other.scale, other.translate = (
            other.scale * factor[-other.ndim :],
            other.translate * factor[-other.ndim :],
        )
        other.units = names[-other.ndim :]


@dataclass(frozen=True)
class Source:
    """A snapshot of the layers to segment, which the worker can use without touching them."""

    image: Image  # of the chosen layer alone
    channels: list[Lazy]  # the data of all channel layers, if there are several
    names: tuple[str, ...]
    numbers: tuple[int, ...]  # of the layers among the file's channels, if they are some of several
    channel_axis: int

    @classmethod
    def of(cls, layer: Any, split: list[Any], axes: str | None) -> Source:
        marks = [
            o.metadata.get(CHANNEL) or Channel("", k, o.name, 0, len(split))
            for k, o in enumerate(split)
        ]
        names, numbers = tuple(m.name for m in marks), tuple(m.number for m in marks if m.total > 1)
        channels = [finest(other) for other in split] if len(split) > 1 else []
        return cls(describe(layer, axes), channels, names, numbers, marks[0].axis)

    def file_axes(self, axes: str) -> str:
        """The layer's, with the channel axis where the file has it."""
        return axes[: self.channel_axis] + "C" + axes[self.channel_axis :]

    def pixels(self, crop: Box | None) -> Lazy:
        """The whole image or a crop of it, with any channel layers along a new first axis."""
        import dask.array

        def cropped(data: Lazy) -> Lazy:
            if crop is None and not self.channels:
                return data
            data = data if isinstance(data, np.ndarray) else dask.array.asarray(data)
            return data[crop or ()]

        return (
            np.stack([cropped(data) for data in self.channels])
            if self.channels
            else cropped(self.image.data)
        )


@dataclass(frozen=True)
class Placement:
    """Where labels lie in the viewer.

    napari lines layers up by their last axes. So a channel axis between others stays in the
    labels, as a view that repeats them; a first or last one is dropped.
    """

    options: dict[str, Any]
    repeated: tuple[int, int] | None  # the place and length of a channel axis that stays

    @classmethod
    def of(cls, layer: Any, axes: str, crop: Box | None) -> Placement:
        stays = "C" in axes[1:-1]
        kept = [i for i, axis in enumerate(axes[: layer.ndim]) if stays or axis != "C"]
        square, wide = np.ix_(kept, kept), np.ix_([*kept, -1], [*kept, -1])
        shear = np.asarray(layer.shear)
        if shear.ndim == 1:
            shear, above = np.eye(layer.ndim), shear
            shear[np.triu_indices(layer.ndim, 1)] = above
        start = [part.start for part in crop[: layer.ndim]] if crop else np.zeros(layer.ndim)
        options = {
            "scale": layer.scale[kept],
            "translate": (layer.translate + layer.rotate @ shear @ (layer.scale * start))[kept],
            "rotate": layer.rotate[square],
            "shear": shear[square],
            "affine": layer.affine.affine_matrix[wide],
            "units": [layer.units[i] for i in kept],
            "axis_labels": [layer.axis_labels[i] for i in kept],
        }
        return cls(
            options, (axes.index("C"), finest(layer).shape[axes.index("C")]) if stays else None
        )

    def shown(self, labels: Lazy) -> Lazy:
        if self.repeated is None:
            return labels
        axis, length = self.repeated
        view = np.broadcast_to(
            np.expand_dims(labels, axis), (*labels.shape[:axis], length, *labels.shape[axis:])
        )
        if isinstance(view, np.ndarray):
            view.flags.writeable = True
        return view

    def plain(self, data: Lazy) -> Lazy:
        """The inverse of ``shown``."""
        return data if self.repeated is None else data[(*[slice(None)] * self.repeated[0], 0)]

    def position(self, coordinates: Any) -> Any:
        """From the layer's data coordinates to the labels'."""
        return (
            np.asarray(coordinates)
            if self.repeated is None
            else np.delete(coordinates, self.repeated[0], -1)
        )

    def coordinates(self, position: Any) -> Any:
        return (
            np.asarray(position)
            if self.repeated is None
            else np.insert(position, self.repeated[0], 0, -1)
        )


def crop_in_view(viewer: Any, layer: Any, axes: str, *, only_frame: bool) -> Box:
    """The current frame of a layer, or the part of it that is on the screen."""
    shape = finest(layer).shape
    here = np.rint(layer.world_to_data(viewer.dims.point)).astype(int)
    zoom = np.divide(shape[: layer.ndim], layer.level_shapes[layer.data_level][: layer.ndim])
    low, high = layer.corner_pixels * zoom
    displayed = [d - (viewer.dims.ndim - layer.ndim) for d in viewer.dims.displayed]
    crop = [slice(0, side) for side in shape]
    for index, axis in enumerate(axes):
        if axis == "T":
            frame = int(np.clip(here[index], 0, shape[index] - 1))
            crop[index] = slice(frame, frame + 1)
        elif axis != "C" and index in displayed and not only_frame and len(displayed) == 2:
            crop[index] = slice(int(low[index]), min(int(high[index] + zoom[index]), shape[index]))
    return tuple(crop)
