"""Every option, once. The widget, the flags and the settings file are derived from this."""

from __future__ import annotations

import difflib
import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..images.image import check_axes, check_spacing
from ..runtime.files import whole_file

FORMAT = 2
FIRST_MODEL = "built-in-24138cb"  # what made all the files of format 1, which name no model
AUTO = "auto"  # how a file or a flag writes None
LONGEST = 1e9


class Option(NamedTuple):
    kind: str  # choice, number, length, whole, flag, text, axes, spacing or channel
    label: str
    help: str
    choices: tuple[str, ...] = ()
    limits: tuple[float, float] = (0, LONGEST)

    def checked(self, name: str, value: Any) -> Any:
        """The value in its standard type, or an error that names the option."""
        is_flag = isinstance(value, bool | np.bool_)
        match self.kind:
            case "axes":
                return check_axes(value)
            case "spacing":
                return check_spacing(value)
            case "choice":
                if isinstance(value, str) and value in self.choices:
                    return value
                wanted = "one of " + ", ".join(map(repr, self.choices))
            case "flag":
                if is_flag:
                    return bool(value)
                wanted = "true or false"
            case "text":
                if isinstance(value, str) and value.isprintable():
                    return value
                wanted = "text"
            case "channel":
                picks = tuple(value) if isinstance(value, list | tuple | range) else (value,)
                if picks and all(
                    isinstance(p, str | Integral) and not isinstance(p, bool) for p in picks
                ):
                    return tuple(p if isinstance(p, str) else int(p) for p in picks)
                wanted = "a channel's number (from 0) or name, or a list of them"
            case _:
                low, high = self.limits
                whole = self.kind == "whole"
                kind: Any = Integral if whole else Real
                if isinstance(value, kind) and not is_flag and low <= value <= high:
                    return int(value) if whole else float(value)
                wanted = f"a {'whole ' * whole}number from {low:g} to {high:g}"
        raise ValueError(f"{name} must be {wanted}, not {value!r}")


def option(default: Any, *args: Any, compare: bool = True, **kwargs: Any) -> Any:
    return field(default=default, compare=compare, metadata={"option": Option(*args, **kwargs)})


