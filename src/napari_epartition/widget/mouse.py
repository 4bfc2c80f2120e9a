"""The mouse and the keys on a result's layer."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from ..runtime.arrays import Array
from .output import Output
from .state.gestures import inside, traced

LEFT_BUTTON = 1


class Mouse:
    """While it is in use, dragging makes a stroke, and pans only while Space is held."""

    def __init__(
        self,
        output: Output,
        keys: Mapping[str, Callable[[], object]],
        stroked: Callable[[Array, list[int]], object],
        put_down: Callable[[], object],
    ) -> None:
        """``stroked`` gets the stroke's positions, and the two axes that are on the screen."""
        self.output = output
        self.layer = output.layer
        self.is_in_use = False
        self._keys = keys
        self._stroked = stroked
        self._put_down = put_down
        self.layer.mouse_drag_callbacks.append(self._dragged)
        self.layer.events.mode.connect(self._mode_changed)
        for key, action in keys.items():
            self.layer.bind_key(key, lambda _, action=action: action(), overwrite=True)

    def release(self) -> None:
        self.use(False)
        self.layer.mouse_drag_callbacks.remove(self._dragged)
        self.layer.events.mode.disconnect(self._mode_changed)
        for key in self._keys:
            self.layer.bind_key(key, None, overwrite=True)

    def use(self, is_in_use: bool) -> None:
        self.is_in_use = is_in_use
        self.layer.bind_key("Space", self._panning if is_in_use else None, overwrite=True)
        if is_in_use:
            self.layer.mode = "pan_zoom"
        if self.layer.mode == "pan_zoom":
            self.layer.mouse_pan = not is_in_use

    def _mode_changed(self, event: Any) -> None:
        if self.is_in_use and event.mode != "pan_zoom":  # one of napari's own tools was picked up
            self._put_down()

    def _panning(self, layer: Any) -> Iterator[None]:
        layer.mouse_pan = True
        yield
        layer.mouse_pan = not self.is_in_use

    def _dragged(self, layer: Any, event: Any) -> Iterator[None]:
        if not self.is_in_use or layer.mouse_pan or event.button != LEFT_BUTTON:
            return
        is_on_screen = np.isin(np.arange(len(event.position)), event.dims_displayed[-2:])
        plane = np.flatnonzero(self.output.placement.position(is_on_screen[-layer.ndim :]))
        points = [self._position(event)]
        yield
        while event.type == "mouse_move":
            points.append(self._position(event))
            yield
        self._stroked(traced(points), plane.tolist())

    def _position(self, event: Any) -> Array:
        """The pixel at the mouse; in a 3D view, the middle of the first region on its ray."""
        to_position = self.output.placement.position
        if len(event.dims_displayed) == 3:
            near, far = self.layer.get_ray_intersections(
                event.position, event.view_direction, event.dims_displayed
            )
            if near is not None:
                labelled = self.output.segmentation
                ray = inside(to_position(traced([near, far])), labelled.image.label_shape)
                ids = labelled.ids_at(ray)
                if ids.any():
                    hit = ray[ids == ids[ids > 0][0]]
                    return hit[len(hit) // 2]
        return to_position(np.rint(self.layer.world_to_data(event.position)))
