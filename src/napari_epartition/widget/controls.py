"""A control for each setting, and other parts that the panels share."""

from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path
from typing import Any

from magicgui import widgets
from napari.utils.events import disconnect_events
from qtpy.QtCore import QEvent, QObject, Qt
from qtpy.QtWidgets import (
    QComboBox,
    QDockWidget,
    QFileDialog,
    QLabel,
    QMessageBox,
    QScrollArea,
    QSizePolicy,
    QWidget,
)
from superqt import QCollapsible

from ..settings import kinds
from ..settings.options import OPTIONS, Settings


def tip(text: str) -> str:
    """As rich text, which Qt wraps."""
    return f"<qt>{escape(text)}</qt>"


def control(name: str) -> Any:
    option = OPTIONS[name]
    default = getattr(Settings, name)
    common: dict[str, Any] = {"name": name, "label": option.label, "tooltip": tip(option.help)}
    if option.kind.choices:
        return narrow(widgets.ComboBox(choices=option.kind.choices, value=default, **common))
    if option.kind is kinds.FLAG:
        return widgets.CheckBox(value=default, **common)
    if option.kind is kinds.FRACTION:
        return widgets.FloatSlider(value=default, min=-1, max=1, step=0.05, **common)
    box = widgets.LineEdit(**common)
    box.native.setPlaceholderText(kinds.AUTO if default is None and name != "positive" else "off")
    return box


def layer_box(
    viewer: Any, label: str, types: tuple[type, ...], tooltip: str, *, optional: str = ""
) -> Any:
    """A choice among the viewer's layers. `follow_layers` brings it up to date.

    ``optional`` names a first choice that is no layer.
    """

    def choices(_: Any) -> list[Any]:
        fitting: list[Any] = [layer for layer in viewer.layers if isinstance(layer, types)]
        present = [(layer.name, layer) for layer in fitting]
        return [(optional, None), *present] if optional else present

    return narrow(widgets.ComboBox(label=label, choices=choices, tooltip=tip(tooltip)))


def follow_layers(box: Any) -> None:
    """The chosen layer stays chosen, also if it has been renamed."""
    chosen = box.value
    with box.changed.blocked():
        box.reset_choices()
        if any(chosen is layer for layer in box.choices):
            box.value = chosen
    if box.value is not chosen:
        box.changed.emit(box.value)


def path_box(label: str, tooltip: str, mode: str) -> Any:
    """``mode`` is "d" for a folder, and "r" for a file."""
    box = widgets.FileEdit(label=label, mode=mode, tooltip=tip(tooltip))  # type: ignore[arg-type]
    box.choose_btn.text = "Choose"
    return box


def plain_text(*parents: QWidget) -> None:
    """Qt would take a file's unit such as "<b>x" for rich text."""
    for parent in parents:
        for label in parent.findChildren(QLabel):
            label.setTextFormat(Qt.TextFormat.PlainText)


def narrow(combo: Any) -> Any:
    """Long layer names must not widen the dock."""
    combo.native.setSizeAdjustPolicy(
        QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
    )
    combo.native.setMinimumContentsLength(6)
    return combo


def group(*parts: Any, **options: Any) -> Any:
    made: Any = widgets.Container(**options)
    made.extend(parts)  # unlike the constructor, this lines the labels up
    made.margins = (0, 0, 0, 0)
    return made


def row(*parts: Any) -> Any:
    return group(*parts, layout="horizontal", labels=False)


def note() -> Any:
    """A wrapping line of plain text, which may hold users' names for things."""
    label = widgets.Label(visible=False)
    label.native.setTextFormat(Qt.TextFormat.PlainText)
    label.native.setWordWrap(True)
    label.native.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.native.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


def scrolled(native: QWidget) -> Any:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFrameShape(QScrollArea.Shape.NoFrame)
    area.setMinimumWidth(300)
    area.setWidget(native)
    made = holder(area)
    made.native.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
    return made


def holder(native: QWidget) -> Any:
    """A plain Qt widget as a magicgui one."""
    made = group(labels=False)
    made.native.layout().addWidget(native)
    return made


class Fold:
    """A group of controls that opens at a click. While it is closed, it names those in use."""

    def __init__(self, title: str, tooltip: str) -> None:
        self._title = title
        self._parts: list[Any] = []
        self._fold: Any = QCollapsible(expandedIcon=" ", collapsedIcon=" ")  # its own are black
        self._fold.toggleButton().setToolTip(tip(tooltip))
        self._fold.layout().setContentsMargins(0, 0, 0, 0)
        self._fold.setDuration(0)
        self._fold.toggled.connect(self._toggled)
        self.in_use = note()
        self.widget = group(holder(self._fold), self.in_use, labels=False)
        self._toggled(False)

    def add(self, part: Any) -> None:
        self._parts.append(part)
        self._fold.addWidget(part.native)

    def set_open(self, is_open: bool) -> None:
        if is_open:
            self._fold.expand(animate=False)
        else:
            self._fold.collapse(animate=False)

    def show_in_use(self, names: Sequence[str]) -> None:
        self.in_use.value = f"In use: {', '.join(names)}" if names else ""
        self._toggled(self._fold.isExpanded())

    def _toggled(self, is_open: bool) -> None:
        self._fold.setText(f"{'▾' if is_open else '▸'} {self._title}")
        self.in_use.visible = bool(self.in_use.value) and not is_open


def share_column(upper: QWidget, lower: QWidget) -> None:
    """Show two docked widgets at once, unless the user has put them apart."""
    docks = [upper.parent(), lower.parent()]
    window: Any = upper.window()
    if not all(isinstance(dock, QDockWidget) and dock.window() is window for dock in docks):
        return
    area = window.dockWidgetArea(docks[0])
    if area == window.dockWidgetArea(docks[1]):
        window.addDockWidget(area, docks[1])  # out of any tabs
        for dock in docks:
            dock.show()
            dock.raise_()
        window.resizeDocks(docks, [1, 2], Qt.Orientation.Vertical)


def stop_listening(listener: object, viewer: Any) -> None:
    for events in (
        viewer.events,
        viewer.dims.events,
        viewer.layers.events,
        viewer.layers.selection.events,
    ):
        disconnect_events(events, listener)


class Watcher(QObject):
    """Calls back when a widget is closed, or taken out of its dock."""

    def __init__(self, widget: QWidget, gone: Callable[[], None]) -> None:
        super().__init__(widget)
        self._gone = gone
        widget.installEventFilter(self)

    def eventFilter(self, widget: Any, event: Any) -> bool:
        is_orphaned = event.type() == QEvent.Type.ParentChange and widget.parent() is None
        if is_orphaned or event.type() in (QEvent.Type.Close, QEvent.Type.DeferredDelete):
            self._gone()
        return False


def ask_to_save(parent: QWidget, title: str, name: str) -> Path | None:
    """The dialog asks before a file is replaced."""
    path, _ = QFileDialog.getSaveFileName(parent, title, name, f"*{Path(name).suffix}")
    return Path(path) if path else None


def ask_to_replace(parent: QWidget, question: str) -> bool:
    buttons = QMessageBox.StandardButton
    return (
        QMessageBox.question(
            parent, "Replace?", tip(question), buttons.Yes | buttons.No, buttons.No
        )
        == buttons.Yes
    )


def ask_to_open(parent: QWidget, title: str, pattern: str) -> Path | None:
    path, _ = QFileDialog.getOpenFileName(parent, title, "", pattern)
    return Path(path) if path else None


def ask_for_folder(parent: QWidget, title: str) -> Path | None:
    path = QFileDialog.getExistingDirectory(parent, title)
    return Path(path) if path else None
