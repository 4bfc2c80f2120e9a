"""A frame tile by tile: reduce each tile's graph, solve across the seams, and paint the ids.

Each tile leaves a file in a work folder, so that a stopped run resumes from there.
"""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from imagecodecs import zstd_decode, zstd_encode

from ..contours.look import reach_of
from ..contours.sample import Sample
from ..graph import seams
from ..graph.borders import face_areas
from ..graph.patch import Patch, Sums
from ..images import boxes
from ..images.frames import in_axes, place
from ..runtime.arrays import Array, Box, Lazy
from ..runtime.cluster import scheduled
from ..runtime.files import whole_file
from ..runtime.memory import require_memory
from ..runtime.monitor import report
from ..runtime.version import VERSION
from ..solver import alternation, fast
from ..solver.edges import Graph, Moments
from .job import MARGIN, Job
from .limits import BYTES_PER_EDGE, tile_memory
from .solution import Report, Solution

SAMPLE = {2: (0, 384, 384), 3: (48, 64, 64)}  # half the sides of the box that gives the first means
# Edges expected in the whole graph. A smaller one is solved as it is: where borders are unclear,
# contracting within tiles changes some decisions.
CONTRACTED_ABOVE = 2_000_000
CAUTION = 0.3  # tiles also keep the cuts of this much more granularity: the means may yet move


