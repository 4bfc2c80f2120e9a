"""The controls that say what to segment and how."""

from __future__ import annotations

from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from magicgui import widgets
from napari import layers

from ..images import units
from ..images.image import Image, is_ambiguous
from ..pipeline.fitting import fit
from ..pipeline.settings import LENGTHS, OPTIONS, Settings
from .controls import control, group, narrow, read_control, tip, write_control
from .request import EXTENTS, Request
from .source import channel_layers, describe, rescale

ABOUT_ONE_IMAGE = ("axes", "spacing", "unit", "channel")
TYPED: WeakKeyDictionary[Any, dict[str, str]] = WeakKeyDictionary()  # by layer; outlives the widget
ONLY_IN_FILES = ("axes_for", "spacing_for", "model")
GUIDES = {
    "boundary map": (
        (layers.Image,),
        "Another tool's map of the borders, to segment in place of the image.",
    ),
    "mask": (
        (layers.Labels, layers.Shapes),
        "Look only inside these labels or shapes. Shapes count in every plane.",
    ),
    "seeds": (
        (layers.Points, layers.Labels),
        "One mark for each cell, such as its nucleus. No region gets two.",
    ),
    "superpixels": ((layers.Labels,), "Pieces from another tool, to be joined into cells."),
}


class Form:
    def __init__(self, viewer: Any) -> None:
        self.viewer = viewer
        self.image = self._layer_box(
            "image", (layers.Image,), "The image in which to find cells or nuclei.", optional=False
        )
        self.boxes = {name: control(name) for name in OPTIONS if name not in ONLY_IN_FILES}
        self.extent = narrow(widgets.ComboBox(label="run on", choices=EXTENTS))
        self.extent.tooltip = tip(
            "Try settings quickly on the current frame, or on what is on the screen."
        )
        self.guides = {
            name: self._layer_box(name, *about, optional=True) for name, about in GUIDES.items()
        }
        first = ("content", "size", "axes", "channel")
        self.first = group(self.image, *(self.boxes[name] for name in first))
        others = [
            box
            for name, box in self.boxes.items()
            if name not in (*first, "granularity", "one_per_seed")
        ]
        self.options = group(self.extent, *others)
        self.layers = group(*self.guides.values(), self.boxes["one_per_seed"])
        self.image.changed.connect(self._image_changed)
        self.boxes["axes"].native.editingFinished.connect(self.refresh)
        self.boxes["unit"].native.editingFinished.connect(self.refresh)
        for name in ABOUT_ONE_IMAGE:
            self.boxes[name].changed.connect(self._remember)
        self._unit: str | None = None
        self._image_changed()

    def _layer_box(
        self, label: str, kinds: tuple[type, ...], tooltip: str, *, optional: bool
    ) -> Any:
        def choices(_: Any) -> list[Any]:
            present: list[Any] = [one for one in self.viewer.layers if isinstance(one, kinds)]
            return [("none", None)] * optional + [(one.name, one) for one in present]

        return narrow(widgets.ComboBox(label=label, choices=choices, tooltip=tip(tooltip)))

    def refresh(self) -> None:
        """Follow the viewer's layers, and show what an empty box will be taken as."""
        for box in (self.image, *self.guides.values()):
            box.reset_choices()
        layer, boxes = self.image.value, self.boxes
        try:
            image = describe(layer, read_control(boxes["axes"])) if layer else Image(None)
            shown = (
                replace(image, axes=read_control(boxes["axes"]) or image.axes).checked()
                if layer
                else image
            )
        except ValueError:  # Run will say what is wrong
            boxes["axes"].visible = True
            return
        split = channel_layers(layer, self.viewer.layers) if layer else []
        boxes["axes"].visible = bool(layer) and (
            is_ambiguous(image.data.shape) or bool(boxes["axes"].value)
        )
        boxes["channel"].visible = bool(layer) and (
            shown.sizes["C"] > 1 or len(split) > 1 or bool(boxes["channel"].value)
        )
        total = max(len(split), shown.sizes["C"] if layer else 1)
        numbers = ", ".join(map(str, range(total)))
        hints = {
            "axes": f"{shown.axes}{' (assumed: T is time, Z depth)' * (image.axes is None)}",
            "channel": f"{split.index(layer) if len(split) > 1 else 'all'} (of {numbers})",
            "spacing": ", ".join(f"{step:.4g}" for step in image.spacing or ()) or "not known",
            "unit": image.unit or "pixels",
        }
        for name, hint in hints.items():
            boxes[name].native.setPlaceholderText(hint)
        self._unit = units.symbol(boxes["unit"].value) or image.unit or "pixels"
        for name in LENGTHS:
            boxes[name].label = f"{OPTIONS[name].label} ({self._unit.replace('pixels', 'px')})"
        listed = "".join(f" {number}: {other.name}." for number, other in enumerate(split)) * (
            len(split) > 1
        )
        boxes["channel"].tooltip = tip(OPTIONS["channel"].help + listed)

    def _remember(self) -> None:
        """For all the channel layers of the image, except which channels to segment."""
        typed, layer = {name: self.boxes[name].value for name in ABOUT_ONE_IMAGE}, self.image.value
        for other in channel_layers(layer, self.viewer.layers) if layer else ():
            own = {} if other is layer else {"channel": TYPED.get(other, {}).get("channel", "")}
            TYPED[other] = typed | own

    def _image_changed(self) -> None:
        """What was typed about one image does not hold for another, nor lengths in another unit."""
        typed, before = TYPED.get(self.image.value, {}) if self.image.value else {}, self._unit
        for name in ABOUT_ONE_IMAGE:
            with self.boxes[name].changed.blocked():
                self.boxes[name].value = typed.get(name, "")
        self.refresh()
        for name in LENGTHS if self._unit != before else ():
            self.boxes[name].value = ""

    @property
    def others(self) -> dict[str, Any]:
        return {name: box.value for name, box in self.guides.items() if box.value is not None}

    def changes(self) -> dict[str, Any]:
        values = {name: read_control(box) for name, box in self.boxes.items()}
        changes = {name: value for name, value in values.items() if value is not None}
        Settings().changed(changes)
        return changes

    def request(self) -> Request:
        if self.image.value is None:
            raise ValueError("Open an image first, or try File > Open Sample > Edge Partition")
        return Request.of(
            self.viewer, self.image.value, self.changes(), self.extent.value, self.others
        )

    def scale_layers(self) -> None:
        request = self.request()
        rescale(self.viewer.layers, self.image.value, request.axes, request.described().image)
        self.refresh()

    def show(self, settings: Settings) -> tuple[str, ...]:
        """Fill in the controls, as the settings apply to the chosen image. Gives any warnings."""
        layer, notes = self.image.value, tuple[str, ...]()
        if layer is not None:
            image, axes = describe(layer), settings.axes or ""
            axes = axes.replace("C", "") if len(axes) > len(image.data.shape) else axes
            fitted = fit(
                image,
                replace(settings, axes=axes if len(axes) == len(image.data.shape) else None),
                {},
            )
            settings, notes = fitted.settings, fitted.notes
            own = [
                name
                for name in ("axes", "spacing", "unit")
                if getattr(image, name) == getattr(settings, name)
            ]
            settings = settings.changed(dict.fromkeys(own + ["unit"] * (not settings.spacing)))
        for name, box in self.boxes.items():
            write_control(box, getattr(settings, name))
        self.refresh()
        return notes
