"""All that a run needs, taken from the window at one moment."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..corrections.correction import Correction
from ..corrections.store import fingerprint
from ..images.boxes import shape_of
from ..images.image import Image
from ..pipeline.fitting import Fitted, fit
from ..pipeline.guides import Guides
from ..pipeline.run import run
from ..pipeline.settings import Settings
from ..runtime.arrays import Box
from .guides import guide_array
from .output import Origin, Ready
from .source import Placement, Source, channel_layers, crop_in_view, same_grid
from .warm_up import compile_display

EXTENTS = ("whole image", "this frame", "this view")


@dataclass(frozen=True)
class Request:
    origin: Origin
    source: Source
    axes: str  # of the layer
    changes: dict[str, Any]
    guides: dict[str, Any]
    boundary: Source | None
    placement: Placement

    @classmethod
    def of(
        cls, viewer: Any, layer: Any, typed: dict[str, Any], extent: str, others: dict[str, Any]
    ) -> Request:
        """``others`` are the layers chosen as guides, or as the boundary map."""
        changes, split = dict(typed), channel_layers(layer, viewer.layers)
        source = Source.of(layer, split, changes.get("axes"))
        axes = Image(source.image.data, changes.get("axes", source.image.axes)).checked().axes or ""
        source = replace(source, channels=[]) if "C" in axes else source
        if source.channels:
            changes.setdefault("channel", split.index(layer))
        crop: Box | None = None
        if extent != EXTENTS[0]:
            crop = crop_in_view(viewer, layer, axes, only_frame=extent == EXTENTS[1])
        boundary = others.get("boundary map")
        if boundary and not (
            boundary.ndim == len(axes) - 1 if "C" in axes else same_grid(boundary, layer)
        ):
            raise ValueError(
                f"The layer '{boundary.name}' must have the shape and the position of "
                f"'{layer.name}'"
            )
        guides = {
            name: guide_array(one, layer, axes, crop)
            for name, one in others.items()
            if name != "boundary map"
        }
        origin = Origin(layer, crop, typed, has_map=bool(boundary))
        map_source = boundary and Source.of(boundary, [boundary], None)
        return cls(
            origin, source, axes, changes, guides, map_source, Placement.of(layer, axes, crop)
        )

    @property
    def pixels(self) -> int:
        sides = shape_of(self.origin.crop) if self.origin.crop else self.source.image.data.shape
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
        fitted = fit(image, Settings(), changes)
        if "axes" in self.changes and self.source.image.axes not in (None, self.axes):
            fitted = replace(fitted, settings=replace(fitted.settings, axes_for="all"))
        return fitted

    def for_files(self) -> Fitted:
        """As described, with channels numbered as in the file, of which layers may be missing."""
        fitted, numbers = self.described(), self.source.numbers
        if "C" in self.axes or not numbers:
            return fitted
        picks = tuple(numbers[index] for index in fitted.frames()[0].channels or (0,))
        axes = self.source.file_axes(self.axes)
        return replace(fitted, settings=replace(fitted.settings, channel=picks, axes=axes))

    def steps(self, corrections: tuple[Correction, ...], made_on: str, out: Path | None) -> Ready:
        """The corrections are replayed if the image still has the fingerprint ``made_on``."""
        fitted, crop = self.described(), self.origin.crop
        image = measured = replace(fitted.image, data=self.source.pixels(crop))
        settings = fitted.settings
        if self.boundary:
            crop = crop and tuple(
                part for part, axis in zip(crop, self.axes, strict=True) if axis != "C"
            )
            image = replace(
                image, data=self.boundary.pixels(crop), axes=image.label_axes, channel_names=None
            )
            if image.label_shape != measured.label_shape:
                raise ValueError(
                    f"The boundary map has shape {image.label_shape}, but must have "
                    f"{measured.label_shape}"
                )
            settings = replace(settings, content="boundaries", channel=None, axes=image.axes)
        mark = "" if out else fingerprint(measured)
        fitted = replace(fitted, image=image, settings=settings)
        result = run(fitted, Guides.of(image, **self.guides), corrections * (mark == made_on), out)
        compile_display()
        return Ready.of(replace(result, measured=measured), mark)
