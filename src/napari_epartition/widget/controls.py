"""A control for each setting, and other parts that the panels share."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from magicgui import widgets
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QComboBox, QFileDialog, QMessageBox, QScrollArea, QSizePolicy, QWidget
from superqt import QCollapsible

from ..pipeline.settings import AUTO, OPTIONS, Settings, parse

TYPED = ("length", "whole", "text", "axes", "spacing", "channel")


def tip(text: str) -> str:
    """As rich text, which Qt wraps."""
    return f"<qt>{escape(text)}</qt>"


def control(name: str) -> Any:
    option, default = OPTIONS[name], getattr(Settings, name)
    common: dict[str, Any] = {"name": name, "label": option.label, "tooltip": tip(option.help)}
    if option.kind == "choice":
        return narrow(widgets.ComboBox(choices=option.choices, value=default, **common))
    if option.kind == "flag":
        return widgets.CheckBox(value=default, **common)
    if option.kind == "number":
        return widgets.FloatSlider(
            value=default, min=option.limits[0], max=option.limits[1], step=0.05, **common
        )
    box = widgets.LineEdit(**common)
    box.native.setPlaceholderText(AUTO if default is None else "off")
    return box


def read_control(box: Any) -> Any:
    """The control's value; None for an empty text box."""
    if OPTIONS[box.name].kind not in TYPED:
        return box.value
    value = parse(box.name, box.value)
    return None if value == AUTO else value


def as_typed(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(as_typed, value))
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def write_control(box: Any, value: Any) -> None:
    box.value = as_typed(value or None) if OPTIONS[box.name].kind in TYPED else value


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


def folded(title: str, tooltip: str, parts: Sequence[Any]) -> Any:
    fold: Any = QCollapsible(f"▸ {title}", expandedIcon=" ", collapsedIcon=" ")  # its own are black
    fold.toggled.connect(lambda is_open: fold.setText(f"{'▾' if is_open else '▸'} {title}"))
    fold.toggleButton().setToolTip(tip(tooltip))
    fold.layout().setContentsMargins(0, 0, 0, 0)
    fold.setDuration(0)
    for part in parts:
        fold.addWidget(part.native)
    return holder(fold)


def ask_to_save(parent: QWidget, title: str, name: str) -> Path | None:
    """The dialog asks before a file is replaced."""
    path, _ = QFileDialog.getSaveFileName(parent, title, name, f"*{Path(name).suffix}")
    return Path(path) if path else None


def ask_to_replace(parent: QWidget, folder: Path) -> bool:
    question = f"{folder} holds results already. Replace them? If not, only missing ones are made."
    buttons = QMessageBox.StandardButton
    return (
        QMessageBox.question(
            parent, "Replace the results?", question, buttons.Yes | buttons.No, buttons.No
        )
        == buttons.Yes
    )


def ask_to_open(parent: QWidget, title: str, pattern: str) -> Path | None:
    path, _ = QFileDialog.getOpenFileName(parent, title, "", pattern)
    return Path(path) if path else None


def ask_for_folder(parent: QWidget, title: str) -> Path | None:
    path = QFileDialog.getExistingDirectory(parent, title)
    return Path(path) if path else None
