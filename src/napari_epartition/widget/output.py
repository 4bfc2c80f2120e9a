"""A result's Labels layer: kept in step with corrections, painting, undo and redo."""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from napari.layers import Labels
from psygnal import Signal

from ..corrections.correction import Correction
from ..corrections.differences import differences, drawings
from ..results import editing, tables, wording
from ..results.segmentation import Segmentation
from ..runtime.arrays import Box, Lazy
from ..settings.gate import Gate
from ..settings.options import Settings
from ..store.stack import Stack
from . import private
from .nucleus_layer import NucleusLayer, layer_data, view_of
from .placement import Placement, move_to, transform_of
from .source import channel_layers
from .state import recovery
from .state.form import SHOWN
from .state.history import History
from .state.measuring import KEYS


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
    is_saved: bool = False

    @classmethod
    def of(cls, segmentation: Segmentation, fingerprint: str) -> Ready:
        first, *coarser = segmentation.levels
        _ = segmentation.nucleus_levels  # they are kept
        return cls(segmentation, [first.copy(), *coarser], fingerprint)


class _TableCache:
    """Two widgets may want the same table at once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._labels: object = None
        self._table = pd.DataFrame()

    def of(self, labelled: Segmentation, positive: str | None) -> pd.DataFrame:
        with self._lock:
            if labelled.labels is not self._labels:
                self._table = tables.regions(
                    replace(labelled, settings=replace(labelled.settings, positive=None))
                )
                self._labels = labelled.labels
            table = self._table.copy(deep=False)
        has_its_column = positive and Gate.parse(positive).column in table  # it may be in old units
        return tables.with_positives(table, positive if has_its_column else None)


class Output:
    """It lives as long as its layer, and not only as long as the widget."""

    changed = Signal()
    gated = Signal()

    def __init__(self, ready: Ready, origin: Origin, placement: Placement) -> None:
        self.unsaved = recovery.Unsaved("", False)
        self.left_behind: list[Correction] = []  # never saved before napari closed
        self._saved: tuple[Correction, ...] = ()
        self._start(ready, origin, placement)
        self.layer = Labels(
            self._data(ready.levels),
            name=f"{origin.layer.name} {'trial' if origin.crop else 'labels'}",
            opacity=0.5,
            multiscale=not ready.segmentation.in_memory,  # which also turns the brush off
            **placement.options,
        )
        self.layer.epartition_output = self
        self.nuclei = NucleusLayer(f"{origin.layer.name} nuclei")
        self.nuclei.show(ready.segmentation, placement)
        self.own_columns: set[str] = set()  # of the layer's features
        self._added = pd.DataFrame()
        self._describe()
        self.layer.events.paint.connect(self._painted)
        self.layer.events.labels_update.connect(self._follow_layer)
        self.layer.events.set_data.connect(self._follow_layer)

    @staticmethod
    def of(layer: Any) -> Output | None:
        return getattr(layer, "epartition_output", None)

    def _start(self, ready: Ready, origin: Origin, placement: Placement) -> None:
        unsaved = recovery.Unsaved(ready.fingerprint, ready.segmentation.is_imported)
        is_other_image = unsaved != self.unsaved
        self.unsaved = unsaved
        self.origin = origin
        self.placement = placement
        self._history = History(ready.segmentation)
        self._awaits_paint = False  # napari announces some strokes before it has made them
        self._has_foreign_edits = False
        self.positive = ready.segmentation.settings.positive
        self._table = _TableCache()
        if is_other_image:
            self._saved = ready.segmentation.corrections if ready.is_saved else ()
            self.left_behind = [] if origin.crop else unsaved.corrections()

    @property
    def fingerprint(self) -> str:
        return self.unsaved.fingerprint

    @property
    def segmentation(self) -> Segmentation:
        self._follow_layer()
        return self._history.current

    def as_shown(self) -> Segmentation:
        """Also with what scripts and other plugins have changed, of which napari says nothing."""
        current = self.segmentation
        if current.in_memory and differences(current.labels, self._shown()):
            self._history.amend(editing.with_labels(current, self._shown()))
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
        self.nuclei.show(ready.segmentation, placement)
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

    def hide(self) -> None:
        for layer in filter(None, (self.layer, self.nuclei.layer)):
            layer.visible = False

    def rename(self, name: str) -> None:
        self.layer.name = f"{name} labels"
        if self.nuclei.layer:
            self.nuclei.layer.name = f"{name} nuclei"

    def note_saved(self, corrections: tuple[Correction, ...]) -> None:
        self._saved = corrections
        self._keep_unsaved()

    def discard_left_behind(self) -> None:
        self.left_behind = []
        self._keep_unsaved()

    def _keep_unsaved(self) -> None:
        if self.origin.crop:
            return
        own = self._history.current.corrections
        self.left_behind = [one for one in self.left_behind if one not in own]
        is_all_saved = own == self._saved and not self.left_behind
        typed = {name: value for name, value in self.origin.keywords.items() if name in SHOWN}
        typed["granularity"] = self.settings.granularity
        if self.settings.channel is not None:  # as of a channel layer that was picked alone
            typed.setdefault("channel", self.settings.channel)
        about = recovery.About(name=self.origin.layer.name, typed=typed)
        with suppress(OSError):  # without a writable home, there is still Save work
            if self.left_behind:  # they must still come back with their own settings
                about = self.unsaved.about()
            self.unsaved.keep(() if is_all_saved else (*self.left_behind, *own), about)

    def set_positive(self, rule: str | None) -> None:
        self.positive = rule
        self.layer.metadata["settings"] = self.settings
        self.gated.emit()

    @property
    def settings(self) -> Settings:
        return replace(self._history.current.settings, positive=self.positive)

    def measuring(self) -> Callable[[], pd.DataFrame]:
        """The work that gives the table of the labels as they are now."""
        return partial(self._table.of, self.as_shown(), self.positive)

    def is_among_images(self, image_layer: Any, layers: Any) -> bool:
        """Whether that is the image, or one of the channels, that these labels were made on."""
        return any(image_layer is one for one in channel_layers(self.origin.layer, layers))

    def added_columns(self, own: set[str]) -> pd.DataFrame:
        """What users and other plugins have put in the layer's features, for every frame."""
        features = self.layer.features
        added = [name for name in features if name not in own | self.own_columns]
        if added and set(KEYS) <= set(features):
            rows = pd.concat([features[[*KEYS, *added]], self._added])
            self._added = rows.drop_duplicates(KEYS)
        return self._added

    def _data(self, levels: list[Lazy]) -> Any:
        return layer_data(levels, self._history.current, self.placement)

    def _has_its_shape(self) -> bool:
        data = self.layer.data[0] if self.layer.multiscale else self.layer.data
        return bool(self.placement.plain(data).shape == self._history.current.image.label_shape)

    def _shown(self) -> Stack:
        """A view of the layer's own array."""
        if not self._has_its_shape():
            raise ValueError(f"The layer '{self.layer.name}' has another shape now: run again")
        return view_of(self.layer, self._history.current, self.placement)

    def _painted(self) -> None:
        if self._awaits_paint:
            self._take_paint()
        self._history.push(self._history.current)
        self._take_paint()

    def _take_paint(self) -> None:
        current = self._history.current
        strokes = drawings(current.labels, self._shown())
        self._awaits_paint = not strokes
        if strokes:
            self._history.amend(editing.replayed(current, strokes))
            painted = self._history.current
            self.nuclei.update(painted, self.placement, painted.changed)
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
        changed = [place for step in steps for place in step.changed]
        self.nuclei.update(now, self.placement, changed)
        if now.in_memory:
            shown = self._shown()
            for time, box in changed:
                block = now.labels.read(time, box)
                differs = block != before.labels.read(time, box)
                shown.write(time, box, np.where(differs, block, shown.read(time, box)))
            self.layer.refresh()
        else:
            self.layer.data = self._data(now.levels)
        self._describe()

    def _describe(self) -> None:
        current = self._history.current
        self.layer.metadata.update(
            settings=self.settings,
            history=[iteration._asdict() for iteration in current.reports[0].history],
            corrections=current.corrections,
        )
        self._keep_unsaved()
        self.changed.emit()
