"""The "Measure" widget: a table, a plot and colours for any Labels layer."""

from collections.abc import Iterator
from typing import Any

import napari
import numpy as np
import pandas as pd
from magicgui import widgets
from napari import layers
from napari.utils.events import disconnect_events
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QSizePolicy, QSplitter

from ..runtime.words import significant
from ..settings.gate import COLUMN, Gate
from ..settings.kinds import GATE
from . import colouring, private
from .controls import (
    Watcher,
    follow_layers,
    group,
    holder,
    layer_box,
    narrow,
    note,
    row,
    scrolled,
    stop_listening,
    tip,
)
from .distribution import Distribution
from .exporting import ExportPanel
from .live_table import LiveTable
from .marks import look_at
from .output import Output
from .shell import Shell
from .source import finest
from .state.gestures import CLICK
from .state.measuring import Measured
from .subject import Subject
from .table_view import TableView

BY_ID = "id"
COUNT = "number of cells"
LEGEND_STEPS = 32


class Measure(widgets.Container):  # type: ignore[type-arg]
    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(labels=False)
        self.viewer = private.plain_viewer(napari_viewer)
        self.shell = Shell(self.viewer)
        self.runner = self.shell.runner
        self.live = LiveTable(self.shell)
        self.state = Measured()
        self.layer: Any = None  # that is being followed
        self._own_colours: Any = None  # the layer's, while it is coloured by a column
        self._time = 0
        self._undone = 0  # steps of another plugin's layer
        self._make_controls()
        self._lay_out()
        self._connect()
        self._themed()
        self._selected()
        self._labels_chosen()

    def _make_controls(self) -> None:
        def columns(label: str, tooltip: str, *first: str) -> Any:
            def choices(_: Any) -> list[str]:
                return [*first, *self.state.columns]

            return narrow(widgets.ComboBox(label=label, choices=choices, tooltip=tip(tooltip)))

        self.labels_box = layer_box(
            self.viewer, "labels", (layers.Labels,), "Ours, or those of any other plugin."
        )
        self.image_box = layer_box(
            self.viewer,
            "image",
            (layers.Image,),
            "Whose intensities are measured, in all its channels.",
            optional="none",
        )
        self.across = columns("plot", "The column along the plot's bottom.")
        self.upwards = columns("against", "Another column makes it a scatter plot.", COUNT)
        self.colour = columns("colour by", "Colour the cells by a measurement.", BY_ID, COLUMN)
        self.is_gated = widgets.CheckBox(
            text="positive",
            tooltip=tip("Count the cells beyond a threshold on the plotted column."),
        )
        self.side = widgets.ComboBox(
            choices=["above", "below"], tooltip=tip("Which side is positive.")
        )
        self.level = widgets.LineEdit(tooltip=tip("The threshold. Type it, or drag its line."))
        self.share = note()
        self.view = TableView()
        self.plot = Distribution()
        self.legend = colouring.Legend()
        self.export = ExportPanel(self.shell, self.subject, self._gated)

    def _lay_out(self) -> None:
        splitter = QSplitter(Qt.Orientation.Vertical)
        splitter.addWidget(self.view)
        splitter.addWidget(self.plot)
        splitter.setStretchFactor(0, 3)
        splitter.setStretchFactor(1, 1)
        middle = holder(splitter)
        middle.native.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        middle.native.setMinimumHeight(self.view.minimumHeight() + self.plot.minimumHeight() + 8)
        body = group(
            group(self.labels_box, self.image_box),
            middle,
            group(self.across, self.upwards),
            row(self.is_gated, self.side, self.level),
            self.share,
            group(self.colour),
            holder(self.legend),
            self.export.widget,
            row(self.shell.progress, self.shell.cancel_button),
            self.shell.message,
            labels=False,
        )
        body.native.layout().setStretch(1, 1)
        self.append(scrolled(body.native))
        self.native.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self.shell.cancel_button.visible = False
        self.runner.busy_changed.connect(self.shell.cancel_button.native.setVisible)

    def _connect(self) -> None:
        self.labels_box.changed.connect(self._labels_chosen)
        self.image_box.changed.connect(self._measure)
        self.live.measured.connect(self._measured)
        self.view.row_chosen.connect(self._go_to_cell)
        self.across.changed.connect(self._column_chosen)
        self.upwards.changed.connect(self._plot)
        self.colour.changed.connect(self._recolour)
        self.is_gated.changed.connect(self._column_chosen)
        self.side.changed.connect(self._level_typed)
        self.level.native.editingFinished.connect(self._level_typed)
        self.plot.dragged.connect(self._dragged)
        self.plot.dropped.connect(self._dropped)
        for name in ("inserted", "removed", "renamed"):
            getattr(self.viewer.layers.events, name).connect(self._layers_changed)
        self.viewer.layers.selection.events.active.connect(self._selected)
        self.viewer.dims.events.current_step.connect(self._frame_changed)
        self.viewer.events.theme.connect(self._themed)
        self._watcher = Watcher(self.native, self._closed)

    def subject(self) -> Subject:
        if self.layer is None:
            raise ValueError("There are no labels to measure yet")
        return Subject(self.viewer, self.layer, self.image_box.value)

    def _layers_changed(self) -> None:
        follow_layers(self.labels_box)
        follow_layers(self.image_box)

    def _selected(self) -> None:
        active = self.viewer.layers.selection.active
        self._layers_changed()
        if active in self.labels_box.choices:
            self.labels_box.value = active

    def _labels_chosen(self) -> None:
        self._let_go()
        layer = self.layer = self.labels_box.value
        self.state = Measured()
        if layer is None:
            self._measured(self.state.table)
            return
        layer.mouse_drag_callbacks.append(self._clicked)
        if output := Output.of(layer):
            output.changed.connect(self._measure)
            output.gated.connect(self._rule_changed)
            self.state.gate = Gate.parse(output.positive) if output.positive else None
        else:
            for event in (layer.events.paint, layer.events.data, layer.events.set_data):
                event.connect(self._touched)
        with self.image_box.changed.blocked():
            self.image_box.value = self._image_under(layer)
        self._measure()

    def _rule_changed(self) -> None:
        """It was typed in the Segment widget."""
        output = Output.of(self.layer)
        gate = Gate.parse(output.positive) if output and output.positive else None
        if gate != self.state.gate:
            self.state.gate = gate
            self._measured(self.state.table)

    def _image_under(self, layer: Any) -> Any:
        images = self.image_box.choices[1:]
        if (output := Output.of(layer)) and output.origin.layer in images:
            return output.origin.layer
        shape = tuple(finest(layer).shape)
        fitting = (one for one in images if tuple(finest(one).shape[: one.ndim][-2:]) == shape[-2:])
        return next(fitting, None)

    def _let_go(self) -> None:
        if self.layer is not None:
            self._restore_colours()
            self.layer.mouse_drag_callbacks.remove(self._clicked)
            disconnect_events(self.layer.events, self)
            if output := Output.of(self.layer):
                output.changed.disconnect(self._measure)
                output.gated.disconnect(self._rule_changed)
            self.layer = None

    def _touched(self, event: Any) -> None:
        """Undo sends only the event that drawing a slice does too."""
        steps = private.undone_steps(self.layer)
        if event.type != "set_data" or steps != self._undone:
            self._measure()
        self._undone = steps

    def _measure(self) -> None:
        self.live.follow(None if self.layer is None else self.subject().measuring)

    def _measured(self, table: pd.DataFrame) -> None:
        self.shell.say("")
        self.state.table = table
        for box in (self.across, self.upwards, self.colour):
            with box.changed.blocked():
                box.reset_choices()
        gate = self.state.gate
        if gate and gate.column in self.state.columns:
            with self.across.changed.blocked():
                self.across.value = gate.column
        self._show_all()

    def _gated(self, table: pd.DataFrame) -> pd.DataFrame:
        return Measured(table, self.state.gate).gated()

    def _show_all(self) -> None:
        table = self.state.gated()
        has_frames = table["frame"].any()
        first = ["frame", "label", COLUMN] if has_frames else ["label", COLUMN]
        self.view.show_table(
            table, [name for name in (*first, *self.state.columns) if name in table]
        )
        self._plot()
        self._show_gate()
        self._recolour()

    def _plot(self) -> None:
        across = self.across.value or ""
        values = self.state.values(across) if across else np.zeros(0)
        if self.upwards.value == COUNT:
            self.plot.show_histogram(across, values)
        else:
            names = (across, self.upwards.value)
            self.plot.show_scatter(names, values, self.state.values(self.upwards.value))

    def _show_gate(self) -> None:
        gate = self.state.gate if self.state.positives is not None else None
        with self.is_gated.changed.blocked(), self.side.changed.blocked():
            self.is_gated.value = gate is not None
            self.side.value = "below" if gate and not gate.is_above else "above"
        self.level.value = f"{gate.level:g}" if gate else ""
        self.side.enabled = self.level.enabled = self.share.visible = gate is not None
        self.share.value = self.state.count_of_positives()
        self.plot.show_threshold(gate.level if gate else None)

    def _set_gate(self, gate: Gate | None) -> None:
        """It goes into the result's settings too, so that a folder run applies it."""
        was_gated = self.state.gate is not None
        self.state.gate = gate
        if was_gated != (gate is not None):
            with self.colour.changed.blocked():
                self.colour.value = COLUMN if gate else BY_ID
        self._show_all()
        if self.layer is not None and (output := self.subject().output):
            output.set_positive(str(gate) if gate else None)

    def _column_chosen(self) -> None:
        column = self.across.value
        self._set_gate(self.state.first_gate(column) if column and self.is_gated.value else None)

    def _level_typed(self) -> None:
        if gate := self.state.gate:
            sign = ">" if self.side.value == "above" else "<"
            text = f"{gate.column} {sign} {self.level.value}"
            self.shell.attempt(lambda: self._set_gate(Gate.parse(GATE.checked("positive", text))))

    def _dragged(self, level: float) -> None:
        if self.state.gate:
            self.state.gate = self.state.gate._replace(level=significant(level, 4))
            self.level.value = f"{self.state.gate.level:g}"
            self.share.value = self.state.count_of_positives()

    def _dropped(self, level: float) -> None:
        self._dragged(level)
        self._set_gate(self.state.gate)

    def _restore_colours(self) -> None:
        if self._own_colours is not None:
            self.layer.colormap = self._own_colours
            self._own_colours = None
        self.legend.hide()

    def _recolour(self) -> None:
        column = self.colour.value
        table = self.state.gated()
        if column not in table or table.empty:
            self._restore_colours()
            return
        self._time = self.subject().time_in_view()
        rows = table[table["frame"] == self._time]
        if column == COLUMN:
            colours = colouring.by_gate(rows[COLUMN].to_numpy())
            self.legend.describe("negative", "positive", colouring.by_gate(np.array([False, True])))
        else:
            low, high = self.state.scale(column)
            colours = colouring.by_value((rows[column].to_numpy(float) - low) / (high - low))
            steps = colouring.by_value(np.linspace(0, 1, LEGEND_STEPS))
            self.legend.describe(f"{low:.4g}", f"{high:.4g}", steps)
        self._own_colours = self._own_colours or self.layer.colormap
        self.layer.colormap = colouring.label_colours(rows["label"].to_numpy(), colours)

    def _frame_changed(self) -> None:
        if self._own_colours is not None and self.subject().time_in_view() != self._time:
            self._recolour()

    def _go_to_cell(self, place: int) -> None:
        cell = self.state.table.iloc[place]
        look_at(self.viewer, self.layer, self.subject().coordinates_of(cell))
        self.layer.selected_label = int(cell["label"])

    def _clicked(self, layer: Any, event: Any) -> Iterator[None]:
        """A click on a cell goes to its row. A drag pans, as ever."""
        pressed_at = np.array(event.pos)
        yield
        while event.type == "mouse_move":
            yield
        if np.abs(event.pos - pressed_at).max() < CLICK:
            value = layer.get_value(
                event.position,
                view_direction=event.view_direction,
                dims_displayed=event.dims_displayed,
                world=True,
            )
            # A pyramid gives its level too.
            label = value[-1] if isinstance(value, tuple) else value
            place = self.state.row_of(self.subject().time_in_view(), label or 0)
            if place is not None:
                self.view.go_to(place)

    def _themed(self) -> None:
        self.plot.set_theme(self.viewer.theme)

    def _closed(self) -> None:
        self.runner.close()
        self.live.close()
        self._let_go()
        stop_listening(self, self.viewer)
