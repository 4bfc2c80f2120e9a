"""The kinds of value that options take: how each is checked, described, and read from text."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError

from ..images.image import check_axes, check_spacing
from .gate import Gate

AUTO = "auto"  # how a file or a flag writes None
NONE = "none"  # of the nuclei: do not look for them
LONGEST = 1e9


@dataclass(frozen=True)
class Kind:
    annotation: Any  # what pydantic checks
    wanted: str  # completes "... must be"
    from_text: Callable[[str], Any] = str
    choices: tuple[str, ...] = ()

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.annotation)

    def checked(self, name: str, value: Any) -> Any:
        """The value in its standard type, or an error that names the option."""
        try:
            return self._adapter.validate_python(_plain(value), strict=True)
        except ValidationError:
            raise ValueError(f"{name} must be {self.wanted}, not {value!r}") from None

    def parse(self, name: str, text: str) -> Any:
        """From what was typed in a flag or a text box."""
        text = text.strip()
        if text in ("", AUTO):
            return AUTO
        try:
            return self.from_text(text)
        except AmbiguousText as question:
            raise ValueError(f"{name} {text} can be read in two ways: {question}") from None
        except ValueError:
            raise ValueError(f"{name} must be {self.wanted}, not {text!r}") from None


def _plain(value: Any) -> Any:
    """With Python's numbers for numpy's, and tuples for other sequences."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return tuple(map(_plain, value))
    return value


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError(text)
    return text


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(","))


def _channels(text: str) -> tuple[int | str, ...]:
    return tuple(int(word) if word.isdecimal() else word for word in _words(text))


class AmbiguousText(ValueError):
    """Its message asks what was meant."""


def _number(text: str) -> float:
    """With a decimal point or a decimal comma."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise AmbiguousText(f"type {text.replace(',', '')} or {text.replace(',', '.')}")
    return float(text.replace(",", "."))


def _spacing(text: str) -> tuple[float, ...]:
    if re.fullmatch(r"[1-9]\d*,\d+", text):
        first, second = text.split(",")
        raise AmbiguousText(f"type {first}.{second}, or {first} {second} for y and x")
    words = re.split(r"\s*[;x]\s*|,?\s+", text)
    if "." in text or (len(words) == 1 and text.count(",") > 1):  # its commas part the numbers
        words = [part for word in words for part in word.split(",")]
    steps = tuple(float(word.replace(",", ".")) for word in words)
    return steps * 2 if len(steps) == 1 else steps


def _listed(names: tuple[str, ...]) -> str:
    return ", ".join(map(repr, names))


def choice(*names: str) -> Kind:
    return Kind(Literal[names], f"one of {_listed(names)}", choices=names)


def some_of(*names: str) -> Kind:
    listed = Annotated[
        tuple[Literal[names], ...],  # type: ignore[valid-type]
        BeforeValidator(_as_tuple),
        AfterValidator(lambda chosen: tuple(sorted(set(chosen)))),
    ]
    return Kind(listed, f"any of {_listed(names)}", _words)


def number(low: float, high: float) -> Kind:
    limited = Annotated[float, Field(ge=low, le=high)]
    return Kind(limited, f"a number from {low:g} to {high:g}", _number)


def whole_number(low: int, high: int) -> Kind:
    limited = Annotated[int, Field(ge=low, le=high)]
    return Kind(limited, f"a whole number from {low} to {high}", int)


MODEL = Kind(Any, "a Model, or the path of its file")
FLAG = Kind(bool, "true or false")
TEXT = Kind(Annotated[str, AfterValidator(_printable)], "text")
LENGTH = number(0, LONGEST)
SIZE = number(1e-12, LONGEST)
FRACTION = number(-1, 1)
AXES = Kind(Annotated[str, AfterValidator(check_axes)], "Y, X and any of T, C and Z, each once")
SPACING = Kind(
    Annotated[Any, AfterValidator(check_spacing)], "(y, x) or (z, y, x), each above 0", _spacing
)
CHANNELS = Kind(
    Annotated[tuple[int | str, ...], Field(min_length=1), BeforeValidator(_as_tuple)],
    "a channel's number (from 0) or name, or a list of them",
    _channels,
)
NUCLEI = Kind(
    Annotated[int | str, BeforeValidator(lambda value: NONE if value is False else value)],
    "a channel's number (from 0) or name, or 'none'",
    lambda text: int(text) if text.isdecimal() else text,
)
GATE = Kind(
    Annotated[str, AfterValidator(lambda text: str(Gate.parse(text)))],
    "a column, then > or <, then a number, such as 'intensity_mean > 300'",
)
