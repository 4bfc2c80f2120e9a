"""Other plugins' layers as the mask, the superpixels or the seeds."""

from __future__ import annotations

from typing import Any

import numpy as np
from napari import layers

from ..runtime.arrays import Array, Box, Lazy
from .source import finest


def guide_array(guide: Any, layer: Any, axes: str, crop: Box | None) -> Lazy:
    """A Labels, Shapes or Points layer on the pixels of an image layer with these axes."""
    shape = finest(layer).shape
    crop = crop or tuple(slice(0, side) for side in shape)
    kept = [index for index, axis in enumerate(axes) if axis != "C"]
    start, stop = (np.array([getattr(crop[i], end) for i in kept]) for end in ("start", "stop"))

    def on_image(points: Array) -> Array:
        world = [
            np.r_[np.zeros(layer.ndim), guide.data_to_world(point)][-layer.ndim :]
            for point in points
        ]
        return (
            np.array([layer.world_to_data(point) for point in world]).reshape(-1, layer.ndim)[
                :, kept
            ]
            - start
        )

    if isinstance(guide, layers.Points):
        points = np.rint(on_image(guide.data))
        return points[((points >= 0) & (points < stop - start)).all(1)]
    if isinstance(guide, layers.Shapes):  # they apply to every plane and frame
        plane = [i for i, axis in enumerate(axes.replace("C", "")) if axis in "YX"]
        if not guide.nshapes:
            raise ValueError(f"The mask layer '{guide.name}' holds no shapes")
        flat = layers.Shapes(
            [on_image(shape)[:, plane] for shape in guide.data], shape_type=guide.shape_type
        )
        return flat.to_labels((stop - start)[plane]) > 0

    data = finest(guide)
    if "C" in axes and data.ndim == layer.ndim == len(axes):
        data = data[(*[slice(None)] * axes.index("C"), 0)]
    last = kept[-data.ndim :]
    corners = np.r_[np.zeros((1, guide.ndim)), np.eye(guide.ndim)[-2:] * 100]
    lies_on_image = np.allclose((on_image(corners) + start)[:, -2:], corners[:, -2:], atol=0.5)
    if tuple(data.shape) != tuple(shape[i] for i in last) or not (
        lies_on_image or axes.endswith("C")
    ):
        raise ValueError(
            f"The layer '{guide.name}' must have the shape and the position of '{layer.name}'"
        )
    part = tuple(crop[i] for i in last)
    return (
        data[part].copy()
        if isinstance(data, np.ndarray)
        else data
        if part == tuple(slice(0, n) for n in data.shape)
        else data[part]
    )
