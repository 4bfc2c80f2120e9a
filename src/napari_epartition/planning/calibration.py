"""Whose axes and pixel size hold, and what the settings' lengths are in the image's unit.

An image keeps the axes and pixel size that it states and takes those it lacks from the user,
unless the user overrules it.
"""

import math
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from ..images import units
from ..images.image import Image
from ..settings.options import Settings


class Settled(NamedTuple):
    """The axes or the spacing that hold for one image."""

    value: Any  # None if nobody knows it
    source: Literal["image", "filled in", "overruled"]
    note: str = ""


def settle(name: str, image: Image, settings: Settings, keyword: Any = None) -> Settled:
    """``name`` is "axes" or "spacing". A keyword, a flag or a typed value always overrules."""
    stated = getattr(image, name)
    if keyword is not None:
        if stated in (None, keyword):
            return Settled(keyword, "filled in")
        note = f"The given {name} {_shown(keyword)} overrules the image's {_shown(stated)}."
        return Settled(keyword, "overruled", note if _differ(keyword, stated) else "")

    offered = _offered(name, image, settings)
    if offered is None:
        return Settled(stated, "image")
    source: Any = "overruled" if name in settings.overrule else "filled in"
    if stated is None:
        note = f"The file does not state its {name}: {_shown(offered)} came from the settings."
        if name in settings.from_image:
            source = "image"
        return Settled(offered, source, note if image.name else "")
    if source == "overruled":
        note = f"The {name} {_shown(offered)} came from the settings, not the image's"
        note = f"{note} {_shown(stated)}."
        return Settled(offered, source, note if _differ(offered, stated) else "")
    note = f"The image keeps its own {name} {_shown(stated)}: the settings have {_shown(offered)}."
    return Settled(stated, "image", note if _differ(offered, stated) else "")


def _offered(name: str, image: Image, settings: Settings) -> Any:
    """The settings' value, unless it describes another image."""
    value = getattr(settings, name)
    is_bare_array = image.name is None and getattr(image, name) is None
    if name in settings.from_image and name not in settings.overrule and not is_bare_array:
        return None
    if name == "axes" and value and image.name and len(value) != len(image.data.shape):
        return None
    return value


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else " x ".join(f"{step:.4g}" for step in value)


def _differ(first: Any, second: Any) -> bool:
    """A spacing of three numbers agrees with one of two, if its y and x do."""
    if isinstance(first, str):
        return bool(first != second)
    shared = min(len(first), len(second))
    return _shown(first[-shared:]) != _shown(second[-shared:])


def calibrate(image: Image, settings: Settings, keywords: Settings) -> tuple[Image, Settled]:
    """The image with the spacing that holds.

    That is in the keywords' unit; else in that of the settings, where the image's can be turned
    into it; else in the image's.
    """
    unit = units.symbol(settings.unit)
    if unit and image.spacing and units.factor(image.unit, unit):
        image = image.calibrated(unit=unit)
    spacing = settle("spacing", image, settings, keywords.spacing)
    if keywords.spacing:
        return image.calibrated(keywords.spacing, keywords.unit or unit), spacing
    if spacing.value is not image.spacing:
        image = replace(image, spacing=spacing.value, unit=unit)
    return image.calibrated(unit=keywords.unit), spacing


def length_ratio(settings: Settings, image: Image) -> tuple[float, str]:
    """What turns the settings' lengths into the image's unit, and a note if that is a guess."""
    if settings.spacing is None and settings.unit is None:
        return 1.0, ""
    if settings.spacing is None and units.symbol(settings.unit) is None:  # they are in pixels
        return image.pixel, ""
    if image.spacing and (ratio := units.factor(settings.unit, image.unit)):
        return ratio, ""
    if settings.spacing is None:
        raise ValueError(
            f"The settings give lengths in {settings.unit}, but the size of this image's pixels "
            "is not known in that unit: give its spacing"
        )
    pixel = math.sqrt(math.prod(settings.spacing[-2:]))
    unit = settings.unit or "the unit of the other lengths"
    return image.pixel / pixel, f"The pixel size is not known in {unit}, so sizes are in pixels."
