"""The controls that say what to segment and how, and the request that they add up to."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from magicgui import widgets
from napari import layers

from ..corrections.correction import Correction
from ..images.boxes import shape_of
from ..images.image import Image, is_ambiguous
from ..pipeline.fitting import Fitted, fit
from ..pipeline.guides import Guides
from ..pipeline.run import run
from ..pipeline.settings import OPTIONS, Settings
from ..runtime.arrays import Box
from ..runtime.progress import Steps
from .controls import control, group, narrow, read_control, tip, write_control
from .guides import guide_array
from .output import Ready
from .source import Placement, Source, channel_layers, crop_in_view, describe, finest, same_grid
from .warm_up import compile_display

EXTENTS = ("whole image", "this frame", "this view")
ONLY_IN_FILES = ("axes_for", "spacing_for")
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


@dataclass(frozen=True)
class Request:
    """All that a run needs, taken from the window at one moment."""

    layer: Any
    source: Source
    axes: str  # of the layer
    changes: dict[str, Any]
    crop: Box | None
    guides: dict[str, Any]
    boundary: Source | None
    placement: Placement

    @property
    def pixels(self) -> int:
        sides = shape_of(self.crop) if self.crop else self.source.image.data.shape
        return math.prod(side for side, axis in zip(sides, self.axes, strict=True) if axis != "C")

    def described(self) -> Fitted:
        """The settings for this image, without its pixels being touched."""
        image, changes = self.source.image, dict(self.changes)
        if self.source.channels:
            changes.pop("axes", None)
            outline = np.broadcast_to(
                np.zeros((), image.data.dtype), (len(self.source.channels), *image.data.shape)
            )
            image = replace(
                image, data=outline, axes="C" + self.axes, channel_names=self.source.names
            )
        return fit(image, Settings(), changes)

    def fitted(self) -> tuple[Fitted, Image]:
        """What to segment, and the image to measure."""
        fitted = self.described()
        measured = replace(fitted.image, data=self.source.pixels(self.crop))
        if self.boundary is None:
            return replace(fitted, image=measured), measured
        crop = self.crop and tuple(
            part for part, axis in zip(self.crop, self.axes, strict=True) if axis != "C"
        )
        image = replace(
            measured, data=self.boundary.pixels(crop), axes=measured.label_axes, channel_names=None
        )
        if image.label_shape != measured.label_shape:
            raise ValueError(
                f"The boundary map has shape {image.label_shape}, but must have "
                f"{measured.label_shape}"
            )
        settings = replace(fitted.settings, content="boundaries", channel=None, axes=image.axes)
        return replace(fitted, image=image, settings=settings), measured

    def steps(self, corrections: tuple[Correction, ...], out: Path | None) -> Steps[Ready]:
        fitted, measured = self.fitted()
        result = yield from run(fitted, Guides.of(fitted.image, **self.guides), corrections, out)
        compile_display()
        return Ready.of(replace(result, measured=measured))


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
        self.refresh()

    def _layer_box(
        self, label: str, kinds: tuple[type, ...], tooltip: str, *, optional: bool
    ) -> Any:
        def choices(_: Any) -> list[Any]:
            present: list[Any] = [one for one in self.viewer.layers if isinstance(one, kinds)]
            return [("none", None)] * optional + [(one.name, one) for one in present]

        return narrow(widgets.ComboBox(label=label, choices=choices, tooltip=tip(tooltip)))

    @property
    def is_trial(self) -> bool:
        return self.extent.value != EXTENTS[0]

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
            "size": f"auto ({boxes['unit'].value or image.unit or 'pixels'})",
        }
        for name, hint in hints.items():
            boxes[name].native.setPlaceholderText(hint)
        listed = "".join(f" {number}: {other.name}." for number, other in enumerate(split)) * (
            len(split) > 1
        )
        boxes["channel"].tooltip = tip(OPTIONS["channel"].help + listed)

    def _image_changed(self) -> None:
        """What was typed about one image's axes does not hold for one of another kind."""
        layer, axes = self.image.value, self.boxes["axes"]
        if layer is not None and len(axes.value.strip()) != len(finest(layer).shape):
            axes.value = ""
        self.refresh()

    def changes(self) -> dict[str, Any]:
        values = {name: read_control(box) for name, box in self.boxes.items()}
        changes = {name: value for name, value in values.items() if value is not None}
        Settings().changed(changes)
        return changes

    def request(self) -> Request:
        layer, changes = self.image.value, self.changes()
        if layer is None:
            raise ValueError("Open an image first, or try File > Open Sample > Edge Partition")
        split = channel_layers(layer, self.viewer.layers)
        source = Source.of(layer, split, changes.get("axes"))
        axes = (
            replace(
                source.image, axes=changes.get("axes", source.image.axes), spacing=None, unit=None
            )
            .checked()
            .axes
            or ""
        )
        source = replace(source, channels=[]) if "C" in axes else source
        if source.channels:
            changes.setdefault("channel", split.index(layer))
        crop = None
        if self.is_trial:
            crop = crop_in_view(
                self.viewer, layer, axes, only_frame=self.extent.value == EXTENTS[1]
            )
        chosen = {name: box.value for name, box in self.guides.items() if box.value is not None}
        boundary = chosen.pop("boundary map", None)
        if boundary and (
            ("C" not in axes and not same_grid(boundary, layer))
            or len(axes.replace("C", "")) != boundary.ndim
        ):
            raise ValueError(
                f"The layer '{boundary.name}' must have the shape and the position of "
                f"'{layer.name}'"
            )
        guides = {name: guide_array(guide, layer, axes, crop) for name, guide in chosen.items()}
        placement = Placement.of(layer, axes, crop)
        return Request(
            layer,
            source,
            axes,
            changes,
            crop,
            guides,
            boundary and Source.of(boundary, [boundary], None),
            placement,
        )

    def show(self, settings: Settings) -> None:
        """Fill in the controls, as the settings would apply to the chosen image."""
        layer = self.image.value
        if layer is not None:
            image = describe(layer)
            axes = settings.axes or ""
            if len(channel_layers(layer, self.viewer.layers)) > 1:
                axes = axes.replace("C", "")
            settings = fit(
                image,
                replace(settings, axes=axes if len(axes) == len(image.data.shape) else None),
                {},
            ).settings
            own: dict[str, Any] = {
                name: None
                for name in ("axes", "spacing", "unit")
                if getattr(image, name) == getattr(settings, name)
            }
            settings = settings.changed(own | ({} if settings.spacing else {"unit": None}))
        for name, box in self.boxes.items():
            write_control(box, getattr(settings, name))
        self.refresh()
