"""Every option, once. The widget, the flags and the settings file are derived from this."""

import difflib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from ..models.model import Model
from ..runtime.files import refuse_existing
from . import file, kinds
from .kinds import AUTO, Kind
from .model_option import as_model, refer_to, with_model_loaded

CALIBRATION = ("axes", "spacing")  # the options that an image can state for itself


class Option(NamedTuple):
    kind: Kind
    label: str
    help: str


def option(default: Any, kind: Kind, label: str, help: str, *, compare: bool = True) -> Any:
    return field(default=default, compare=compare, metadata={"option": Option(kind, label, help)})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to segment. Lengths are in ``unit``. ``None`` leaves a choice to the image.

    The options are described under `segment`, which takes each of them as a keyword. An image
    keeps the axes and pixel size that it states and takes those it lacks from here, unless
    ``overrule`` names them.

    Examples
    --------
    >>> Settings(content="objects", size=12, unit="µm").size
    12.0
    """

    content: str = option(
        AUTO,
        kinds.choice(AUTO, "objects", "cells", "tissue", "color", "boundaries"),
        "content",
        "What the image shows. objects: nuclei or cells on a background. cells: whole cells, "
        "beside a stain of their nuclei. tissue: cells or grains that fill the field. color: "
        "regions of like colour, as in a photograph. boundaries: the image is another tool's map "
        "of borders.",
    )
    size: float | None = option(None, kinds.SIZE, "size", "How wide a typical cell or nucleus is.")
    granularity: float = option(
        0.0,
        kinds.FRACTION,
        "fewer / more",
        "Below 0, weak borders are dropped and there are fewer regions. Above 0, there are more.",
    )
    channel: tuple[int | str, ...] | None = option(
        None,
        kinds.CHANNELS,
        "channels",
        "The channels to segment, by number (from 0) or name. All are measured either way.",
    )
    nuclei: int | str | None = option(
        None,
        kinds.NUCLEI,
        "nuclei",
        "The channel that shows the nuclei of whole cells, by number or name; or none.",
    )
    nucleus_size: float | None = option(
        None, kinds.SIZE, "nucleus size", "How wide a typical one of those nuclei is."
    )
    axes: str | None = option(
        None,
        kinds.AXES,
        "axes",
        "What each axis of the image is, in order: T time, C channel, Z depth, Y and X.",
    )
    spacing: tuple[float, ...] | None = option(
        None,
        kinds.SPACING,
        "pixel size",
        "The size of a pixel: one number if it is square, else y, x; in a volume z, y, x.",
    )
    unit: str | None = option(
        None,
        kinds.TEXT,
        "unit",
        "The unit of the pixel size and of every other length, such as µm.",
    )
    min_size: float = option(
        0.0,
        kinds.LENGTH,
        "drop below",
        "Drop objects that are less wide than this (as a disc or ball).",
    )
    max_size: float = option(
        0.0, kinds.LENGTH, "drop above", "Drop objects that are wider than this. 0 keeps all."
    )
    drop_edge: bool = option(
        False, kinds.FLAG, "drop at edge", "Drop objects that the image's edge cuts off."
    )
    grow: float = option(
        0.0,
        kinds.LENGTH,
        "grow by",
        "Grow each object by this distance under the same id, as for the cytoplasm around a "
        "nucleus.",
    )
    positive: str | None = option(
        None,
        kinds.GATE,
        "positive if",
        "Adds the column 'positive' to the table, by a rule such as intensity_mean > 300.",
    )
    one_per_seed: bool = option(
        False,
        kinds.FLAG,
        "one per seed",
        "With seeds: make one region for each, with its id, and leave out cells without one.",
    )
    superpixels: bool = option(
        True,
        kinds.FLAG,
        "use superpixels",
        "Group pixels into small pieces first. Without that, every pixel is decided on: "
        "much slower.",
    )
    solver: str = option(
        "fast",
        kinds.choice("fast", "expansion"),
        "solver",
        "fast suits every image. expansion is the published algorithm, for small images.",
    )
    tile: int | None = option(
        None,
        kinds.whole_number(16, 8192),
        "tile",
        "Work in tiles with sides of this many pixels. Large images are tiled by themselves.",
    )
    overrule: tuple[str, ...] = option(
        (),
        kinds.some_of(*CALIBRATION),
        "overrule",
        "axes, spacing or both: these settings hold even for an image that states its own.",
    )
    from_image: tuple[str, ...] = option(
        (),
        kinds.some_of(*CALIBRATION),
        "from the image",
        "A record of which of axes and spacing were read from a file. No other file takes them.",
    )
    model: Model | str | None = option(  # noqa: RUF009
        None,
        kinds.MODEL,
        "model",
        "The file of a learnt model. It brings its content and size.",
        compare=False,
    )

    def __post_init__(self) -> None:
        for item in fields(self):
            value = getattr(self, item.name)
            if value is item.default:
                continue
            is_open = value is None or (isinstance(value, str) and value == AUTO)
            if is_open and item.default is None:
                value = None
            elif item.name == "model":
                value = as_model(value)
            else:
                value = OPTIONS[item.name].kind.checked(item.name, value)
            object.__setattr__(self, item.name, value)
        if 0 < self.max_size < self.min_size:
            raise ValueError(f"max_size {self.max_size:g} is below min_size {self.min_size:g}")

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a TOML file that ``settings=`` and ``--settings`` read."""
        path = Path(path)
        if not overwrite:
            refuse_existing(path)
        file.write(path, values_of(self) | refer_to(self.model, path.parent), overwrite=overwrite)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Settings:
        """Read a file that `save`, the widget or a folder run wrote, in this version or before."""
        try:
            values = file.read(Path(path))
            return changed(cls(), with_model_loaded(values, Path(path).parent))
        except (ValueError, RecursionError) as error:
            raise ValueError(f"Cannot use the settings in {path}: {error}") from error


OPTIONS: dict[str, Option] = {item.name: item.metadata["option"] for item in fields(Settings)}
LENGTHS = tuple(name for name, one in OPTIONS.items() if one.kind in (kinds.SIZE, kinds.LENGTH))


def values_of(settings: Settings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in OPTIONS}


def changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """With other values, by names that a user may have mistyped."""
    for name in changes:
        if name not in OPTIONS:
            similar = difflib.get_close_matches(name.lower(), OPTIONS, 1)
            hint = f"; did you mean {similar[0]!r}?" if similar else ""
            raise ValueError(f"{name!r} is not a setting{hint}")
    return replace(settings, **changes)


def given(settings: Settings, name: str, value: Any, *, overrule: bool) -> Settings:
    """With axes or a spacing that the user gave."""
    overruling = set(settings.overrule) - {name}
    if overrule:
        overruling.add(name)
    read = set(settings.from_image) - {name}
    return changed(settings, {name: value, "overrule": [*overruling], "from_image": [*read]})


def parse(name: str, text: str) -> Any:
    """An option's value from what was typed in a flag or a text box."""
    return OPTIONS[name].kind.parse(name, text)
