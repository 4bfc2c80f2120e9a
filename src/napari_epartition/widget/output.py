"""A result's Labels layer: kept in step with corrections, painting, undo and redo."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from napari.layers import Labels
from psygnal import Signal

from ..corrections.correction import Correction
from ..pipeline.result import Result
from ..runtime.arrays import Box
from .source import Placement


class Origin(NamedTuple):
    """What a run was started on."""

    layer: Any
    crop: Box | None  # of a trial
    typed: dict[str, Any]
    has_map: bool


class Ready(NamedTuple):
    """A result with what its layer needs, prepared off the window's thread."""

    result: Result
    checksum: int
    fingerprint: str  # of the image, as it was then

    @classmethod
    def of(cls, result: Result, fingerprint: str) -> Ready:
        return cls(result, _checksum(result.labels), fingerprint)


@dataclass(frozen=True)
class _State:
    result: Result  # its labels are the layer's own array, so states take no room
    checksum: int | None  # of the labels in this state; None if they hold painting
    entry: object = None  # in napari's undo history


def _checksum(labels: Any) -> int:
    return zlib.crc32(np.ascontiguousarray(labels).data) if isinstance(labels, np.ndarray) else 0


class Output:
    """napari has no public view of a layer's history, so all use of its private one is here."""

    changed = Signal()

    def __init__(self, ready: Ready, origin: Origin, placement: Placement) -> None:
        self.origin, self.placement, self.fingerprint = origin, placement, ready.fingerprint
        self._done, self._undone = [_State(ready.result, ready.checksum)], list[_State]()
        name = f"{origin.layer.name} {'trial' if origin.crop else 'labels'}"
        self.layer = Labels(
            self._data(ready.result),
            name=name,
            opacity=0.5,
            multiscale=len(ready.result.levels) > 1,
            **placement.options,
        )
        self.layer._epartition_output = (
            self  # so that it lives as long as the layer, not the widget
        )
        self.own_columns: set[str] = set()
        self._history = self._history_marks()
        self._describe()
        self.layer.events.paint.connect(self._follow_history)
        self.layer.events.set_data.connect(self._follow_history)

    @staticmethod
    def of(layer: Any) -> Output | None:
        return getattr(layer, "_epartition_output", None)

    @property
    def transform(self) -> dict[str, Any]:
        """What puts another layer where this one is now."""
        return Placement.of(self.layer, "?" * self.layer.ndim, None).options

    @property
    def result(self) -> Result:
        """With the labels as they are in the layer now."""
        result = self._done[-1].result
        return (
            result
            if self.layer.multiscale
            else result.painted(self.placement.plain(self.layer.data))
        )

    @property
    def is_edited(self) -> bool:
        """Whether the layer holds anything that a rerun with its corrections would not
        bring back.
        """
        added = set(self.layer.features) - self.own_columns
        return bool(added) or self._done[-1].checksum != _checksum(self.result.labels)

    def show(self, ready: Ready, origin: Origin, placement: Placement) -> None:
        """Replace the labels. They must have as many axes and levels as before."""
        self.origin, self.placement, self.fingerprint = origin, placement, ready.fingerprint
        self._done, self._undone = [_State(ready.result, ready.checksum)], []
        self.layer._reset_history()
        self._history = self._history_marks()
        self.layer.data = self._data(ready.result)
        for name, value in placement.options.items():
            current = getattr(self.layer, name)
            if name != "shear" and not np.array_equal(
                getattr(current, "affine_matrix", current), value
            ):
                setattr(self.layer, name, value)
        self._describe()

    def fits(self, result: Result, placement: Placement) -> bool:
        same_levels = len(result.levels) == 1 and not self.layer.multiscale
        same_shear = np.array_equal(placement.options["shear"], self.placement.options["shear"])
        return same_levels and same_shear and len(placement.options["scale"]) == self.layer.ndim

    def correct(self, correction: Correction) -> list[str]:
        """Apply a correction as one step of napari's history. Returns the new warnings."""
        before = self.result
        painted = self._done[-1].checksum != _checksum(before.labels)
        after = before.corrected(before.overruling(correction))
        where = np.unravel_index(np.flatnonzero(after.labels != before.labels), after.labels.shape)
        index = tuple(self.placement.coordinates(np.stack(where, 1)).T)
        # A decision that changes no pixel is still a step that can be undone.
        with self.layer.events.paint.blocker(self._follow_history):
            self.layer._save_history((index, before.labels[where], after.labels[where]))
        self.layer.data[index] = after.labels[where]
        checksum = None if painted else _checksum(after.labels)
        self._done.append(
            _State(replace(after, levels=before.levels), checksum, self.layer._undo_history[-1][0])
        )
        self._undone.clear()
        self.layer.refresh()
        self._follow_history()
        return [warning for warning in after.warnings if warning not in before.warnings]

    def _data(self, result: Result) -> Any:
        levels = [self.placement.shown(level) for level in result.levels]
        return levels if len(levels) > 1 else levels[0]

    def _history_marks(self) -> list[list[object]]:
        return [
            [item[0] for item in items]
            for items in (self.layer._undo_history, self.layer._redo_history)
        ]

    def _follow_history(self) -> None:
        before, self._history = self._history, self._history_marks()
        undoable, redoable = ([id(entry) for entry in entries] for entries in self._history)
        if [undoable, redoable] == [[id(entry) for entry in entries] for entries in before]:
            return
        while id(self._done[-1].entry) in redoable:
            self._undone.append(self._done.pop())
        while self._undone and id(self._undone[-1].entry) in undoable:
            self._done.append(self._undone.pop())
        self._describe()

    def _describe(self) -> None:
        result = self._done[-1].result
        self.layer.metadata.update(
            settings=result.settings,
            history=[iteration._asdict() for iteration in result.history],
            corrections=result.corrections,
        )
        self.changed.emit()
