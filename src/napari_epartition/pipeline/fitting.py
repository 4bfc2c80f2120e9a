"""Fit settings to one image: whose axes and spacing hold, and what the lengths are in its unit."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..images import units
from ..images.frames import Frame
from ..images.image import Image, is_ambiguous
from ..models.model import Model, built_in
from .settings import LENGTHS, Settings

PIXEL = "pixel"
SIZES = (2.0, 4000.0)  # pixels; the detector is made for 6 to 400


@dataclass(frozen=True)
class Fitted:
    """An image with known axes, and settings that state its axes, spacing and unit."""

    image: Image
    settings: Settings
    notes: tuple[str, ...] = ()
    guessed: bool = False  # the axes were assumed, and others would give another result
    z_step: float = 1.0  # estimated, in pixels of the plane, if the image states none

    def __post_init__(self) -> None:
        size = self.settings.size
        if size and not SIZES[0] <= self.in_pixels(size) <= SIZES[1]:
            raise ValueError(
                f"size {size:g} is {self.in_pixels(size):g} pixels, but must be {SIZES[0]:g} to "
                f"{SIZES[1]:g}. It is in the unit of the spacing"
            )

    @property
    def model(self) -> Model:
        return built_in()

    def in_pixels(self, length: float) -> float:
        """Rounded, so that the same length in another unit gives the same labels."""
        return float(f"{length / self.image.pixel:.6g}")

    def frames(self) -> list[Frame]:
        channels = self._channels()
        times = range(self.image.sizes["T"])
        return [Frame(self.image, time, channels, self.z_step) for time in times]

    def _channels(self) -> tuple[int, ...] | None:
        if self.settings.channel is None:
            return None
        names, total = self.image.channel_names or (), self.image.sizes["C"]
        picks = [names.index(pick) if pick in names else pick for pick in self.settings.channel]
        for pick in picks:
            if isinstance(pick, str) or not -total <= pick < total:
                raise ValueError(
                    f"There is no channel {pick!r}: with axes {self.image.axes} the image has "
                    f"{total}, numbered from 0" + f" and named {', '.join(names)}" * bool(names)
                )
        return tuple(sorted({int(pick) % total for pick in picks}))


def fit(image: Image, settings: Settings, changes: Mapping[str, Any]) -> Fitted:
    """``changes`` overrule both the image and the settings.

    The result is in their unit; else in that of the settings, where the image's can be turned
    into it; else in the image's. So are the lengths among the changes.
    """
    asked, notes = Settings().changed(changes), list(image.notes)
    axes, axes_for = _settle("axes", image, settings, asked.axes, notes)
    stored_unit = units.symbol(settings.unit)
    if stored_unit and units.factor(image.unit, stored_unit) and image.spacing:
        image = image.calibrated(unit=stored_unit)
    spacing, spacing_for = _settle("spacing", image, settings, asked.spacing, notes)
    if asked.spacing:
        fitted = image.calibrated(spacing, asked.unit or stored_unit)
    else:
        own = spacing is image.spacing
        fitted = replace(
            image, spacing=spacing, unit=image.unit if own else stored_unit
        ).calibrated(unit=asked.unit)
    fitted = replace(fitted, axes=axes).checked()

    guessed = axes is None and is_ambiguous(tuple(image.data.shape))
    if guessed:
        notes.append(f"The image does not state its axes: {fitted.axes} was assumed.")
    notes += model_notes(changes.get("model", settings.model))
    values = dict(changes)
    for name in LENGTHS:
        if name not in changes and (length := getattr(settings, name)):
            values[name] = length * _length_ratio(settings, fitted, notes)
        elif asked.unit and not units.symbol(asked.unit) and getattr(asked, name):
            values[name] = getattr(asked, name) * fitted.pixel
    stated = {
        "model": built_in().name,
        "axes": fitted.axes,
        "spacing": fitted.spacing,
        "unit": fitted.unit or (None if spacing else PIXEL),
    }
    values = {"axes_for": axes_for, "spacing_for": spacing_for} | values | stated
    return Fitted(fitted, settings.changed(values), tuple(dict.fromkeys(notes)), guessed)


def model_notes(named: str | None) -> list[str]:
    """A warning, if settings name another model than the one that runs."""
    if named in (None, built_in().name):
        return []
    return [
        f"The settings were made with the model {named}, and this version has {built_in().name}: "
        "the labels may differ somewhat from those of that time."
    ]


def _settle(
    name: str, image: Image, settings: Settings, given: Any, notes: list[str]
) -> tuple[Any, str]:
    """The axes or the spacing, and the scope with which a rerun gets the same."""
    stated, stored, scope = (
        getattr(image, name),
        getattr(settings, name),
        getattr(settings, f"{name}_for"),
    )
    if given is not None:
        if stated and _shown(given, len(stated)) != _shown(stated, len(given)):
            notes.append(
                f"The given {name} {_shown(given)} overrules the image's {_shown(stated)}."
            )
        return given, "all" if stated not in (None, given) else "unstated"
    if name == "axes" and stored and len(stored) != len(image.data.shape) and image.name:
        stored = None
    if stored and stated and _shown(stored, len(stated)) != _shown(stated, len(stored)):
        used, other = (stored, stated) if scope == "all" else (stated, stored)
        whose = (
            "from the settings, not the image's"
            if scope == "all"
            else "from the image, not the settings'"
        )
        notes.append(f"The {name} {_shown(used)} came {whose} {_shown(other)}: see {name}_for.")
    if stored is None or (scope != "all" and stated is not None):
        return stated, "arrays" if image.name else "unstated"
    if scope == "arrays" and image.name:
        return None, scope
    if image.name and stated is None:
        notes.append(
            f"The file does not state its {name}: {_shown(stored)} came from the settings."
        )
    return stored, scope


def _shown(value: Any, last: int = 5) -> str:
    return value if isinstance(value, str) else " x ".join(f"{step:.4g}" for step in value[-last:])


def _length_ratio(settings: Settings, image: Image, notes: list[str]) -> float:
    """What turns the settings' lengths into the image's unit."""
    if settings.unit is None and settings.spacing is None:
        return 1.0
    if settings.unit and units.symbol(settings.unit) is None and not settings.spacing:
        return image.pixel
    if image.spacing and (ratio := units.factor(settings.unit, image.unit)):
        return ratio
    if settings.spacing is None:
        raise ValueError(
            f"The settings give lengths in {settings.unit}, but the size of this image's pixels "
            "is not known in that unit: give its spacing"
        )
    notes.append(
        "The pixel size is not known in the settings' unit, so their lengths were kept in pixels."
    )
    return image.pixel / math.sqrt(math.prod(settings.spacing[-2:]))
