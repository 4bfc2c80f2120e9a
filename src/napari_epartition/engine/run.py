"""The engine's steps in order, for every frame."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..planning.plan import Plan
from ..planning.sampling import Samples
from ..runtime.monitor import within
from ..store.stack import Stack
from ..store.store import Store
from . import painting
from .building import GraphSize, build
from .frame_plan import FramePlan
from .joining import FrameGraph, join, kept_cuts
from .solution import Report


@dataclass(frozen=True, eq=False)
class BuiltFrame:
    """A frame whose blocks are in the store."""

    plan: FramePlan
    sizes: list[GraphSize]
    graph: FrameGraph | None = None  # the latest, unless it is joined anew each time to save memory


class Painted(NamedTuple):
    frames: tuple[BuiltFrame, ...]
    reports: tuple[Report, ...]
    before_growing: Stack | None


def _name_of(plan: Plan, time: int) -> str:
    frame_count = plan.image.sizes["T"]
    return f"Frame {time + 1} of {frame_count}" if frame_count > 1 else ""


def build_frames(plan: Plan, samples: Samples, store: Store) -> list[BuiltFrame]:
    built = []
    for time in range(plan.image.sizes["T"]):
        with within(_name_of(plan, time)):
            frame = FramePlan.of(plan, samples.guides, samples.of_frame(time))
            samples.forget()
            sizes = build(frame, store)
        built.append(BuiltFrame(frame.holding(None), sizes))
    return built


def label_frames(
    frames: Iterable[BuiltFrame], store: Store, granularity: float, labels: Stack
) -> Painted:
    """Solve each frame's graph, and paint its regions into ``labels``."""
    solved = []
    reports = []
    before_growing = None
    for built in frames:
        frame = built.plan
        with within(_name_of(frame.plan, frame.time)):
            graph = built.graph
            if graph is None or graph.kept_cuts != kept_cuts(built.sizes, granularity):
                graph = join(frame, store, built.sizes, granularity)
            ids, report = graph.solution.ids(granularity)
            by_block = [ids[nodes] for nodes in graph.nodes]
            if frame.plan.grow:
                before_growing = before_growing or store.new_labels()[0]
                painting.paint(frame, store, by_block, before_growing)
                painting.grow(frame, store, before_growing, labels)
            else:
                painting.paint(frame, store, by_block, labels)
        is_kept = labels.in_memory or labels.frame_count == 1
        solved.append(replace(built, graph=graph if is_kept else None))
        reports.append(report)
    return Painted(tuple(solved), tuple(reports), before_growing)
