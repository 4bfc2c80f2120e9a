"""The pixels of a CZI file, by Zeiss's library."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pylibCZIrw import czi

from ..runtime.arrays import Array
from .zeiss_scene import Area, Scene

DTYPES = {
    "Gray8": "u1",
    "Gray16": "u2",
    "Gray32Float": "f4",
    "Bgr24": "u1",
    "Bgr48": "u2",
    "Bgr96Float": "f4",
}


@dataclass
class Czi:
    file: Any

    @classmethod
    @contextmanager
    def open(cls, path: Path) -> Iterator[Czi]:
        with czi.open_czi(str(path)) as file:
            yield cls(file)

    def metadata(self) -> str:
        return self.file.raw_metadata

    def scenes(self) -> list[Scene]:
        kinds = set(self.file.pixel_types.values())
        if not kinds <= set(DTYPES):
            raise ValueError(f"its pixels are of an unknown type: {', '.join(sorted(kinds))}")
        dtype = np.result_type(*(DTYPES[kind] for kind in kinds))
        colours = 3 if any(kind.startswith("Bgr") for kind in kinds) else 1
        bounds = self.file.total_bounding_box_no_pyramid
        across = {axis: stop for axis, (_, stop) in bounds.items() if axis not in "YX"}
        across = {axis: across[axis] for axis in sorted(across, key="TCZ".find)}
        areas = self.file.scenes_bounding_rectangle_no_pyramid
        areas = areas or {None: self.file.total_bounding_rectangle_no_pyramid}
        return [
            Scene(number, across | {"Y": area.h, "X": area.w, "S": colours}, dtype, area.x, area.y)
            for number, area in areas.items()
        ]

    def read(self, scene: Scene, plane: dict[str, int], area: Area) -> Array:
        """As (y, x, colour), from red to blue."""
        return self.file.read(area, plane, scene.number)[..., ::-1]
