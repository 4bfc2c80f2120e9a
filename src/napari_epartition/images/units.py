"""Units of length, as microscopes and people spell them."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from ..runtime.words import significant


class Unit(NamedTuple):
    symbol: str
    name: str  # as in OME-Zarr
    micrometres: float
    spellings: tuple[str, ...] = ()


UNITS = (
    Unit("Å", "angstrom", 1e-4),
    Unit("nm", "nanometer", 1e-3),
    Unit("µm", "micrometer", 1.0, ("um", "micron")),
    Unit("mm", "millimeter", 1e3),
    Unit("cm", "centimeter", 1e4),
    Unit("m", "meter", 1e6),
    Unit("in", "inch", 25400.0),
)

SECONDS = {
    **dict.fromkeys(("ns", "nanosecond"), 1e-9),
    **dict.fromkeys(("us", "µs", "usec", "microsecond"), 1e-6),
    **dict.fromkeys(("ms", "msec", "millisecond"), 1e-3),
    **dict.fromkeys(("s", "sec", "second"), 1.0),
    **dict.fromkeys(("min", "minute"), 60.0),
    **dict.fromkeys(("h", "hr", "hour"), 3600.0),
    **dict.fromkeys(("d", "day"), 86400.0),
}

COARSEST_PIXEL = 15.0  # µm: a coarser pixel in a resolution tag is a screen's or a printer's


def find(text: str | None) -> Unit | None:
    word = (text or "").strip().casefold().removesuffix("s").replace("metre", "meter")
    for unit in UNITS:
        if word in (unit.symbol.casefold(), unit.name, *unit.spellings):
            return unit
    return None


def symbol(text: str | None) -> str | None:
    """One spelling for each unit; None for pixels."""
    if not text or text.strip().lower() in ("pixel", "pixels", "px", "dimensionless"):
        return None
    return unit.symbol if (unit := find(text)) else text.strip()


def factor(source: str | None, target: str | None) -> float | None:
    """What turns lengths in one unit into another; None if that is not known."""
    source_unit = find(source)
    target_unit = find(target)
    if source_unit and target_unit:
        return source_unit.micrometres / target_unit.micrometres
    return 1.0 if symbol(source) == symbol(target) else None


def in_seconds(time: float, unit: str | None) -> float | None:
    word = (unit or "").strip().lower()
    ratio = SECONDS.get(word) or SECONDS.get(word.removesuffix("s"))
    return ratio and significant(time * ratio, 12)


def calibration(
    lengths: Mapping[str, tuple[float | None, str | None]], axes: str
) -> tuple[tuple[float, ...] | None, str | None]:
    """Spacing and unit, from what a file states for each axis. Steps of 1 in no unit say
    nothing.
    """
    x, unit = lengths.get("X", (None, None))
    steps = []
    for axis in "ZYX" if "Z" in axes else "YX":
        step, own = lengths.get(axis, (None, None))
        if step is not None and 0 < abs(step) < math.inf:
            steps.append(abs(step) * (factor(own or unit, unit) or 1.0))
    is_print = find(unit) == find("inch") and (x or 0) * 25400 >= COARSEST_PIXEL
    if not x or is_print or len(steps) < 2 or (symbol(unit) is None and set(steps) == {1.0}):
        return None, None
    return tuple(steps), symbol(unit)
