"""One scene of a CZI file, whichever library reads it."""

from __future__ import annotations

from typing import Any, NamedTuple

Area = tuple[int, int, int, int]  # left, top, width and height, in the pixels of the whole file


class Scene(NamedTuple):
    number: int | None  # None if the file has no scenes
    sizes: dict[str, int]  # ending in Y, X and S, the colours
    dtype: Any
    left: int
    top: int
