"""Fit settings to one image: whose axes and spacing hold, and what the lengths are in its unit."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..images import units
from ..images.frames import Frame
from ..images.image import Image, is_ambiguous
from .settings import LENGTHS, Settings

PIXEL = "pixel"


@dataclass(frozen=True)
class Fitted:
    """An image with known axes, and settings that state its axes, spacing and unit."""

    image: Image
    settings: Settings
    notes: tuple[str, ...] = ()
    guessed: bool = False  # the axes were assumed, and others would give another result

    def in_pixels(self, length: float) -> float:
        """Rounded, so that the same length in another unit gives the same labels."""
        return float(f"{length / self.image.pixel:.6g}")

    def frames(self) -> list[Frame]:
        channels = self._channels()
        return [Frame(self.image, time, channels) for time in range(self.image.sizes["T"])]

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
    """``changes`` overrule both the image and the settings, and their lengths are in its unit."""
    asked = Settings().changed(changes)
    notes = []

    def settle(name: str) -> tuple[Any, str]:
        """The axes or the spacing, and the scope with which a rerun gets the same."""
        stated, given, scope = (
            getattr(image, name),
            getattr(asked, name),
            getattr(settings, f"{name}_for"),
        )
        if given is not None:
            return given, "all" if stated not in (None, given) else "unstated"
        stored = getattr(settings, name)
        if name == "axes" and stored and len(stored) != len(image.data.shape) and image.name:
            stored = None
        if stored is None or (scope != "all" and stated is not None):
            return stated, "arrays" if image.name else "unstated"
        if scope == "arrays" and image.name:
            return None, scope
        if image.name and stated is None:
            notes.append(
                f"The file does not state its {name}: {stored} was taken from the settings."
            )
        return stored, scope

    (axes, axes_for), (spacing, spacing_for) = settle("axes"), settle("spacing")
    own_unit = units.symbol(settings.unit if spacing is settings.spacing else image.unit)
    unit = units.symbol(asked.unit) if asked.unit else own_unit if spacing else None
    if asked.unit and spacing and not asked.spacing and own_unit:
        ratio = units.factor(own_unit, unit)
        if ratio is None and unit:
            raise ValueError(
                f"The image's spacing is in {own_unit}, which cannot be turned into {unit}"
            )
        spacing = tuple(
            step * (ratio or 1 / replace(image, spacing=spacing).pixel) for step in spacing
        )
    result = replace(image, axes=axes, spacing=spacing, unit=unit).checked()

    guessed = axes is None and is_ambiguous(tuple(image.data.shape))
    if guessed:
        notes.append(f"The image does not state its axes: {result.axes} was assumed.")
    if result.sizes["Z"] > 1 and not spacing:
        notes.append("The volume has no spacing: cubic voxels were assumed.")
    lengths = {
        name: getattr(settings, name)
        for name in LENGTHS
        if getattr(settings, name) and name not in changes
    }
    if lengths:
        ratio, note = length_ratio(settings, result)
        lengths = {name: length * ratio for name, length in lengths.items()}
        notes += note
    stated = {
        "axes": result.axes,
        "spacing": result.spacing,
        "unit": unit or (None if spacing else PIXEL),
    }
    scopes = {"axes_for": axes_for, "spacing_for": spacing_for}
    return Fitted(
        result, settings.changed(lengths | scopes | dict(changes) | stated), tuple(notes), guessed
    )


def length_ratio(settings: Settings, image: Image) -> tuple[float, list[str]]:
    """What turns the settings' lengths into the image's unit, and what that assumed."""
    if settings.unit is None and settings.spacing is None:
        return 1.0, []
    if settings.unit and units.symbol(settings.unit) is None and not settings.spacing:
        return image.pixel, []
    ratio = units.factor(settings.unit, image.unit) if image.spacing else None
    if ratio is not None:
        return ratio, []
    if settings.spacing is None:
        raise ValueError(
            f"The settings give lengths in {settings.unit}, but the size of this image's pixels "
            "is not known in that unit: give its spacing"
        )
    note = (
        "The pixel size is not known in the settings' unit, so their lengths were kept in pixels."
    )
    return image.pixel / math.sqrt(math.prod(settings.spacing[-2:])), [note]
