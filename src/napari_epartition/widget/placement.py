"""Where labels lie in the viewer."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..images import units
from ..images.image import Image
from ..runtime.arrays import Array, Box, Lazy
from .private import camera_of
from .source import finest


class Repeated(NamedTuple):
    axis: int
    length: int


@dataclass(frozen=True)
class Placement:
    """napari lines layers up by their last axes. So a channel axis between others stays in the
    labels, as a view that repeats them; a first or last one is dropped.
    """

    options: dict[str, Any]  # of a layer
    repeated: Repeated | None

    @classmethod
    def of(cls, layer: Any, axes: str, crop: Box | None = None) -> Placement:
        """On an image's layer with these axes."""
        if "C" in axes[1:-1]:
            channel_axis = axes.index("C")
            repeated = Repeated(channel_axis, finest(layer).shape[channel_axis])
            return cls(transform_of(layer, crop=crop), repeated)
        kept = [index for index, axis in enumerate(axes[: layer.ndim]) if axis != "C"]
        return cls(transform_of(layer, kept, crop), None)

    def shown(self, labels: Lazy) -> Lazy:
        if self.repeated is None:
            return labels
        axis, length = self.repeated
        shape = (*labels.shape[:axis], length, *labels.shape[axis:])
        view = np.broadcast_to(np.expand_dims(labels, axis), shape)
        if isinstance(view, np.ndarray):
            view.flags.writeable = True
        return view

    def plain(self, data: Lazy) -> Lazy:
        """The inverse of ``shown``."""
        return data if self.repeated is None else np.moveaxis(data, self.repeated.axis, 0)[0]

    def position(self, coordinates: Any) -> Array:
        """From the layer's data coordinates to the labels'."""
        if self.repeated is None:
            return np.asarray(coordinates)
        return np.delete(coordinates, self.repeated.axis, -1)

    def coordinates(self, position: Any) -> Array:
        if self.repeated is None:
            return np.asarray(position)
        return np.insert(position, self.repeated.axis, 0, -1)


def transform_of(
    layer: Any, kept: list[int] | None = None, crop: Box | None = None
) -> dict[str, Any]:
    """What puts another layer on some axes of this one, or on a crop of it."""
    kept = kept or list(range(layer.ndim))
    shear = np.asarray(layer.shear)
    if shear.ndim == 1:  # the entries above the diagonal
        shear = np.eye(layer.ndim)
        shear[np.triu_indices(layer.ndim, 1)] = layer.shear
    start = [part.start for part in crop[: layer.ndim]] if crop else np.zeros(layer.ndim)
    translate = layer.translate + layer.rotate @ shear @ (layer.scale * start)
    return {
        "scale": layer.scale[kept],
        "translate": translate[kept],
        "rotate": layer.rotate[np.ix_(kept, kept)],
        "shear": shear[np.ix_(kept, kept)],
        "affine": layer.affine.affine_matrix[np.ix_([*kept, -1], [*kept, -1])],
        "units": [layer.units[index] for index in kept],
        "axis_labels": [layer.axis_labels[index] for index in kept],
    }


def move_to(layer: Any, transform: dict[str, Any]) -> None:
    """Set only what differs: each change makes napari draw again."""
    for name, value in transform.items():
        current = getattr(layer, name)
        if name != "shear" and not np.array_equal(
            getattr(current, "affine_matrix", current), value
        ):
            setattr(layer, name, value)


def rescale(viewer: Any, layer: Any, axes: str, image: Image) -> None:
    """Give an image's pixel size to its layer, and to the layers that lie on its pixels."""
    if image.spacing is None:
        raise ValueError("Type the pixel size first")
    if image.lacks_z_step:
        raise ValueError("Type the pixel size as z, y, x first: the z step is not known")
    steps = dict(zip("ZYX", image.voxel, strict=True))
    unit = units.find(image.unit)
    old_scale = layer.scale
    factors = np.ones(layer.ndim)
    names = list(layer.units)
    for index, axis in enumerate(axes[: layer.ndim]):
        if axis in steps:
            factors[index] = steps[axis] / abs(old_scale[index])
            names[index] = unit.name if unit else names[index]

    camera = camera_of(viewer)
    world_factors = np.r_[np.ones(viewer.dims.ndim - layer.ndim), factors]
    shown_factors = world_factors[list(viewer.dims.displayed)]
    point = viewer.dims.point * world_factors
    centre = camera.center[-len(shown_factors) :] * shown_factors
    zoom = camera.zoom / shown_factors[-1]
    for other in viewer.layers:
        own = slice(-other.ndim, None)
        if other.ndim <= layer.ndim and np.allclose(other.scale, old_scale[own]):
            other.scale = other.scale * factors[own]
            other.translate = other.translate * factors[own]
            other.units = names[own]
    viewer.dims.point = tuple(point)
    camera.center = tuple(centre)
    camera.zoom = zoom


def crop_in_view(viewer: Any, layer: Any, axes: str, *, only_frame: bool = False) -> Box:
    """The current frame of a layer, or the part of it that is on the screen."""
    shape = finest(layer).shape
    here = np.rint(layer.world_to_data(viewer.dims.point)).astype(int)
    zoom = np.divide(shape[: layer.ndim], layer.level_shapes[layer.data_level][: layer.ndim])
    low, high = layer.corner_pixels * zoom
    displayed = [axis - (viewer.dims.ndim - layer.ndim) for axis in viewer.dims.displayed]
    crop = [slice(0, side) for side in shape]
    for index, axis in enumerate(axes):
        if axis == "T":
            frame = int(np.clip(here[index], 0, shape[index] - 1))
            crop[index] = slice(frame, frame + 1)
        elif axis != "C" and index in displayed and not only_frame and len(displayed) == 2:
            crop[index] = slice(int(low[index]), min(int(high[index] + zoom[index]), shape[index]))
    return tuple(crop)