SCOPES = ("arrays", "unstated", "all")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to segment. Lengths are in ``unit``. ``None`` leaves a choice to the image."""

    content: str = option(
        AUTO, "choice", "content",
        "What the image shows. objects: nuclei or cells on a background. cells: whole cells, "
        "beside a stain of their nuclei. tissue: cells or grains "
        "that fill the field. color: regions of like colour, as in a photograph. boundaries: the "
        "image is another tool's map of borders.",
        (AUTO, "objects", "cells", "tissue", "color", "boundaries"),
    )  # fmt: skip
    size: float | None = option(
        None, "length", "size", "How wide a typical cell or nucleus is.", limits=(1e-12, LONGEST)
    )
    granularity: float = option(
        0.0, "number", "fewer / more",
        "Below 0, weak borders are dropped and there are fewer regions. Above 0, there are more.",
        limits=(-1, 1),
    )  # fmt: skip
    channel: tuple[int | str, ...] | None = option(
        None, "channel", "channels",
        "The channels to segment, by number (from 0) or name. All are measured either way.",
    )  # fmt: skip
    axes: str | None = option(
        None, "axes", "axes",
        "What each axis of the image is, in order: T time, C channel, Z depth, Y and X.",
    )  # fmt: skip
    spacing: tuple[float, ...] | None = option(
        None,
        "spacing",
        "pixel size",
        "The size of a pixel: one number if it is square, else y, x; in a volume z, y, x.",
    )
    unit: str | None = option(
        None, "text", "unit", "The unit of the pixel size and of every other length, such as µm."
    )
    min_size: float = option(
        0.0,
        "length",
        "drop below",
        "Drop objects that are less wide than this (as a disc or ball).",
    )
    max_size: float = option(
        0.0, "length", "drop above", "Drop objects that are wider than this. 0 keeps all."
    )
    drop_edge: bool = option(
        False, "flag", "drop at edge", "Drop objects that the image's edge cuts off."
    )
    grow: float = option(
        0.0, "length", "grow by",
        "Grow each object by this distance under the same id, as for the cytoplasm around a "
        "nucleus.",
    )  # fmt: skip
    one_per_seed: bool = option(
        False,
        "flag",
        "one per seed",
        "With seeds: make exactly one region for each, with the seed's id.",
    )
    superpixels: bool = option(
        True, "flag", "use superpixels",
        "Group pixels into small pieces first. Without that, every pixel is decided on: "
        "much slower.",
    )  # fmt: skip
    solver: str = option(
        "fast", "choice", "solver",
        "fast suits every image. expansion is the published algorithm, for small images.",
        ("fast", "expansion"),
    )  # fmt: skip
    tile: int | None = option(
        None, "whole", "tile",
        "Work in tiles with sides of this many pixels. Large images are tiled by themselves.",
        limits=(16, 8192),
    )  # fmt: skip
    axes_for: str = option(
        "unstated", "choice", "axes apply to",
        "Which images take these axes: only bare arrays, also files that leave theirs "
        "unstated, or all.",
        SCOPES,
    )  # fmt: skip
    spacing_for: str = option(
        "unstated", "choice", "pixel size applies to",
        "Which images take this pixel size: only bare arrays, also files that leave theirs "
        "unstated, or all.",
        SCOPES,
    )  # fmt: skip
    model: str | None = option(
        None, "text", "model",
        "The model that these settings were last used with. It is a record, and no choice.",
        compare=False,
    )  # fmt: skip

    def __post_init__(self) -> None:
        for item in fields(self):
            value = getattr(self, item.name)
            automatic = item.default is None and (
                value is None or (isinstance(value, str) and value == AUTO)
            )
            checked = None if automatic else OPTIONS[item.name].checked(item.name, value)
            object.__setattr__(self, item.name, checked)
        if 0 < self.max_size < self.min_size:
            raise ValueError(f"max_size {self.max_size:g} is below min_size {self.min_size:g}")

    def changed(self, changes: Mapping[str, Any]) -> Settings:
        check_names(changes)
        return replace(self, **changes)

    def to_toml(self) -> str:
        import tomli_w

        values = {name: getattr(self, name) for name in OPTIONS}
        return tomli_w.dumps(
            {"format": FORMAT} | {k: AUTO if v is None else v for k, v in values.items()}
        )

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a TOML file that ``settings=`` and ``--settings`` read."""
        with whole_file(Path(path), overwrite=overwrite) as part:
            part.write_text(self.to_toml(), "utf-8")

    @classmethod
    def from_toml(cls, text: str) -> Settings:
        values = tomllib.loads(text)
        if not values:
            raise ValueError("it is empty")
        version = values.pop("format", FORMAT)
        if version not in (1, FORMAT):
            raise ValueError(
                f"it has format {version!r}, and this version reads formats 1 to {FORMAT}"
            )
        if version == 1 and "spacing_for" in values:  # saved by a run, and not typed
            values["model"] = FIRST_MODEL
        return cls().changed(values)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Settings:
        try:
            return cls.from_toml(Path(path).read_text("utf-8-sig"))
        except UnicodeDecodeError as error:
            raise ValueError(
                f"{path} is not UTF-8 text: save it again with that encoding"
            ) from error
        except (ValueError, RecursionError) as error:
            raise ValueError(f"Cannot use the settings in {path}: {error}") from error


OPTIONS: dict[str, Option] = {item.name: item.metadata["option"] for item in fields(Settings)}
LENGTHS = tuple(name for name, about in OPTIONS.items() if about.kind == "length")


def check_names(names: Iterable[str]) -> None:
    for name in names:
        if name not in OPTIONS:
            near = difflib.get_close_matches(name.lower(), OPTIONS, 1)
            raise ValueError(
                f"{name!r} is not a setting" + "".join(f"; did you mean {n!r}?" for n in near)
            )


def parse(name: str, text: str) -> Any:
    """An option's value from what was typed in a flag or a text box."""
    kind, text = OPTIONS[name].kind, text.strip()
    if text in ("", AUTO):
        return AUTO
    try:
        match kind:
            case "spacing":
                steps = tuple(float(word) for word in text.replace(",", " ").split())
                return steps * 2 if len(steps) == 1 else steps
            case "channel":
                return tuple(
                    int(word) if word.strip().isdecimal() else word.strip()
                    for word in text.split(",")
                )
            case "whole":
                return int(text)
            case "number" | "length":
                return float(text)
    except ValueError:
        return OPTIONS[name].checked(name, text)  # says what was wanted
    return text
