"""The cue for objects and tissue: the detector, run where the image has its working size."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..images import boxes
from ..images.frames import Frame
from ..images.resample import Resampling, scaled_shape
from ..runtime.arrays import Array, Box
from ..runtime.progress import Steps
from ..runtime.threads import in_threads
from . import network
from .maps import Maps
from .sample import Scaling, Window, busiest, zoomed

WORKING = {2: (22.0, 22.0), 3: (20.0, 20.0)}  # the range that a typical diameter is brought into
MAX_ZOOM = 4.0
THINNING = 0.5
DEPTH_RELIEF = 0.5
THIN_STACK = 1.0  # diameters: through a thinner stack, sections along z show no whole object


def zoom_for(size: float, ndim: int) -> float:
    return min(float(np.clip(size, *WORKING[ndim])) / size, MAX_ZOOM)


@dataclass(frozen=True, eq=False)
class Detected:
    frame: Frame
    content: str
    size: float
    scaling: Scaling

    @classmethod
    def of(cls, frame: Frame, windows: list[Window], content: str, size: float) -> Detected:
        crops = busiest(zoomed(windows, frame.steps[1:] * zoom_for(size, frame.ndim)))
        return cls(frame, content, size, Scaling.of(crops))

    def maps(self, box: Box) -> Steps[Maps]:
        frame = self.frame
        zooms = frame.steps * zoom_for(self.size, frame.ndim)
        thick = frame.ndim == 3 and frame.shape[0] * frame.steps[0] >= THIN_STACK * self.size
        normals = (0, 1, 2) if thick else (0,)
        if not thick:
            zooms[0] = min(zooms[0], 1)
        grid = scaled_shape(frame.shape, zooms)
        needed = Resampling(grid, frame.shape, box).source
        found = yield from self._sections(grid, needed, 0, thick)
        for normal in normals[1:]:
            found += yield from self._sections(grid, needed, normal, thick)
        found /= len(normals)
        found[2] = found[0] - DEPTH_RELIEF * found[2]

        shape = boxes.shape_of(box)
        maps = Maps(
            np.empty(shape, np.float32),
            np.empty(shape, np.float32),
            inside := np.empty(shape, bool),
        )

        def enlarge(slab: Box) -> None:
            back = Resampling(grid, frame.shape, boxes.shifted(slab, box))
            maps.boundary[slab], foreground, maps.relief[slab] = back(
                found[:, *boxes.relative(back.source, needed)]
            )
            inside[slab] = foreground > 0.5

        yield from in_threads("Finding contours", enlarge, boxes.slabs(shape, 8))
        return maps

    def _sections(
        self, grid: tuple[int, ...], needed: Box, normal: int, thick: bool
    ) -> Steps[Array]:
        """The detector's maps on ``needed`` of the working grid, from the planes across one axis."""
        frame = self.frame
        planes = list(grid)
        if thick:
            planes[normal] = min(max(1, round(grid[normal] * THINNING)), frame.shape[normal])
        onto_grid = Resampling(planes, grid, needed)
        window = list(
            boxes.grown(onto_grid.source, [network.HALO * (a != normal) for a in range(3)], planes)
        )
        for axis in {0, 1, 2} - {normal}:
            window[axis] = slice(
                window[axis].start // network.STRIDE * network.STRIDE, window[axis].stop
            )
        outer = tuple(window)

        def shrink(slab: Box) -> Array:
            forth = Resampling(frame.shape, planes, boxes.shifted(slab, outer))
            return self.scaling(forth(frame.read(forth.source)))

        shape = boxes.shape_of(outer)
        parts = yield from in_threads("Resampling", shrink, boxes.slabs(shape, 16))
        pixels = np.concatenate(parts, 1 if shape[0] > 1 else 2)
        del parts
        found = yield from network.detect(np.moveaxis(pixels, normal + 1, 1), self.content)
        return onto_grid(
            np.moveaxis(found, 1, normal + 1)[:, *boxes.relative(onto_grid.source, outer)]
        )
