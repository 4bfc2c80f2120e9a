"""What napari's layers say about an image."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from napari import layers

from ..formats.on_disk import sliceable
from ..formats.read import stated
from ..images import units
from ..images.image import AXES, RGB, Image
from ..runtime.arrays import Box, Lazy
from ..runtime.words import significant
from .reader import CHANNEL, FILE, Channel

AXIS_NAMES = {"time": "T", "frame": "T", "channel": "C", "ch": "C", "plane": "Z", "depth": "Z"}


def finest(layer: Any) -> Lazy:
    return layer.data[0] if layer.multiscale else layer.data


def to_world(layer: Any) -> Any:
    """The layer's whole transform, as a homogeneous matrix."""
    origin = np.array(layer.data_to_world(np.zeros(layer.ndim)))
    steps = [layer.data_to_world(step) - origin for step in np.eye(layer.ndim)]
    matrix = np.eye(layer.ndim + 1)
    matrix[:-1] = np.column_stack([*steps, origin])
    return matrix


def same_grid(a: Any, b: Any) -> bool:
    return (
        finest(a).shape == finest(b).shape
        and a.ndim == b.ndim
        and np.allclose(to_world(a), to_world(b))
    )


def channel_layers(layer: Any, others: Any) -> list[Any]:
    """The layers that one image's channels were split into, in their order; or just ``layer``."""
    planes = (other for other in others if isinstance(other, layers.Image) and not other.rgb)
    found = [other for other in planes if same_grid(other, layer) and _share_an_image(layer, other)]
    if CHANNEL in layer.metadata:
        found.sort(key=lambda other: other.metadata[CHANNEL].number)
    return found or [layer]


def _share_an_image(layer: Any, other: Any) -> bool:
    if other.source != layer.source:
        return False
    if CHANNEL in layer.metadata:
        channel = other.metadata.get(CHANNEL)
        return bool(channel) and other.metadata[FILE] is layer.metadata[FILE]
    # napari gives each channel that it splits off a colour of its own.
    are_tinted = len({"gray", layer.colormap.name, other.colormap.name}) == 3
    return other is layer or (are_tinted and "additive" in (layer.blending, other.blending))


def describe(layer: Any, axes: str | None = None) -> Image:
    """The layer's pixels, with what it says of them, or else what its file says."""
    data = finest(layer)
    file = _file_of(layer)
    own_axes = _named_axes(layer) or file.axes or ("YX" if layer.ndim == 2 else None)
    is_rgb = isinstance(layer, layers.Image) and layer.rgb
    if is_rgb and own_axes and "C" not in own_axes:
        own_axes += "C"
    image = Image(data, own_axes, file.spacing, file.unit, RGB if is_rgb else file.channel_names)
    if layer.multiscale:
        image = replace(image, levels=tuple(layer.data)[1:])
    image = replace(image, path=file.path, interval=file.interval, offset=file.offset)

    letters = Image(data, axes or own_axes).checked().axis_letters
    steps = np.linalg.norm(to_world(layer)[:-1, :-1], axis=0)
    lengths = {
        axis: (significant(step, 12), str(unit))
        for axis, step, unit in zip(letters, steps, layer.units, strict=False)
    }
    spacing, unit = units.calibration(lengths, letters)
    image = _with_place_and_time(image, layer, letters, lengths)
    if spacing and not (file.spacing and np.allclose(spacing, file.voxel[-len(spacing) :])):
        return replace(image, spacing=spacing, unit=unit)
    return replace(image, unit=unit or image.unit, name=file.name, notes=file.notes)


def _with_place_and_time(
    image: Image, layer: Any, letters: str, lengths: dict[str, tuple[float, str]]
) -> Image:
    """Where the layer states an origin or an interval, they hold."""
    if "T" in lengths:
        image = replace(image, interval=units.in_seconds(*lengths["T"]) or image.interval)
    matrix = to_world(layer)
    steps = np.diag(matrix)[:-1]
    is_upright = np.allclose(matrix[:-1, :-1], np.diag(steps)) and (steps > 0).all()
    if not (is_upright and matrix[:-1, -1].any()):
        return image
    offsets = dict(zip(letters, (matrix[:-1, -1] / steps).round(6).tolist(), strict=False))
    z, y, x = (offsets.get(axis, 0) for axis in "ZYX")
    return replace(image, offset=(z, y, x))


def _named_axes(layer: Any) -> str | None:
    names = map(str.lower, layer.axis_labels)
    letters = "".join(AXIS_NAMES.get(name, name.upper()) for name in names)
    are_distinct = len(set(letters)) == len(letters) == layer.ndim
    return letters if are_distinct and set("YX") <= set(letters) <= set(AXES) else None


def _file_of(layer: Any) -> Image:
    """What the layer's file states, if the layer still has its shape."""
    data = finest(layer)
    file = layer.metadata.get(FILE)
    if file is None and layer.source.path:
        file = stated(Path(layer.source.path))
    if file and CHANNEL in layer.metadata and file.label_shape == tuple(data.shape):
        return replace(file, data=data, axes=file.label_axes, channel_names=None)
    if file and tuple(file.data.shape) == tuple(data.shape):
        return file
    return Image(data, path=Path(layer.source.path) if layer.source.path else None)


@dataclass(frozen=True)
class Source:
    """A snapshot of the layers to segment, which the worker can use without touching them."""

    image: Image  # of the chosen layer alone
    channels: list[Lazy]  # the data of all channel layers, if there are several
    names: tuple[str, ...]
    numbers: tuple[int, ...]  # of the layers among the file's channels, if they are some of several
    channel_axis: int
    coarser: list[tuple[Lazy, ...]]  # for each further level of a pyramid, that of each channel

    @classmethod
    def of(cls, layer: Any, split: list[Any], axes: str | None) -> Source:
        marks = [
            other.metadata.get(CHANNEL) or Channel("", number, other.name, 0, len(split))
            for number, other in enumerate(split)
        ]
        return cls(
            image=describe(layer, axes),
            channels=[finest(other) for other in split] if len(split) > 1 else [],
            names=tuple(mark.name for mark in marks),
            numbers=tuple(mark.number for mark in marks if mark.total > 1),
            channel_axis=marks[0].axis,
            coarser=list(zip(*(one.data for one in split if one.multiscale), strict=False))[1:],
        )

    def file_axes(self, axes: str) -> str:
        """The layer's, with the channel axis where the file has it."""
        return axes[: self.channel_axis] + "C" + axes[self.channel_axis :]

    def levels(self, crop: Box | None) -> tuple[Lazy, ...]:
        """The coarser copies of what `pixels` gives."""
        if crop or not self.channels:
            return () if crop else self.image.levels
        whole = (level for level in self.coarser if len(level) == len(self.channels))
        return tuple(np.stack(list(map(sliceable, level))) for level in whole)

    def pixels(self, crop: Box | None) -> Lazy:
        """The whole image or a crop of it, with any channel layers along a new first axis."""

        def cropped(data: Lazy) -> Lazy:
            if crop is None and not self.channels:
                return data
            return sliceable(data)[crop or ()]

        if self.channels:
            return np.stack([cropped(data) for data in self.channels])
        return cropped(self.image.data)
