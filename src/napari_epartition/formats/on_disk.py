"""Pixels that stay in their file until a part of them is asked for."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..images import boxes
from ..runtime.arrays import Array, Box, Lazy
from ..runtime.errors import reading

LAZY_ABOVE = 2**27  # bytes in a file
CHUNK = 2048  # pixels, along y and x


@dataclass(frozen=True)
class OnDisk:
    """``read`` opens the file each time, so that this holds none and can go to a cluster."""

    path: Path
    read: Callable[[Box], Array]
    shape: tuple[int, ...]
    dtype: Any
    chunks: tuple[int, ...]  # a part that is cheap to read

    @classmethod
    def of(
        cls, path: Path, read: Callable[[Box], Array], sizes: dict[str, int], dtype: Any
    ) -> OnDisk:
        """``sizes`` are by the file's letters for its axes, in which S is colour."""
        sides = {"Y": CHUNK, "X": CHUNK, "S": sizes.get("S", 1)}
        chunks = tuple(min(length, sides.get(axis[0], 1)) for axis, length in sizes.items())
        return cls(path, read, tuple(sizes.values()), np.dtype(dtype), chunks)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * int(self.dtype.itemsize)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[...], dtype)

    def __getitem__(self, index: Any) -> Array:
        """By numbers and slices."""
        parts = list(index) if isinstance(index, tuple) else [index]
        place = parts.index(...) if ... in parts else len(parts)
        parts[place : place + 1] = [slice(None)] * (self.ndim - len(parts) + (... in parts))
        box = []
        within: list[Any] = []
        for part, length in zip(parts, self.shape, strict=True):
            picked = range(length)[part]
            if isinstance(picked, int):
                box.append(slice(picked, picked + 1))
                within.append(0)
            else:
                ends = (picked[0], picked[-1]) if picked else (0, 0)
                box.append(slice(min(ends), max(ends) + 1))
                within.append(slice(None, None, picked.step) if picked else slice(0))
        with reading(self.path):
            return self.read(tuple(box)).reshape(boxes.shape_of(tuple(box)))[tuple(within)]


def sliceable(data: Lazy) -> Lazy:
    """With numpy's methods, and still lazy."""
    if isinstance(data, np.ndarray) or hasattr(data, "dask"):
        return data
    import dask.array

    return dask.array.from_array(data, getattr(data, "chunks", "auto"), name=False, meta=np.ndarray)
