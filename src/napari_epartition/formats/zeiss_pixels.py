"""The pixels of a CZI file, by the library czifile."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import czifile
import numpy as np

from ..runtime.arrays import Array

# Left, top, width and height, in the pixels of the whole file.
type Area = tuple[int, int, int, int]


class Scene(NamedTuple):
    number: int
    sizes: dict[str, int]  # ending in Y, X and S, the colours
    dtype: Any
    left: int
    top: int


@dataclass
class Czi:
    file: Any

    @classmethod
    @contextmanager
    def open(cls, path: Path) -> Iterator[Czi]:
        with czifile.CziFile(path, squeeze=False) as file:
            yield cls(file)

    def metadata(self) -> str:
        return self.file.metadata()

    def scenes(self) -> list[Scene]:
        scenes = []
        for number, image in self.file.scenes.items():
            entries = image.directory_entries
            dtype = np.result_type(*{entry.pixel_type.dtype for entry in entries})
            colours = max(entry.shape[-1] for entry in entries)
            across = sorted((axis for axis in image.dims if axis not in "YXS"), key="TCZ".find)
            left, top, width, height = image.bbox
            sizes = {axis: image.sizes[axis] for axis in across}
            sizes |= {"Y": height, "X": width, "S": colours}
            scenes.append(Scene(number, sizes, dtype, left, top))
        return scenes

    def read(self, scene: Scene, plane: dict[str, int], area: Area) -> Array:
        """As (y, x, colour), from red to blue."""
        image = self.file.scenes[scene.number]
        first = dict(zip(image.dims, image.start, strict=True))
        pixels = image(roi=area, **{axis: first[axis] + plane[axis] for axis in plane}).asarray()
        *_, width, height = area
        return pixels.reshape(height, width, -1)
