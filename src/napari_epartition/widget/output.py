"""A result's Labels layer: kept in step with corrections, painting, undo and redo."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from napari.layers import Labels
from psygnal import Signal

from ..corrections.correction import Correction
from ..results import editing, wording
from ..results.segmentation import Segmentation
from ..runtime.arrays import Box, Lazy
from ..store.stack import Stack
from . import private
from .placement import Placement, move_to, transform_of
from .state import painting
from .state.history import History


class Origin(NamedTuple):
    """What a run was started on."""

    layer: Any
    crop: Box | None  # of a trial
    keywords: dict[str, Any]
    guides: dict[str, Any]  # layers


class Ready(NamedTuple):
    """A segmentation with what its layer needs, prepared off the window's thread."""

    segmentation: Segmentation
    levels: list[Lazy]  # for the layer to keep, and to be painted on
    fingerprint: str  # of the image, as it was then

    @classmethod
    def of(cls, segmentation: Segmentation, fingerprint: str) -> Ready:
        levels = _levels(segmentation)
        return cls(segmentation, [levels[0].copy(), *levels[1:]], fingerprint)


def _levels(segmentation: Segmentation) -> list[Lazy]:
    """Stored labels are always shown as a pyramid, and napari takes none of one level."""
    first, *coarser = segmentation.levels
    if coarser or segmentation.in_memory:
        return segmentation.levels
    axes = segmentation.image.label_axes
    return [first, first[tuple(slice(None, None, 2 if axis in "YX" else 1) for axis in axes)]]


class Output:
    """It lives as long as its layer, and not only as long as the widget."""

    changed = Signal()

    def __init__(self, ready: Ready, origin: Origin, placement: Placement) -> None:
        self._start(ready, origin, placement)
        self.layer = Labels(
            self._data(ready.levels),
            name=f"{origin.layer.name} {'trial' if origin.crop else 'labels'}",
            opacity=0.5,
            multiscale=not ready.segmentation.in_memory,  # which also turns the brush off
            **placement.options,
        )
        self.layer.epartition_output = self
        self.own_columns: set[str] = set()  # of the layer's features
        self._describe()
        self.layer.events.paint.connect(self._painted)
        self.layer.events.labels_update.connect(self._follow_layer)
        self.layer.events.set_data.connect(self._follow_layer)

    @staticmethod
    def of(layer: Any) -> Output | None:
        return getattr(layer, "epartition_output", None)

    def _start(self, ready: Ready, origin: Origin, placement: Placement) -> None:
        self.origin = origin
        self.placement = placement
        self.fingerprint = ready.fingerprint
        self._history = History(ready.segmentation)
        self._awaits_paint = False  # napari announces some strokes before it has made them
        self._has_foreign_edits = False

    @property
    def segmentation(self) -> Segmentation:
        self._follow_layer()
        return self._history.current

    def as_shown(self) -> Segmentation:
        """Also with what scripts and other plugins have changed, of which napari says nothing."""
        current = self.segmentation
        if current.in_memory and painting.differences(current.labels, self._shown()):
            self._history.amend(painting.with_labels(current, self._shown()))
            self._has_foreign_edits = True
        return self._history.current

    @property
    def transform(self) -> dict[str, Any]:
        """What puts another layer where this one is now."""
        return transform_of(self.layer)

    @property
    def is_edited(self) -> bool:
        """Whether the layer holds anything that a rerun would not bring back."""
        if not self._has_its_shape():
            return True
        self.as_shown()
        return self._has_foreign_edits or bool(set(self.layer.features) - self.own_columns)

    def fits(self, ready: Ready, placement: Placement) -> bool:
        """Whether the layer can show other labels."""
        return (
            self.layer.multiscale != ready.segmentation.in_memory
            and self.layer.ndim == len(placement.options["scale"])
            and np.array_equal(placement.options["shear"], self.placement.options["shear"])
        )

    def show(self, ready: Ready, origin: Origin, placement: Placement) -> None:
        """Replace the labels by others that fit."""
        self._start(ready, origin, placement)
        private.forget_steps(self.layer)
        self.layer.data = self._data(ready.levels)
        move_to(self.layer, placement.options)
        self._describe()

    def correct(self, correction: Correction) -> list[str]:
        """Apply a correction as one step of napari's history. Gives the new warnings."""
        before = self.as_shown()
        after = editing.corrected(before, correction, overrule=True)
        private.add_undo_step(self.layer)
        self._history.push(after)
        self._display(before, [after])
        known = wording.warnings(before)
        return [warning for warning in wording.warnings(after) if warning not in known]

    def _data(self, levels: list[Lazy]) -> Any:
        shown = [self.placement.shown(level) for level in levels]
        return shown[0] if self._history.current.in_memory else shown

    def _has_its_shape(self) -> bool:
        data = self.layer.data[0] if self.layer.multiscale else self.layer.data
        return bool(self.placement.plain(data).shape == self._history.current.image.label_shape)

    def _shown(self) -> Stack:
        """A view of the layer's own array."""
        if not self._has_its_shape():
            raise ValueError(f"The layer '{self.layer.name}' has another shape now: run again")
        image = self._history.current.image
        order = [image.label_axes.index(axis) for axis in image.standard_axes]
        return Stack(self.placement.plain(self.layer.data).transpose(order), image.standard_axes)

    def _painted(self) -> None:
        if self._awaits_paint:
            self._take_paint()
        self._history.push(self._history.current)
        self._take_paint()

    def _take_paint(self) -> None:
        current = self._history.current
        drawings = painting.drawings(current.labels, self._shown())
        self._awaits_paint = not drawings
        if drawings:
            self._history.amend(editing.replayed(current, drawings))
            self._describe()

    def _follow_layer(self) -> None:
        if not private.has_steps(self.layer):  # napari forgets them when a layer is locked
            self._history = History(self._history.current)
        undone = private.undone_steps(self.layer)
        if undone != self._history.undone:
            self._awaits_paint = False
            before = self._history.current
            self._display(before, self._history.go_to(undone))
        elif self._awaits_paint:
            self._take_paint()
            self._awaits_paint = False

    def _display(self, before: Segmentation, steps: Iterable[Segmentation]) -> None:
        """Bring the layer from ``before`` to the present, by what these steps changed."""
        now = self._history.current
        if now.in_memory:
            shown = self._shown()
            for time, box in (place for step in steps for place in step.changed):
                block = now.labels.read(time, box)
                differs = block != before.labels.read(time, box)
                shown.write(time, box, np.where(differs, block, shown.read(time, box)))
            self.layer.refresh()
        else:
            self.layer.data = self._data(_levels(now))
        self._describe()

    def _describe(self) -> None:
        current = self._history.current
        self.layer.metadata.update(
            settings=current.settings,
            history=[iteration._asdict() for iteration in current.reports[0].history],
            corrections=current.corrections,
        )
        self.changed.emit()
