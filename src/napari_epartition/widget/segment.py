"""The "Segment" widget: it turns the form into a run, shows progress, and places the result."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import napari
from magicgui import widgets
from qtpy.QtCore import QEvent, QObject
from qtpy.QtWidgets import QProgressBar, QTabWidget

from ..corrections.correction import Correction
from ..pipeline import limits
from ..pipeline.result import Result
from ..runtime.progress import Progress, Steps
from .controls import ask_to_save, folded, group, holder, note, row, scrolled
from .correcting import CorrectPanel
from .desk import Desk
from .folder import FolderPanel
from .form import Form
from .output import Output, Ready
from .plots import EnergyPlot, WeightPlot
from .runner import Runner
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
        self.outputs: dict[
            tuple[Any, bool], Output
        ] = {}  # by image layer, and whether it is a trial
        self.desk, self.form, self.warmer = Desk(viewer), Form(viewer), Runner(self.native)
        self.runner = self.desk.runner
        self.correcting = CorrectPanel(self.desk, self._solve_again)
        self.tables = TablePanel(self.desk)
        self.folder = FolderPanel(self.desk, self.form, self._shown_result)
        self.energy, self.weights = EnergyPlot(), WeightPlot()
        self._lay_out()

        self.runner.progressed.connect(self._progressed)
        self.runner.busy_changed.connect(self._busy_changed)
        self.form.boxes["granularity"].changed.connect(self._slid)
        self.form.image.changed.connect(self._show_current)
        self.form.extent.changed.connect(self._show_current)
        viewer.layers.events.inserted.connect(self._layers_changed)
        viewer.layers.events.removed.connect(self._layers_changed)
        viewer.layers.events.renamed.connect(self._layers_changed)
        viewer.events.theme.connect(self._themed)
        self._watcher = _Watcher(self.native, self._closed)
        self._themed()
        self._show_current()
        self.warmer.start(warm_up(), lambda _: None)

    def _lay_out(self) -> None:
        desk = self.desk
        self.run_button = desk.button(
            "Run", "Find the cells or nuclei, and add them as a Labels layer.", self.run
        )
        self.cancel_button = desk.button(
            "Cancel", "Stop the work. Nothing is changed.", self.runner.cancel
        )
        self.bar, self.summary = QProgressBar(), note()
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
            desk.message,
            self._slider,
            self._tabs,
            folded(
                "Options", "Pixel size, filters, and how the work is done.", [self.form.options]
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

    @property
    def output(self) -> Output | None:
        """Of the image that is chosen."""
        return self.outputs.get((self.form.image.value, self.form.is_trial))

    def _shown_result(self) -> Result | None:
        return self.output.result if self.output else None

    def run(self) -> None:
        request, out = self.form.request(), None
        if request.pixels > limits.TILED_ABOVE:
            title = "This image is large: choose where its labels are stored"
            if (
                out := ask_to_save(self.native, title, f"{request.layer.name}_labels.ome.zarr")
            ) is None:
                return
        earlier = None if self.form.is_trial else self._shown_result()
        same = earlier and earlier.fitted.image.label_axes == request.axes.replace("C", "")
        steps = request.steps(earlier.corrections if earlier and same else (), out)
        self.desk.start(
            steps,
            partial(self._place, request.layer, self.form.is_trial, request.placement),
            request.layer,
        )
        self._tabs.visible = True

    def _slid(self) -> None:
        result = self._shown_result()
        if result and result.solved:
            self.desk.attempt(partial(self._solve_again, result.corrections))

    def _solve_again(self, corrections: Sequence[Correction]) -> None:
        if output := self.output:
            layer, granularity = self.form.image.value, self.form.boxes["granularity"].value
            place = partial(self._place, layer, self.form.is_trial, output.placement)
            self.desk.start(
                _regrained(output.result, granularity, corrections), place, layer, replaceable=True
            )

    def _place(self, layer: Any, is_trial: bool, placement: Any, ready: Ready) -> None:
        output = self.outputs.get((layer, is_trial))
        if output and output.fits(ready.result, placement) and not output.is_edited:
            output.show(ready, placement)
        else:
            if output:
                output.layer.visible = False
                self.desk.say(
                    f"The layer '{output.layer.name}' is kept as it was, and this is a new one."
                )
            output = self.outputs[layer, is_trial] = Output(
                ready, placement, f"{layer.name} {'trial' if is_trial else 'labels'}"
            )
            output.changed.connect(self._edited)
            self.viewer.add_layer(output.layer)
        self._show_current()

    def _show_current(self) -> None:
        output = self.output
        self.correcting.follow(output)
        result = self._shown_result()
        self._tabs.visible = bool(result) or self.runner.busy
        self._slider.visible = self._extras.enabled = bool(result and result.solved)
        if result:
            self.energy.show_history(result.history)
            self.weights.show_weights(result.reports[0])
        self._edited()

    def _edited(self) -> None:
        result = self._shown_result()
        self.tables.follow(self.output)
        self.summary.visible = result is not None
        if result:
            tracks = ["Ids restart in each frame, and are not tracks."] * (len(result.reports) > 1)
            self.summary.value = "\n".join([result.summary(), *result.warnings[:6], *tracks])
            self.correcting.count.value = f"{len(result.corrections)} made"

    def _add(self, what: str) -> None:
        if output := self.output:
            add = self.viewer.add_image if what == "boundary" else self.viewer.add_labels
            data = output.placement.shown(getattr(output.result, what).copy())
            add(data, name=f"{self.form.image.value.name} {what}", **output.placement.options)

    def _progressed(self, event: Progress) -> None:
        self.bar.setRange(0, max(event.total, 1))
        self.bar.setValue(event.done)
        self.bar.setFormat(event.stage.replace("%", "%\u200b"))
        if event.history:
            self.energy.show_history(event.history)

    def _busy_changed(self, busy: bool) -> None:
        self._progressed(Progress("Starting"))
        self._bar.visible = self.cancel_button.enabled = busy

    def _layers_changed(self) -> None:
        present = list(self.viewer.layers)
        if self.desk.subject is not None and self.desk.subject not in present:
            self.desk.subject = None
            self.runner.cancel()
        shown = self.output
        self.outputs = {
            key: out
            for key, out in self.outputs.items()
            if key[0] in present and out.layer in present
        }
        self.form.refresh()
        if shown is not self.output:
            self._show_current()

    def _themed(self) -> None:
        for plot in (self.energy, self.weights):
            plot.set_theme(self.viewer.theme)

    def _closed(self) -> None:
        for runner in (self.runner, self.warmer, self.tables.runner):
            runner.close()
        self.outputs.clear()
        self.tables.follow(None)
        self.correcting.follow(None)
        self.viewer.layers.events.disconnect(self)
        self.viewer.events.theme.disconnect(self)


def _regrained(
    result: Result, granularity: float, corrections: Sequence[Correction]
) -> Steps[Ready]:
    return Ready.of((yield from result.regrained(granularity, corrections)))
