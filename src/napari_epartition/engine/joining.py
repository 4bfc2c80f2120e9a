"""One graph for a frame, from those of its blocks; and its edge partition."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..graph import seams
from ..graph.block import BlockGraph
from ..graph.borders import face_areas
from ..graph.seams import FIRST, LAST, Seam, Side
from ..images import boxes
from ..models.detector import release_memory
from ..planning import needs
from ..runtime.arrays import Array
from ..runtime.memory import require_memory
from ..solver import alternation, fast
from ..store.store import Store
from .building import GraphSize
from .frame_plan import FramePlan
from .solution import Solution

# Edges in all blocks. A smaller graph is solved as it is: where borders are unclear, contracting
# within blocks changes some decisions.
CONTRACTED_ABOVE = 2_000_000
CAUTION = 0.3  # blocks also keep the cuts of this much more granularity: the means may yet move


class Reduced(NamedTuple):
    graph: BlockGraph
    groups: Array  # its node for each of the block's superpixels


@dataclass(frozen=True, eq=False)
class FrameGraph:
    solution: Solution
    nodes: list[Array]  # for each block, the node of each superpixel
    kept_cuts: tuple[float, ...]  # see `kept_cuts`


def kept_cuts(sizes: Sequence[GraphSize], granularity: float) -> tuple[float, ...]:
    """The granularities whose cuts outlast the contraction of blocks; none without one."""
    if len(sizes) == 1 or sum(size.edges for size in sizes) <= CONTRACTED_ABOVE:
        return ()
    finest = max(granularity, 0.0)
    return tuple(sorted({0.0, finest, finest + CAUTION}))


def join(
    frame: FramePlan, store: Store, sizes: Sequence[GraphSize], granularity: float
) -> FrameGraph:
    if len(sizes) == 1:
        patch, _, values = store.load_graph(frame.time, 0)
        every_node = np.arange(patch.graph.n_nodes, dtype=np.int32)
        return FrameGraph(Solution.of(frame, patch, values), [every_node], ())

    granularities = kept_cuts(sizes, granularity)
    levels = []
    if granularities:
        release_memory()  # the peak of a large run comes now
        busiest = int(np.argmax([size.edges for size in sizes]))
        trial = Solution.of(frame, store.load_graph(frame.time, busiest).patch)
        levels = [trial.level_at(one) for one in granularities]
    work = partial(_reduce, frame, store, levels)
    memory = needs.PER_EDGE * max(size.edges for size in sizes)
    graphs, groups = zip(
        *store.each("Reducing the tiles", work, range(len(sizes)), memory), strict=True
    )

    needed = needs.PER_EDGE * sum(len(graph.patch.graph.edges) for graph in graphs)
    require_memory(needed, seams.STAGE, "Give a larger tile, or crop the image.")
    patch, places = seams.stitch([graph.patch for graph in graphs], _seams(frame, graphs))
    del graphs
    nodes = [place[group] for place, group in zip(places, groups, strict=True)]
    return FrameGraph(Solution.of(frame, patch), nodes, granularities)


def _reduce(frame: FramePlan, store: Store, levels: list[float], number: int) -> Reduced:
    """Contract what none of the thresholds would cut, away from the seams."""
    block = store.load_graph(frame.time, number)
    if not levels:
        return Reduced(block, np.arange(block.patch.graph.n_nodes, dtype=np.int32))
    graph = frame.reweighed(block.patch).graph
    cut = np.zeros(len(graph.edges), bool)
    for level in levels:
        cut |= graph.is_cut(alternation.relabel(graph, fast.solve, None, level))
    groups = seams.interior(graph, cut, block.faces.values(), block.patch.seeds, frame.frame.ndim)

    # The edges that stay keep their plain weights, from which the whole graph's are learnt.
    patch = block.patch.contracted(groups)
    held = graph.contracted(groups).held_connect
    patch = replace(patch, graph=replace(patch.graph, held_connect=held))
    faces = {side: face._replace(nodes=groups[face.nodes]) for side, face in block.faces.items()}
    return Reduced(BlockGraph(patch, faces), groups)


def _seams(frame: FramePlan, graphs: Sequence[BlockGraph]) -> Iterator[Seam]:
    blocks = frame.plan.blocks
    number_at = {boxes.corner(block): number for number, block in enumerate(blocks)}
    for before, block in enumerate(blocks):
        for axis, area in enumerate(face_areas(frame.frame.steps).tolist()):
            next_corner = list(boxes.corner(block))
            next_corner[axis] = block[axis].stop
            after = number_at.get(tuple(next_corner))
            if after is not None:
                face_before = graphs[before].faces[Side(axis, LAST)]
                face_after = graphs[after].faces[Side(axis, FIRST)]
                yield Seam(before, after, face_before, face_after, area)
