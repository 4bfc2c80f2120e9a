"""Settings applied to one image, before any of its pixels is read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..images import units
from ..images.frames import Frame
from ..images.image import Image, is_ambiguous
from ..models.model import Model
from ..settings.kinds import AUTO, NONE
from ..settings.model_option import to_run
from ..settings.options import LENGTHS, Settings, changed
from .calibration import calibrate, length_ratio, settle

PIXEL = "pixel"
SMALLEST_SIZE = 2.0  # pixels; the detector is made for 6 to 400
LARGEST_SIZE = 4000.0


@dataclass(frozen=True)
class Request:
    """An image with known axes, and settings in its unit. Content and size may still be open."""

    image: Image
    settings: Settings
    model: Model
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        nuclei = self.settings.nuclei
        if nuclei is not None and nuclei != NONE:
            self.image.channel_number(nuclei)
            if self.image.sizes["C"] == 1:
                raise ValueError(
                    "nuclei names the channel of the nuclei beside one of their cells, but the "
                    "image has one channel. For a ring around each nucleus, give grow"
                )
        size = self.settings.size
        if size and not SMALLEST_SIZE <= self.image.in_pixels(size) <= LARGEST_SIZE:
            raise ValueError(
                f"size {size:g} is {self.image.in_pixels(size):g} pixels, but must be "
                f"{SMALLEST_SIZE:g} to {LARGEST_SIZE:g}. It is in the unit of the spacing"
            )

    @classmethod
    def of(
        cls, image: Image, settings: Settings, keywords: Mapping[str, Any] | None = None
    ) -> Request:
        """``keywords`` overrule both the image and the settings."""
        keywords = keywords or {}
        asked = changed(Settings(), keywords)
        if "overrule" in keywords:
            settings = replace(settings, overrule=asked.overrule)
        axes = settle("axes", image, settings, asked.axes)
        image, spacing = calibrate(image, settings, asked)
        image = replace(image, axes=axes.value).checked()
        model = to_run(asked.model or settings.model)
        if model.taught and isinstance(asked.model, Model):  # it brings its own
            settings = replace(settings, content=AUTO, size=None)

        notes = [*image.notes, axes.note, spacing.note, model_note(settings.model, model)]
        if axes.value is None and is_ambiguous(tuple(image.data.shape)):
            notes.append(f"The image does not state its axes: {image.axes} was assumed.")
        values = dict(keywords)
        for name in LENGTHS:
            if name not in keywords and getattr(settings, name):
                ratio, note = length_ratio(settings, image)
                values[name] = getattr(settings, name) * ratio
                notes.append(note)
            elif asked.unit and not units.symbol(asked.unit) and getattr(asked, name):
                values[name] = getattr(asked, name) * image.pixel

        sources = {"axes": axes.source, "spacing": spacing.source}
        is_read = image.name is not None or bool(settings.from_image)
        values |= {
            "model": model,
            "axes": image.axes,
            "spacing": image.spacing,
            "unit": image.unit or (None if image.spacing else PIXEL),
            "overrule": [name for name in sources if sources[name] == "overruled"],
            "from_image": [name for name in sources if sources[name] == "image" and is_read],
        }
        distinct_notes = tuple(dict.fromkeys(filter(None, notes)))
        return cls(image, changed(settings, values), model, distinct_notes)

    @property
    def channels(self) -> tuple[int, ...]:
        """The numbers of those to segment."""
        picks = self.settings.channel or range(self.image.sizes["C"])
        return tuple(sorted({self.image.channel_number(pick) for pick in picks}))

    def frame(self, time: int) -> Frame:
        return Frame(self.image, time, self.channels if self.settings.channel else None)


def model_note(named: Model | str | None, model: Model) -> str:
    """A warning, if settings name another model than the one that runs."""
    if not isinstance(named, str) or model.taught or named == model.name:
        return ""
    return (
        f"The settings were made with the model {named}, and this version has {model.name}: "
        "the labels may differ somewhat from those of that time."
    )