@dataclass(frozen=True)
class Tiling:
    job: Job
    sides: tuple[int, ...]
    folder: Path
    levels: tuple[float, ...]  # the thresholds at which tiles are contracted, if they are

    @classmethod
    def of(cls, job: Job, sample: Sample, sides: tuple[int, ...], folder: Path) -> Tiling:
        frame, levels = job.frame, []
        if len(boxes.grid(frame.shape, sides)) > 1:
            box = boxes.grown(sample.busiest_point(), SAMPLE[frame.ndim], frame.shape)
            weighed = job.holding(context(job, box)).weigh(box)
            trial = Solution.of(job, weighed.patch, weighed.values)
            wanted = job.fitted.settings.granularity
            scale = math.prod(frame.shape) / math.prod(boxes.shape_of(box))
            if scale * len(weighed.patch.graph.edges) > CONTRACTED_ABOVE:
                levels = [trial.level_at(g) for g in sorted({0, wanted, max(wanted, 0) + CAUTION})]
        return cls(job, sides, folder, tuple(levels))

    @property
    def cores(self) -> list[Box]:
        return boxes.grid(self.job.frame.shape, self.sides)

    def _path(self, core: Box) -> Path:
        return self.folder / (
            "_".join(map(str, (self.job.frame.time, *boxes.corner(core)))) + ".npz"
        )

    def segment(self, labels: Lazy, axes: str) -> Report:
        """Write this frame's ids into ``labels``, whose chunks must not straddle tiles."""
        cores = self.cores
        middle = boxes.shifted(boxes.whole(self.sides), cores[len(cores) // 2])
        memory = tile_memory(self.job, context(self.job, middle), self.sides)
        require_memory(memory, "One tile", "Give a smaller tile.")
        edges = scheduled("Segmenting tiles", self._reduce, cores, memory)
        require_memory(
            BYTES_PER_EDGE * sum(edges),
            "Joining the tiles",
            "Give a larger tile, or crop the image.",
        )
        patches = []
        for done, core in enumerate(cores):
            report("Joining the tiles", done, len(cores))
            with np.load(self._path(core)) as saved:
                graph = Graph(
                    len(saved["pixels"]),
                    saved["edges"],
                    saved["weights"],
                    saved["lengths"],
                    Moments(*saved["held"].tolist()),
                )
                sums = Sums._make(saved[name] for name in Sums._fields)
                patches.append(Patch(graph, sums, saved["seeds"]))
        patch, places = seams.stitch(patches, self._seams())
        del patches
        ids, outcome = Solution.of(self.job, patch).ids()
        painter = _Painter(labels, axes, self.job.frame.time)
        tasks = [
            (self._path(core), core, ids[nodes]) for core, nodes in zip(cores, places, strict=True)
        ]
        scheduled("Writing labels", painter, tasks, memory)
        return outcome

    def _reduce(self, core: Box) -> int:
        """Save one tile's superpixels and its graph, contracted away from the seams."""
        job, path = self.job.holding(context(self.job, core)), self._path(core)
        key = self._key(job, core)
        if path.exists():
            with np.load(path) as saved:
                if saved["key"] == key:
                    return len(saved["edges"])
        nodes, _, patch, faces, _ = job.weigh(core)
        graph, groups = patch.graph, np.arange(patch.graph.n_nodes, dtype=np.int32)
        if self.levels:
            graph = job.reweighed(patch).graph
            cut = np.zeros(len(graph.edges), bool)
            for level in self.levels:
                cut |= graph.is_cut(alternation.relabel(graph, fast.solve, None, level))
            groups = seams.interior(graph, cut, faces.values(), job.frame.ndim)
            # The edges that stay keep their plain weights, from which the whole graph's are learnt.
            patch = patch.contracted(groups)
            graph = replace(patch.graph, held_connect=graph.contracted(groups).held_connect)
        arrays: dict[str, Any] = {
            "key": key,
            "nodes": np.frombuffer(zstd_encode(nodes, level=1), np.uint8),
            "groups": groups,
            **patch.sums._asdict(),
            "seeds": patch.seeds,
            "edges": graph.edges,
            "weights": graph.weights,
            "lengths": graph.lengths,
            "held": graph.held_connect,
        }
        for (axis, side), face in faces.items():
            parts = face._replace(nodes=groups[face.nodes])._asdict()
            arrays |= {f"{axis}{side}{name}": part for name, part in parts.items()}
        with whole_file(path) as part:
            np.savez(part, **arrays)
        return len(graph.edges)

    def _key(self, job: Job, core: Box) -> str:
        """Changes with anything that the tile's file depends on."""
        frame, box = job.frame, context(job, core)
        about = (
            VERSION,
            job.fitted.settings,
            job.cue,
            core,
            frame.shape,
            frame.field,
            frame.steps,
            self.levels,
        )
        digest = hashlib.sha256(repr(about).encode())
        given = job.guides.superpixels
        for array in (frame.read(box), job.outside(box), given and given.read(frame.time, box)):
            if array is not None:
                digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def _seams(self) -> Iterator[tuple[int, int, seams.Face, seams.Face, float]]:
        cores, areas = self.cores, face_areas(self.job.frame.steps)
        number = {boxes.corner(core): index for index, core in enumerate(cores)}

        def face(index: int, axis: int, side: int) -> seams.Face:
            with np.load(self._path(cores[index])) as saved:
                return seams.Face(*(saved[f"{axis}{side}{name}"] for name in seams.Face._fields))

        for first, core in enumerate(cores):
            for axis in range(3):
                corner = tuple(
                    part.stop if a == axis else part.start for a, part in enumerate(core)
                )
                if (second := number.get(corner)) is not None:
                    yield (
                        first,
                        second,
                        face(first, axis, -1),
                        face(second, axis, 0),
                        float(areas[axis]),
                    )


def context(job: Job, core: Box) -> Box:
    """The pixels that a box's graph depends on."""
    reach = MARGIN * job.size + reach_of(job.frame, job.size, core)
    return boxes.grown(core, job.frame.reach(reach), job.frame.shape)


@dataclass(frozen=True)
class _Painter:
    labels: Lazy
    axes: str
    time: int

    def __call__(self, task: tuple[Path, Box, Array]) -> None:
        path, core, ids = task
        report("Writing labels")
        with np.load(path) as saved:
            nodes = np.frombuffer(zstd_decode(saved["nodes"]), np.int32).reshape(
                boxes.shape_of(core)
            )
            block = ids[saved["groups"]][nodes]
        self.labels[place(self.axes, self.time, core)] = in_axes(block, self.axes)
