"""The "Segment" widget: it turns the form into a run, shows progress, and places the result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import napari
from magicgui import widgets
from qtpy.QtCore import QEvent, QObject
from qtpy.QtWidgets import QProgressBar, QTabWidget

from ..corrections.correction import Correction
from ..pipeline import limits
from ..pipeline.result import Result
from ..runtime.monitor import Progress
from .controls import ask_to_save, folded, group, holder, note, row, scrolled
from .correcting import CorrectPanel
from .desk import Desk
from .folder import FolderPanel
from .form import Form
from .output import Origin, Output, Ready
from .plots import EnergyPlot, WeightPlot
from .runner import Runner
from .source import Placement
from .tables import TablePanel
from .warm_up import warm_up


class _Watcher(QObject):
    """Calls back when a widget is closed, or taken out of its dock."""

    def __init__(self, widget: Any, gone: Callable[[], None]) -> None:
        super().__init__(widget)
        self._gone = gone
        widget.installEventFilter(self)

    def eventFilter(self, widget: Any, event: Any) -> bool:
        orphaned = event.type() == QEvent.Type.ParentChange and widget.parent() is None
        if orphaned or event.type() in (QEvent.Type.Close, QEvent.Type.DeferredDelete):
            self._gone()
        return False


class Segment(widgets.Container):  # type: ignore[type-arg]
    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(labels=False)
        self.viewer = viewer = getattr(napari_viewer, "__wrapped__", napari_viewer)
        self.output: Output | None = None  # the result that the tabs show
        self.desk, self.form, self.warmer = Desk(viewer), Form(viewer), Runner(self.native)
        self.runner = self.desk.runner
        self.correcting = CorrectPanel(self.desk, self._solve_again)
        self.tables = TablePanel(self.desk, self._summarise)
        self.folder = FolderPanel(self.desk, self.form, lambda: self.output)
        self.energy, self.weights = EnergyPlot(), WeightPlot()
        self._lay_out()

        self.runner.progressed.connect(self._progressed)
        self.runner.busy_changed.connect(self._busy_changed)
        self.form.boxes["granularity"].changed.connect(self._slid)
        self.form.image.changed.connect(self._image_changed)
        for box in self.form.boxes.values():
            box.changed.connect(self._compare)
        viewer.layers.selection.events.active.connect(self._selected)
        viewer.layers.events.inserted.connect(self._inserted)
        viewer.layers.events.removed.connect(self._layers_changed)
        viewer.layers.events.renamed.connect(self._layers_changed)
        viewer.events.theme.connect(self._themed)
        self._watcher = _Watcher(self.native, self._closed)
        self._themed()
        self._image_changed()
        self._selected()
        self.warmer.start(warm_up, lambda _: None)

    def _lay_out(self) -> None:
        desk = self.desk
        self.run_button = desk.button(
            "Run", "Find the cells or nuclei, and add them as a Labels layer.", self.run
        )
        self.cancel_button = desk.button(
            "Cancel", "Stop the work. Nothing is changed.", self.runner.cancel
        )
        self.bar, self.summary, self.stale = QProgressBar(), note(), note()
        self.stale.value = "The settings differ from those of this result: press Run."
        scale = desk.button(
            "Scale the layers",
            "Give the pixel size to the image's layer and to those on it, for napari and "
            "other plugins.",
            self.form.scale_layers,
        )
        self.tabs = QTabWidget()
        panels = {
            "Energy": self.energy,
            "Weights": self.weights,
            "Correct": self.correcting.widget.native,
            "Table": self.tables.widget.native,
        }
        for title, panel in panels.items():
            self.tabs.addTab(panel, title)
        self.tabs.setFixedHeight(260)
        self._bar, self._tabs = holder(self.bar), holder(self.tabs)
        self._slider = group(self.form.boxes["granularity"])
        self._extras = row(
            desk.button(
                "Add boundary map",
                "Add the border strengths that the result was made from.",
                partial(self._add, "boundary"),
            ),
            desk.button(
                "Add superpixels",
                "Add the small pieces that were joined into regions.",
                partial(self._add, "superpixels"),
            ),
        )
        self._body = group(
            self.form.first,
            row(self.run_button, self.cancel_button),
            self._bar,
            self.summary,
            self.stale,
            desk.message,
            self._slider,
            self._tabs,
            folded(
                "Options",
                "Pixel size, filters, and how the work is done.",
                [self.form.options, scale],
            ),
            folded(
                "Other layers",
                "Use and make layers of other plugins.",
                [self.form.layers, self._extras],
            ),
            folded(
                "Settings and folders",
                "Save the settings, or run them on many files.",
                [self.folder.widget],
            ),
            labels=False,
        )
        self._body.native.layout().addStretch()
        self.append(scrolled(self._body.native))
        self.margins = (0, 0, 4, 0)
        self._busy_changed(False)

    def _latest(self, layer: Any, *, trial: bool) -> Output | None:
        """Of an image's results or trials: the one that is shown, or else the top one."""
        outputs = (self.output, *map(Output.of, reversed(self.viewer.layers)))
        fitting = (
            o for o in outputs if o and o.origin.layer is layer and bool(o.origin.crop) == trial
        )
        return next((o for o in fitting if o.layer in list(self.viewer.layers)), None)

    def run(self) -> None:
        request, out = self.form.request(), None
        layer, crop, *_ = request.origin
        if request.pixels > limits.TILED_ABOVE:
            title = "This image is large: choose where its labels are stored"
            if (out := ask_to_save(self.native, title, f"{layer.name}_labels.ome.zarr")) is None:
                return
        earlier = self._latest(layer, trial=bool(crop))
        kept = (earlier.result.corrections, earlier.fingerprint) if earlier else ((), "")
        place = partial(self._place, earlier, request.origin, request.placement)
        self.desk.start(partial(request.steps, *kept, out), place, layer)
        self._tabs.visible = True

    def _slid(self) -> None:
        if self.output and self.output.result.solved:
            self.desk.attempt(partial(self._solve_again, self.output.result.corrections))

    def _solve_again(self, corrections: Sequence[Correction]) -> None:
        if output := self.output:
            steps = partial(
                _regrained,
                output.result,
                self.form.boxes["granularity"].value,
                corrections,
                output.fingerprint,
            )
            place = partial(
                self._place,
                output,
                output.origin,
                replace(output.placement, options=output.transform),
            )
            self.desk.start(steps, place, output.origin.layer, replaceable=True)

    def _place(
        self, output: Output | None, origin: Origin, placement: Placement, ready: Ready
    ) -> None:
        if output and output.layer not in list(self.viewer.layers):
            output = None
        lost = output and output.result.corrections and output.fingerprint != ready.fingerprint
        if output and output.fits(ready.result, placement) and not (lost or output.is_edited):
            output.show(ready, origin, placement)
        else:
            if output:
                output.layer.visible = False
                why = " Its corrections were made on other pixels." if lost else ""
                self.desk.say(
                    f"The layer '{output.layer.name}' is kept as it was, and this is a new "
                    f"one.{why}"
                )
            output = Output(ready, origin, placement)
            chosen = self.form.image.value
            self.viewer.add_layer(output.layer)
            self.form.image.value = chosen
        if self.form.image.value is origin.layer:
            self._show(output)

    def _show(self, output: Output | None) -> None:
        if self.output:
            self.output.changed.disconnect(self._edited)
        slider, is_other, self.output = (
            self.form.boxes["granularity"],
            output is not self.output,
            output,
        )
        self.correcting.follow(output)
        self._tabs.visible = bool(output) or self.runner.busy
        self._slider.visible = self._extras.enabled = bool(output and output.result.solved)
        if output:
            output.changed.connect(self._edited)
            self.energy.show_history(output.result.history)
            self.weights.show_weights(output.result.reports[0])
        if is_other:
            with slider.changed.blocked():
                slider.value = output.result.settings.granularity if output else 0
        self._edited()
        self._compare()

    def _edited(self) -> None:
        self.tables.follow(self.output)
        self._summarise(None)

    def _summarise(self, count: int | None) -> None:
        self.summary.visible = self.output is not None
        if self.output:
            result = self.output.result
            tracks = ["Ids restart in each frame, and are not tracks."] * (len(result.reports) > 1)
            self.summary.value = "\n".join([result.summary(count), *result.warnings[:6], *tracks])
            self.correcting.count.value = f"{len(result.corrections)} made"

    def _compare(self) -> None:
        slid = {"granularity": 0}
        try:
            self.stale.visible = bool(
                self.output and self.form.changes() | slid != self.output.origin.typed | slid
            )
        except ValueError:  # half typed
            self.stale.visible = bool(self.output)

    def _add(self, what: str) -> None:
        if output := self.output:
            add = self.viewer.add_image if what == "boundary" else self.viewer.add_labels
            data = output.placement.shown(getattr(output.result, what).copy())
            add(data, name=f"{output.origin.layer.name} {what}", **output.transform)

    def _progressed(self, event: Progress) -> None:
        self.bar.setRange(0, max(event.total, 1))
        self.bar.setValue(event.done)
        self.bar.setFormat(event.stage.replace("%", "%\u200b"))
        if event.history:
            self.energy.show_history(event.history)

    def _busy_changed(self, busy: bool) -> None:
        self._progressed(Progress("Starting"))
        self._bar.visible = self.cancel_button.enabled = busy

    def _image_changed(self) -> None:
        layer = self.form.image.value
        self._show(self._latest(layer, trial=False) or self._latest(layer, trial=True))

    def _selected(self) -> None:
        """The tabs follow the selected layer, if it is one of ours."""
        output = Output.of(self.viewer.layers.selection.active)
        if output and output is not self.output:
            if output.origin.layer in self.form.image.choices:
                self.form.image.value = output.origin.layer
            self._show(output)

    def _inserted(self, event: Any) -> None:
        """An image that has just been opened is the one that the user wants next."""
        self._layers_changed()
        layer, chosen = event.value, self.form.image.value
        opened = layer in self.form.image.choices and (layer.source.path or layer.source.sample)
        if opened and layer.source != chosen.source and not self.runner.busy:
            self.form.image.value = layer

    def _layers_changed(self) -> None:
        present = list(self.viewer.layers)
        if self.desk.subject is not None and self.desk.subject not in present:
            self.desk.subject = None
            self.runner.cancel()
        self.form.refresh()
        if self.output and self.output.layer not in present:
            self._image_changed()

    def _themed(self) -> None:
        for plot in (self.energy, self.weights):
            plot.set_theme(self.viewer.theme)

    def _closed(self) -> None:
        for runner in (self.runner, self.warmer, self.tables.runner):
            runner.close()
        self._show(None)
        self.viewer.layers.events.disconnect(self)
        self.viewer.layers.selection.events.disconnect(self)
        self.viewer.events.theme.disconnect(self)


def _regrained(
    result: Result, granularity: float, corrections: Sequence[Correction], fingerprint: str
) -> Ready:
    return Ready.of(result.regrained(granularity, corrections), fingerprint)
