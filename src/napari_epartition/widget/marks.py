"""Show doubts on the canvas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from napari.layers import Points, Vectors

from ..results.doubting import Doubt
from .output import Output
from .private import camera_of

SHOWN_DIAMETERS = 7  # across the canvas, at a doubt
CANVAS = 600  # pixels
DOT = 0.2  # of the typical diameter


class Marks:
    """Layers are hidden and never removed: with Mesa's software GL, napari can crash after that."""

    def __init__(self, viewer: Any, output: Output) -> None:
        self.viewer = viewer
        self.output = output
        self._dots: Any = None

    def mark(self, doubt: Doubt | None) -> None:
        """With a dot on either side."""
        is_present = self._dots in list(self.viewer.layers)
        if is_present:
            self._dots.visible = doubt is not None
        if doubt is None:
            return
        ends = self.output.placement.coordinates(doubt)
        if is_present:
            self._dots.data = ends
        else:
            size = max(DOT * self.output.segmentation.plan.size, 2)
            look = {"size": size, "face_color": "yellow", "border_color": "black"}
            dots = Points(ends, name="doubt", **look, **self.output.transform)
            self._dots = self._add(dots)
            self._dots.out_of_slice_display = "Z" in self.output.segmentation.image.label_axes
        self._look_at(ends.mean(0))

    def add_lines(self, doubts: Sequence[Doubt]) -> None:
        if doubts:
            first, second = self.output.placement.coordinates(doubts).swapaxes(0, 1)
            look = {"edge_color": "yellow", "edge_width": 1, "vector_style": "line", "opacity": 1}
            vectors = np.stack([first, second - first], 1)
            self._add(Vectors(vectors, name="doubts", **look, **self.output.transform))

    def _add(self, layer: Any) -> Any:
        self.viewer.add_layer(layer)
        self.viewer.layers.selection.active = self.output.layer
        return layer

    def _look_at(self, coordinates: Any) -> None:
        layer = self.output.layer
        diameter = self.output.segmentation.plan.size * layer.extent.step[-1]
        look_at(self.viewer, layer, coordinates)
        camera_of(self.viewer).zoom = CANVAS / (SHOWN_DIAMETERS * diameter)


def look_at(viewer: Any, layer: Any, coordinates: Any) -> None:
    """Go to a place of a layer: to its frame and plane too."""
    point = np.array(viewer.dims.point)
    point[-layer.ndim :] = layer.data_to_world(coordinates)
    viewer.dims.point = tuple(point)
    camera_of(viewer).center = tuple(point[list(viewer.dims.displayed)])
