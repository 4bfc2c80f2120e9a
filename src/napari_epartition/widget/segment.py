"""The "Segment" widget: it turns the form into a run, and places the result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import napari
import pandas as pd
from magicgui import widgets
from qtpy.QtWidgets import QTabWidget

from ..corrections.correction import Correction
from ..planning.limits import is_large
from ..results import wording
from ..results.making import solved_again
from ..results.segmentation import Segmentation
from ..runtime.monitor import Progress
from .controls import Fold, Watcher, ask_to_save, group, holder, note, row, scrolled
from .correcting import CorrectPanel
from .folder import FolderPanel
from .form import Form
from .learning import LearnPanel
from .live_table import Features, LiveTable
from .output import Origin, Output, Ready
from .placement import Placement
from .plots import EnergyPlot, WeightPlot
from .private import plain_viewer
from .runner import Runner
from .shell import Shell
from .warm_up import warm_up

WARNINGS_SHOWN = 6


class Segment(widgets.Container):  # type: ignore[type-arg]
    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(labels=False)
        self.viewer = plain_viewer(napari_viewer)
        self.output: Output | None = None  # the result that the tabs show
        self.shell = Shell(self.viewer)
        self.runner = self.shell.runner
        self.warmer = Runner(self.native)
        self.form = Form(self.viewer)
        self.correcting = CorrectPanel(self.shell, self._solve_again)
        self.tables = LiveTable(self.shell)
        self.features = Features(self.viewer)
        self.folder = FolderPanel(self.shell, self.form, lambda: self.output)
        self.learning = LearnPanel(self.shell, self.form, lambda: self.output, self.run)
        self.energy = EnergyPlot()
        self.weights = WeightPlot()
        self._lay_out()
        self._connect()
        self._themed()
        self._image_chosen()
        self._selected()
        self.warmer.start(warm_up, lambda _: None)

    def _connect(self) -> None:
        self.runner.progressed.connect(self._progressed)
        self.runner.busy_changed.connect(self._busy_changed)
        self.form.boxes["granularity"].changed.connect(self._slid)
        self.form.image.changed.connect(self._image_chosen)
        self.form.changed.connect(self._compare)
        self.tables.measured.connect(self._measured)
        self.form.changed.connect(self.learning.refresh)
        self.form.boxes["positive"].native.editingFinished.connect(self._rule_typed)
        layers = self.viewer.layers
        layers.selection.events.active.connect(self._selected)
        layers.events.inserted.connect(self._inserted)
        layers.events.removed.connect(self._layers_changed)
        layers.events.renamed.connect(self._layers_changed)
        self.viewer.events.theme.connect(self._themed)
        self._watcher = Watcher(self.native, self._closed)

    def _lay_out(self) -> None:
        button = self.shell.button
        self.run_button = button(
            "Run", "Find the cells or nuclei, and add them as a Labels layer.", self.run
        )
        self.summary = note()
        self.only_nuclei = button(
            "Only nuclei", "Segment the nuclei alone, without their cells.", self._segment_nuclei
        )
        self._next_steps = row(
            button("Measure", "Open the table, plots and exports.", self.open_measure),
            self.only_nuclei,
        )
        self.stale = note()
        self.stale.value = "The settings differ from those of this result: press Run."
        self.tabs = QTabWidget()
        self.tabs.addTab(self.correcting.widget.native, "Correct")
        self.tabs.addTab(self.learning.widget.native, "Learn")
        self.tabs.addTab(self.energy, "Energy")
        self.tabs.addTab(self.weights, "Borders")
        self.tabs.setFixedHeight(260)
        self._tab_before_run: int | None = None  # the energy is shown while a run works
        self.form.options.add(
            button(
                "Scale the layers",
                "Give the pixel size to the image's layer and to those on it, for napari and "
                "other plugins.",
                self.form.scale_layers,
            )
        )
        self._extras = row(
            button(
                "Add boundary map",
                "Add the border strengths that the result was made from.",
                partial(self._add, "boundary"),
            ),
            button(
                "Add superpixels",
                "Add the small pieces that were joined into regions.",
                partial(self._add, "superpixels"),
            ),
        )
        self.form.layers.add(self._extras)
        files = Fold("Settings and folders", "Save the settings, or run them on many files.")
        files.add(self.folder.widget)
        self._folds = (self.form.options, self.form.layers, files, self.form.advanced)
        self._body = group(
            self.form.first,
            row(self.run_button, self.shell.cancel_button),
            self.shell.progress,
            self.summary,
            self._next_steps,
            self.stale,
            self.shell.message,
            group(self.form.boxes["granularity"]),
            holder(self.tabs),
            *(fold.widget for fold in self._folds),
            labels=False,
        )
        self._body.native.layout().addStretch()
        self.append(scrolled(self._body.native))
        self.margins = (0, 0, 4, 0)

    def _latest(self, layer: Any, *, trial: bool) -> Output | None:
        """Of an image's results or trials: the one that is shown, or else the top one."""
        present = list(self.viewer.layers)
        for output in filter(None, (self.output, *map(Output.of, reversed(present)))):
            is_of_layer = output.origin.layer is layer and bool(output.origin.crop) == trial
            if is_of_layer and output.layer in present:
                return output
        return None

    def run(self) -> None:
        order = self.form.order()
        layer = order.origin.layer
        out = None
        if is_large(order.pixels):
            title = "This image is large: choose where its labels are stored"
            out = ask_to_save(self.native, title, f"{layer.name}_labels.ome.zarr")
            if out is None:
                return
        earlier = self._latest(layer, trial=bool(order.origin.crop))
        corrections = earlier.segmentation.corrections if earlier else ()
        work = partial(order.carry_out, corrections, earlier.fingerprint if earlier else "", out)
        self.shell.start(work, partial(self._place, earlier, order.origin, order.placement), layer)
        if self.tabs.currentWidget() is not self.energy:
            self._tab_before_run = self.tabs.currentIndex()
            self.tabs.setCurrentWidget(self.energy)

    def _slid(self) -> None:
        if self.output:
            self.shell.attempt(partial(self._solve_again, self.output.segmentation.corrections))

    def _solve_again(self, corrections: Sequence[Correction]) -> None:
        if output := self.output:
            granularity = self.form.state.value("granularity")
            earlier = replace(output.segmentation, settings=output.settings)
            work = partial(_ready, earlier, granularity, corrections, output.fingerprint)
            placement = replace(output.placement, options=output.transform)
            place = partial(self._place, output, output.origin, placement)
            self.shell.start(work, place, output.origin.layer, replaceable=True)

    def _place(
        self, output: Output | None, origin: Origin, placement: Placement, ready: Ready
    ) -> None:
        if output and output.layer not in list(self.viewer.layers):
            output = None
        reason = output and _reason_to_keep(output, origin, placement, ready)
        if output and not reason:
            output.show(ready, origin, placement)
        else:
            if output:
                for layer in filter(None, (output.layer, output.nuclei.layer)):
                    layer.visible = False
                self.shell.say(f"This is a new layer. '{output.layer.name}' is kept: {reason}.")
            output = Output(ready, origin, placement)
            chosen = self.form.image.value
            self.viewer.add_layer(output.layer)
            self.form.choose(chosen)
        nuclei = output.nuclei.layer
        if nuclei and nuclei.visible and nuclei not in list(self.viewer.layers):
            self.viewer.add_layer(nuclei)
            self.viewer.layers.selection.active = output.layer
        if self.form.image.value is origin.layer:
            self._show(output)

    def _show(self, output: Output | None) -> None:
        if self.output:
            self.output.changed.disconnect(self._edited)
            self.output.gated.disconnect(self._gated)
        if output and output is not self.output:
            self.form.set_quietly("granularity", output.settings.granularity)
            if output.positive:
                self.form.set_quietly("positive", output.positive)
        self.output = output
        self.correcting.follow(output)
        self._extras.enabled = bool(output)
        self.correcting.widget.enabled = self._next_steps.visible = bool(output)
        self.only_nuclei.visible = bool(output and output.segmentation.plan.nuclei)
        self.form.boxes["granularity"].enabled = not (output and output.segmentation.is_imported)
        if output:
            output.changed.connect(self._edited)
            output.gated.connect(self._gated)
            first_report = output.segmentation.reports[0]
            self.energy.show_history(first_report.history)
            self.weights.show_weights(first_report)
        self._edited()
        self._compare()

    def _edited(self) -> None:
        self.features.show(None, pd.DataFrame())
        self.tables.follow(self.output.measuring if self.output else None)
        self.learning.refresh()
        self._summarise(None)

    def _measured(self, table: pd.DataFrame) -> None:
        self.features.show(self.output, table)
        self._summarise(len(table))

    def _gated(self) -> None:
        self.form.set_quietly("positive", self.output.positive if self.output else None)
        self._edited()

    def _rule_typed(self) -> None:
        if output := self.output:
            self.shell.attempt(
                lambda: output.set_positive(self.form.state.keywords().get("positive"))
            )

    def open_measure(self) -> None:
        if self.output:
            self.viewer.layers.selection.active = self.output.layer
        dock, _ = self.viewer.window.add_plugin_dock_widget(
            "napari-epartition", "Measure", tabify=True
        )
        dock.show()
        dock.raise_()

    def _segment_nuclei(self) -> None:
        if self.output and (nuclei := self.output.segmentation.plan.nuclei):
            entries = {
                "content": "objects",
                "channel": nuclei.channels,
                "size": None,
                "nuclei": None,
            }
            for name, value in entries.items():
                self.form.set_quietly(name, value)
            self.run()

    def _summarise(self, count: int | None) -> None:
        self.summary.visible = self.output is not None
        if self.output:
            labelled = self.output.segmentation
            lines = [wording.summary(labelled, count), *wording.warnings(labelled)[:WARNINGS_SHOWN]]
            if len(labelled.reports) > 1:
                lines.append("Ids restart in each frame, and are not tracks.")
            self.summary.value = "\n".join(lines)

    def _compare(self) -> None:
        self.stale.visible = bool(self.output and self._differs_from(self.output.origin))

    def _differs_from(self, origin: Origin) -> bool:
        try:
            keywords = self.form.state.keywords()
        except ValueError:  # half typed
            return True
        at_once = {"granularity": None, "positive": None}  # these act without a run
        has_other_keywords = keywords | at_once != origin.keywords | at_once
        return has_other_keywords or self.form.state.guides != origin.guides

    def _add(self, what: str) -> None:
        if output := self.output:
            add = self.viewer.add_image if what == "boundary" else self.viewer.add_labels
            data = output.placement.shown(getattr(output.segmentation, what).copy())
            add(data, name=f"{output.origin.layer.name} {what}", **output.transform)

    def _progressed(self, event: Progress) -> None:
        if event.history:
            self.energy.show_history(event.history)

    def _busy_changed(self, busy: bool) -> None:
        if not busy and self._tab_before_run is not None:
            self.tabs.setCurrentIndex(self._tab_before_run)
            self._tab_before_run = None

    def _image_chosen(self) -> None:
        layer = self.form.image.value
        self._show(self._latest(layer, trial=False) or self._latest(layer, trial=True))

    def _selected(self) -> None:
        """The tabs follow the selected layer, if it is one of ours."""
        output = Output.of(self.viewer.layers.selection.active)
        if output and output is not self.output:
            if output.origin.layer in self.form.image.choices:
                self.form.choose(output.origin.layer)
            self._show(output)

    def _inserted(self, event: Any) -> None:
        """An image that has just been opened is the one that the user wants next."""
        self._layers_changed()
        layer = event.value
        was_opened = layer in self.form.image.choices and (layer.source.path or layer.source.sample)
        if was_opened and layer.source != self.form.image.value.source and not self.runner.busy:
            self.form.choose(layer)

    def _layers_changed(self) -> None:
        present = list(self.viewer.layers)
        self.shell.cancel_unless_among(present)
        self.form.refresh()
        self.learning.refresh()
        if self.output and self.output.layer not in present:
            self._image_chosen()

    def _themed(self) -> None:
        for plot in (self.energy, self.weights):
            plot.set_theme(self.viewer.theme)

    def _closed(self) -> None:
        self._show(None)
        for worker in (self.runner, self.warmer, self.tables):
            worker.close()
        self.viewer.layers.events.disconnect(self)
        self.viewer.layers.selection.events.disconnect(self)
        self.viewer.events.theme.disconnect(self)


def _ready(
    earlier: Segmentation, granularity: float, corrections: Sequence[Correction], fingerprint: str
) -> Ready:
    return Ready.of(solved_again(earlier, granularity, corrections), fingerprint)


def _reason_to_keep(output: Output, origin: Origin, placement: Placement, ready: Ready) -> str:
    """Why a layer must not show the new labels in place of its own; empty if it may."""
    if output.segmentation.corrections and output.fingerprint != ready.fingerprint:
        return "its corrections were made on other pixels"
    if any(output.layer is guide for guide in origin.guides.values()):
        return "this run was guided by it"
    if output.is_edited:
        return "it was changed in ways that a run cannot repeat"
    return "" if output.fits(ready, placement) else "it has other axes or levels"
