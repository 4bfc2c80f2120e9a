"""All that a run needs, taken from the window at one moment."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..corrections.correction import Correction
from ..corrections.file import fingerprint
from ..images.boxes import shape_of
from ..images.image import Image, Outline
from ..planning.guides import Guides
from ..planning.request import Request
from ..results.importing import imported
from ..results.making import run
from ..runtime.arrays import Box
from ..settings.kinds import NONE
from ..settings.options import Settings, given
from .guides import BOUNDARY_MAP, OTHER_LABELS, guide_array
from .output import Origin, Ready
from .placement import Placement, crop_in_view
from .private import compile_display
from .source import Source, channel_layers, same_grid

WHOLE_IMAGE = "whole image"
THIS_FRAME = "this frame"
EXTENTS = (WHOLE_IMAGE, THIS_FRAME, "this view")


@dataclass(frozen=True)
class Order:
    origin: Origin
    source: Source
    axes: str  # of the layer
    keywords: dict[str, Any]
    guides: dict[str, Any]  # arrays
    boundary: Source | None
    placement: Placement

    @classmethod
    def of(
        cls,
        viewer: Any,
        layer: Any,
        typed: dict[str, Any],
        extent: str,
        others: dict[str, Any],
        *,
        alone: bool = False,
    ) -> Order:
        """``others`` are the layers chosen as guides, or as the boundary map.

        With ``alone``, the layer is segmented without the other channels of its image.
        """
        if typed["one_per_seed"] and "seeds" not in others:
            raise ValueError(
                "Choose a layer of seeds under 'Other layers', or untick 'one per seed'"
            )
        keywords = dict(typed)
        split = channel_layers(layer, viewer.layers)
        source = Source.of(layer, split, keywords.get("axes"))
        axes = (
            Image(source.image.data, keywords.get("axes", source.image.axes)).checked().axis_letters
        )
        if "C" in axes:
            source = replace(source, channels=[])
        if source.channels and alone:
            keywords.setdefault("channel", split.index(layer))
        crop = None
        if extent != WHOLE_IMAGE:
            crop = crop_in_view(viewer, layer, axes, only_frame=extent == THIS_FRAME)
        guides = {
            name: guide_array(other, layer, axes, crop)
            for name, other in others.items()
            if name != BOUNDARY_MAP
        }
        return cls(
            origin=Origin(layer, crop, typed, dict(others)),
            source=source,
            axes=axes,
            keywords=keywords,
            guides=guides,
            boundary=_boundary_source(others.get(BOUNDARY_MAP), layer, axes),
            placement=Placement.of(layer, axes, crop),
        )

    @property
    def pixels(self) -> int:
        sides = shape_of(self.origin.crop) if self.origin.crop else self.source.image.data.shape
        return math.prod(self._without_channels(sides))

    def _without_channels(self, by_axis: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(one for one, axis in zip(by_axis, self.axes, strict=True) if axis != "C")

    def request(self) -> Request:
        """For the whole image, without its pixels."""
        image = self.source.image
        keywords = dict(self.keywords)
        if self.source.channels:
            keywords.pop("axes", None)
            stacked = Outline((len(self.source.channels), *image.data.shape), image.data.dtype)
            image = replace(
                image, data=stacked, axes="C" + self.axes, channel_names=self.source.names
            )
        request = Request.of(image, Settings(), keywords)
        if "axes" in self.keywords:
            overrule = self.source.image.axes not in (None, self.axes)
            settings = given(request.settings, "axes", request.image.axes, overrule=overrule)
            return replace(request, settings=settings)
        return request

    def request_with_pixels(self) -> Request:
        request = self.request()
        pixels = self.source.pixels(self.origin.crop)
        levels = self.source.levels(self.origin.crop)
        return replace(request, image=replace(request.image, data=pixels, levels=levels))

    def settings_for_files(self) -> Settings:
        """With channels numbered as in the file, of which layers may be missing."""
        request = self.request()
        numbers = self.source.numbers
        if "C" in self.axes or not numbers:
            return request.settings
        picks = tuple(numbers[index] for index in request.channels)
        nuclei = request.settings.nuclei
        if nuclei is not None and nuclei != NONE:
            nuclei = numbers[request.image.channel_number(nuclei)]
        axes = self.source.file_axes(self.axes)
        return replace(request.settings, channel=picks, nuclei=nuclei, axes=axes)

    def carry_out(
        self, corrections: tuple[Correction, ...], made_on: str, out: Path | None
    ) -> Ready:
        """The corrections are replayed if the image still has the fingerprint ``made_on``."""
        request = self.request_with_pixels()
        measured = request.image
        if self.boundary:
            request = self._on_boundary_map(request, self.boundary)
        mark = fingerprint(measured)
        if mark != made_on:
            corrections = ()
        if OTHER_LABELS in self.guides:
            made = imported(request, self.guides[OTHER_LABELS], corrections, out)
        else:
            made = run(request, Guides.of(request.image, **self.guides), corrections, out)
        compile_display()
        return Ready.of(replace(made, measured=measured), mark)

    def _on_boundary_map(self, request: Request, boundary: Source) -> Request:
        crop: Box | None = self.origin.crop and self._without_channels(self.origin.crop)
        axes = request.image.label_axes
        image = replace(
            request.image, data=boundary.pixels(crop), levels=(), axes=axes, channel_names=None
        )
        if image.label_shape != request.image.label_shape:
            raise ValueError(
                f"The boundary map has shape {image.label_shape}, but must have "
                f"{request.image.label_shape}"
            )
        settings = replace(request.settings, content="boundaries", channel=None, axes=axes)
        return replace(request, image=image, settings=settings)


def _boundary_source(boundary: Any, layer: Any, axes: str) -> Source | None:
    if boundary is None:
        return None
    fits = boundary.ndim == len(axes) - 1 if "C" in axes else same_grid(boundary, layer)
    if not fits:
        raise ValueError(
            f"The layer '{boundary.name}' must have the shape and the position of '{layer.name}'"
        )
    return Source.of(boundary, [boundary], None)
