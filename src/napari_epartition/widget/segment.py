"""The "Segment" widget: it turns the form into a run, and places the result."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import napari
import pandas as pd
from magicgui import widgets
from qtpy.QtWidgets import QScrollArea, QTabWidget

from ..corrections.correction import Correction
from ..planning.limits import is_large
from ..results import wording
from ..results.making import solved_again
from ..results.segmentation import Segmentation
from ..runtime.monitor import Progress
from .controls import Fold, Watcher, ask_to_save, group, holder, note, row, scrolled, stop_listening
from .correcting import CorrectPanel
from .files import SettingsPanel
from .form import Form
from .guides import OTHER_LABELS
from .learning import LearnPanel
from .live_table import Features, LiveTable
from .open_command import open_images
from .opening import Opened, add_guides, add_images, show_alone
from .output import Origin, Output, Ready
from .placement import Placement
from .plots import EnergyPlot, WeightPlot
from .private import plain_viewer
from .reader import FILE
from .runner import Runner
from .shell import Shell
from .source import channel_layers
from .warm_up import warm_up
from .work import WorkPanel

WARNINGS_SHOWN = 6


class Segment(widgets.Container):  # type: ignore[type-arg]
    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(labels=False)
        self.viewer = plain_viewer(napari_viewer)
        self.output: Output | None = None  # the result that the tabs show
        self._pending: Sequence[Correction] | None = None  # that a solve in progress will apply
        self.shell = Shell(self.viewer)
        self.runner = self.shell.runner
        self.warmer = Runner(self.native)
        self.form = Form(self.viewer)
        self.correcting = CorrectPanel(self.shell, self._solve_again, self._wanted)
        self.work = WorkPanel(self.shell, lambda: self.output, self.show_work, self._recover)
        self.tables = LiveTable(self.shell)
        self.features = Features(self.viewer)
        self.files = SettingsPanel(self.shell, self.form, lambda: self.output)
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
        self.open_button = button(
            "Open an image",
            "Open a file with its axes, pixel size and levels.",
            partial(open_images, self.viewer),
        )
        self.summary = note()
        self.only_nuclei = button(
            "Only nuclei", "Segment the nuclei alone, without their cells.", self._segment_nuclei
        )
        self._next_steps = row(
            button("Measure", "Open the table, plots and exports.", self.open_measure),
            button("Folder", "Run these settings on many images.", partial(self._open, "Folder")),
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
        files = Fold("Settings file", "Save the settings, or load some.")
        files.add(self.files.widget)
        self._folds = (self.form.options, self.form.layers, files, self.form.advanced)
        self._body = group(
            self.open_button,
            self.form.first,
            row(self.run_button, self.shell.cancel_button),
            self.shell.progress,
            self.summary,
            self._next_steps,
            self.stale,
            self.work.recovery,
            self.shell.message,
            group(self.form.boxes["granularity"]),
            holder(self.tabs),
            self.work.buttons,
            *(fold.widget for fold in self._folds),
            labels=False,
        )
        self._body.native.layout().addStretch()
        self._scrolled = scrolled(self._body.native)
        self.append(self._scrolled)
        self.margins = (0, 0, 4, 0)

    def show_tools(self) -> None:
        self._scrolled.native.findChild(QScrollArea).ensureWidgetVisible(self.tabs, 0, 0)

    def _latest(self, layer: Any, *, trial: bool) -> Output | None:
        """Of an image's results or trials: the one that is shown, or else the top one."""
        present = list(self.viewer.layers)
        for output in filter(None, (self.output, *map(Output.of, reversed(present)))):
            is_of_layer = output.origin.layer is layer and bool(output.origin.crop) == trial
            if is_of_layer and output.layer in present:
                return output
        return None

    def run(self, *, starts_afresh: bool = False, recovered: Sequence[Correction] = ()) -> None:
        """With ``starts_afresh``, the corrections of the result before do not apply.

        ``recovered`` ones take their place.
        """
        order = self.form.order()
        layer = order.origin.layer
        out = None
        if is_large(order.pixels):
            title = "This image is large: choose where its labels are stored"
            out = ask_to_save(self.native, title, f"{layer.name}_labels.ome.zarr")
            if out is None:
                return
        earlier = self._latest(layer, trial=bool(order.origin.crop))
        if earlier and earlier.origin.guides.get(OTHER_LABELS) is not order.origin.guides.get(
            OTHER_LABELS
        ):
            earlier.hide()
            earlier = None
        corrections = earlier.segmentation.corrections if earlier else ()
        if earlier and corrections and starts_afresh:
            earlier.hide()
            earlier = None
            corrections = ()
        made_on = earlier.fingerprint if earlier else ""
        work = partial(order.carry_out, tuple(recovered or corrections), made_on, out)
        self.shell.start(
            work, partial(self._place, earlier, corrections, order.origin, order.placement), layer
        )
        if self.tabs.currentWidget() is not self.energy:
            self._tab_before_run = self.tabs.currentIndex()
            self.tabs.setCurrentWidget(self.energy)

    def _recover(self, corrections: Sequence[Correction], typed: dict[str, Any]) -> None:
        """What had been typed comes back too, where nothing else has been since."""
        for name, value in self.form.state.unset_among(typed).items():
            self.form.set_quietly(name, value)
        self.form.refresh()
        if self.output and self._differs_from(self.output.origin):
            self.run(recovered=corrections)
        else:
            self._solve_again(corrections)

    def _slid(self) -> None:
        if self.output:
            self.shell.attempt(partial(self._solve_again, self._wanted()))

    def _wanted(self) -> Sequence[Correction]:
        if self._pending is not None and self.runner.busy:
            return self._pending
        return self.output.segmentation.corrections if self.output else ()

    def _solve_again(self, corrections: Sequence[Correction]) -> None:
        if output := self.output:
            granularity = self.form.state.value("granularity")
            earlier = replace(output.segmentation, settings=output.settings)
            work = partial(_ready, earlier, granularity, corrections, output.fingerprint)
            placement = replace(output.placement, options=output.transform)
            place = partial(self._place, output, earlier.corrections, output.origin, placement)
            self.shell.start(work, place, output.origin.layer, replaceable=True)
            self._pending = corrections

    def show_work(self, opened: Opened, spare: Output | None = None) -> Output:
        """The layers of ``spare``, which was opened before, are used again if nothing is lost."""
        self.runner.cancel()
        present = list(self.viewer.layers)
        layers = channel_layers(spare.origin.layer, present) if spare else []
        is_needed = spare and (
            spare.layer not in present
            or spare.is_edited
            or any(layer in self.form.state.teaching.checked for layer in layers)
        )
        images = list(opened.layers) or add_images(
            self.viewer, opened.images, [] if is_needed else layers
        )
        layer = images[0]
        if spare and images is not layers:
            spare = None
        self.form.forget(images)
        self.form.choose(layer)
        labelled = opened.ready.segmentation
        self.form.show_opened(labelled.settings, labelled.measured, keeps_model=bool(layers))
        placement = self.form.order(whole=True).placement
        for role, guide in add_guides(self.viewer, opened, placement.options).items():
            self.form.guides[role].value = guide
        origin = self.form.order(whole=True).origin
        if spare and spare.fits(opened.ready, placement):
            spare.show(opened.ready, origin, placement)
            output = spare
        else:
            output = Output(opened.ready, origin, placement)
        output.rename(layer.name if len(images) == 1 else opened.name)
        self._present(output)
        show_alone(self.viewer, [*images, output.layer, output.nuclei.layer])
        self.viewer.layers.selection.active = output.layer
        return output

    def _place(
        self,
        output: Output | None,
        started_with: Sequence[Correction],
        origin: Origin,
        placement: Placement,
        ready: Ready,
    ) -> None:
        """``started_with`` are the corrections that the output had when the work began."""
        self._pending = None
        if output and output.layer not in list(self.viewer.layers):
            output = None
        if output and output.fingerprint == ready.fingerprint:
            corrections = output.segmentation.corrections
            if corrections != started_with:  # the user has painted or undone meanwhile
                made = ready.segmentation
                work = partial(
                    _ready, made, made.settings.granularity, corrections, ready.fingerprint
                )
                place = partial(self._place, output, corrections, origin, placement)
                self.shell.start(work, place, origin.layer)
                return
        reason = output and _reason_to_keep(output, origin, placement, ready)
        if source := origin.guides.get(OTHER_LABELS):
            source.visible = False  # the copy lies over it
        if output and not reason:
            output.show(ready, origin, placement)
            self._present(output)
            return
        self._present(Output(ready, origin, placement))
        if output:
            output.hide()
            self.shell.say(f"This is a new layer. '{output.layer.name}' is kept: {reason}.")

    def _present(self, output: Output) -> None:
        if output.layer not in list(self.viewer.layers):
            chosen = self.form.image.value
            self.viewer.add_layer(output.layer)
            self.form.choose(chosen)
        nuclei = output.nuclei.layer
        if nuclei and nuclei.visible and nuclei not in list(self.viewer.layers):
            self.viewer.add_layer(nuclei)
            self.viewer.layers.selection.active = output.layer
        if self.form.image.value is output.origin.layer:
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
        self.work.refresh()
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
        measure = self._open("Measure")
        if self.output:
            self.viewer.layers.selection.active = self.output.layer
            measure.labels_box.value = self.output.layer

    def _open(self, name: str) -> Any:
        dock, widget = self.viewer.window.add_plugin_dock_widget(
            "napari-epartition", name, tabify=True
        )
        dock.show()
        dock.raise_()
        return widget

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
            self.run(starts_afresh=True)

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
        was_opened = layer.source.path or layer.source.sample or FILE in layer.metadata
        if was_opened and layer in self.form.image.choices and not self.runner.busy:
            is_another_channel = layer in channel_layers(self.form.image.value, self.viewer.layers)
            if not is_another_channel:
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
        stop_listening(self, self.viewer)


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
