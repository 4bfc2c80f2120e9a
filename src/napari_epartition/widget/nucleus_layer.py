"""The layer that shows a result's nuclei. It follows the cells, and is not edited itself."""

from collections.abc import Iterable
from typing import Any

from napari.layers import Labels

from ..results.segmentation import Segmentation
from ..runtime.arrays import Box, Lazy
from ..store.stack import Stack
from .placement import Placement, move_to


def layer_data(levels: list[Lazy], segmentation: Segmentation, placement: Placement) -> Any:
    """Stored labels are always shown as a pyramid, and napari takes none of one level."""
    if segmentation.in_memory:
        return placement.shown(levels[0])
    if len(levels) == 1:
        axes = segmentation.image.label_axes
        halved = tuple(slice(None, None, 2 if axis in "YX" else 1) for axis in axes)
        levels = [levels[0], levels[0][halved]]
    return [placement.shown(level) for level in levels]


def view_of(layer: Any, segmentation: Segmentation, placement: Placement) -> Stack:
    """Of a layer's own array."""
    image = segmentation.image
    order = [image.label_axes.index(axis) for axis in image.standard_axes]
    return Stack(placement.plain(layer.data).transpose(order), image.standard_axes)


class NucleusLayer:
    def __init__(self, name: str) -> None:
        self.name = name
        self.layer: Any = None  # until there are nuclei
        self._has_nuclei = False

    def show(self, segmentation: Segmentation, placement: Placement) -> None:
        had_nuclei = self._has_nuclei
        self._has_nuclei = bool(segmentation.nucleus_levels)
        if not self._has_nuclei:
            if had_nuclei:
                self.layer.visible = False
                self.layer.data = _emptied(self.layer)
            return
        levels = [level.copy() for level in segmentation.nucleus_levels]
        data = layer_data(levels, segmentation, placement)
        if self.layer is None:
            is_stored = not segmentation.in_memory
            self.layer = Labels(
                data, name=self.name, opacity=0.9, multiscale=is_stored, **placement.options
            )
        else:
            self.layer.data = data
            move_to(self.layer, placement.options)
        self.layer.visible = self.layer.visible or not had_nuclei
        self.layer.editable = False

    def update(
        self, segmentation: Segmentation, placement: Placement, changed: Iterable[tuple[int, Box]]
    ) -> None:
        if not self._has_nuclei:
            return
        if not segmentation.in_memory:
            self.layer.data = layer_data(segmentation.nucleus_levels, segmentation, placement)
            return
        shown = view_of(self.layer, segmentation, placement)
        for time, box in changed:
            shown.write(time, box, segmentation.read_nuclei(time, box))
        self.layer.refresh()
        self.layer.events.data(value=self.layer.data)


def _emptied(layer: Any) -> Any:
    return [0 * level for level in layer.data] if layer.multiscale else 0 * layer.data
