"""Other plugins' layers as the mask, the superpixels or the seeds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from napari import layers

from ..images import boxes
from ..runtime.arrays import Array, Box, Lazy
from .source import finest
from .state.gestures import inside

BOUNDARY_MAP = "boundary map"
OTHER_LABELS = "labels to review"


@dataclass(frozen=True)
class _Grid:
    """The pixels of an image layer, or of a crop of it, without its channel axis."""

    layer: Any
    axes: str
    crop: Box

    @property
    def kept(self) -> list[int]:
        return [index for index, axis in enumerate(self.axes) if axis != "C"]

    @property
    def box(self) -> Box:
        return tuple(self.crop[index] for index in self.kept)

    def positions(self, other: Any, points: Array) -> Array:
        """Of points of another layer, in the whole image."""
        ndim = self.layer.ndim
        world = (np.r_[np.zeros(ndim), other.data_to_world(point)][-ndim:] for point in points)
        found = np.array([self.layer.world_to_data(point) for point in world])
        return found.reshape(-1, ndim)[:, self.kept]


def guide_array(guide: Any, layer: Any, axes: str, crop: Box | None) -> Lazy:
    """A Labels, Shapes or Points layer on the pixels of an image layer with these axes."""
    grid = _Grid(layer, axes, crop or boxes.whole(finest(layer).shape))
    if isinstance(guide, layers.Points):
        points = np.rint(grid.positions(guide, guide.data)) - boxes.corner(grid.box)
        return inside(points, boxes.shape_of(grid.box))
    if isinstance(guide, layers.Shapes):
        return _filled(guide, grid)
    return _labels(guide, grid)


def _filled(shapes: Any, grid: _Grid) -> Array:
    """Shapes apply to every plane and frame."""
    if not shapes.nshapes:
        raise ValueError(f"The layer '{shapes.name}' holds no shapes")
    plane = [index for index, axis in enumerate(grid.axes.replace("C", "")) if axis in "YX"]
    corner = boxes.corner(grid.box)
    outlines = [(grid.positions(shapes, shape) - corner)[:, plane] for shape in shapes.data]
    flat = layers.Shapes(outlines, shape_type=shapes.shape_type)
    return flat.to_labels(np.take(boxes.shape_of(grid.box), plane)) > 0


def _labels(labels: Any, grid: _Grid) -> Lazy:
    layer = grid.layer
    data = finest(labels)
    if "C" in grid.axes and data.ndim == layer.ndim == len(grid.axes):
        data = data[(*[slice(None)] * grid.axes.index("C"), 0)]
    shared_axes = grid.kept[-data.ndim :]
    has_its_shape = tuple(data.shape) == tuple(finest(layer).shape[axis] for axis in shared_axes)
    probes = np.r_[np.zeros((1, labels.ndim)), 100 * np.eye(labels.ndim)[-2:]]
    lies_on_it = np.allclose(grid.positions(labels, probes)[:, -2:], probes[:, -2:], atol=0.5)
    if not (has_its_shape and (lies_on_it or grid.axes.endswith("C"))):
        raise ValueError(
            f"The layer '{labels.name}' must have the shape and the position of '{layer.name}'"
        )
    part = grid.box[-data.ndim :]
    if isinstance(data, np.ndarray):
        return data[part].copy()  # the layer may be painted on during the run
    return data if part == boxes.whole(data.shape) else data[part]
