"""The engine's steps in order, for every frame."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from ..planning.plan import Plan
from ..planning.sampling import Samples
from ..runtime.arrays import Array
from ..runtime.monitor import within
from ..store.stack import Stack
from ..store.store import Store
from . import painting
from .building import GraphSize, build
from .frame_plan import FramePlan
from .joining import FrameGraph, join, kept_cuts
from .solution import Report

# The layers of labels that a run can paint.
LABELS = "labels"
NUCLEUS_MASK = "nuclei"  # with an id for each nucleus, whichever cell it lies in
EDGE_CELLS = "edge-cells"  # those that drop_edge dropped: they are still neighbours


@dataclass(frozen=True, eq=False)
class BuiltFrame:
    """A frame whose blocks are in the store."""

    plan: FramePlan
    sizes: list[GraphSize]
    graph: FrameGraph | None = None  # the latest, unless it is joined anew each time to save memory


@dataclass
class Painted:
    layers: dict[str, list[Stack]]  # each with its levels, of which only the finest is filled
    frames: list[BuiltFrame] = field(default_factory=list)
    reports: list[Report] = field(default_factory=list)


def _name_of(plan: Plan, time: int) -> str:
    frame_count = plan.image.sizes["T"]
    return f"Frame {time + 1} of {frame_count}" if frame_count > 1 else ""


def find_nuclei(plan: Plan, samples: Samples, store: Store) -> list[Stack]:
    """Labels in the cells' store, by the nuclei's own plan."""
    mask = store.new_labels(plan.chunk)
    own_store = store.beside(plan.chunk, plan.key)
    with within("Nuclei"):
        label_frames(build_frames(plan, samples, own_store), own_store, 0.0, {LABELS: mask})
    return mask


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
    frames: Iterable[BuiltFrame], store: Store, granularity: float, layers: dict[str, list[Stack]]
) -> Painted:
    """Solve each frame's graph, and paint its regions into the layer LABELS."""
    painted = Painted(dict(layers))
    labels = layers[LABELS][0]
    for built in frames:
        frame = built.plan
        with within(_name_of(frame.plan, frame.time)):
            graph = built.graph
            if graph is None or graph.kept_cuts != kept_cuts(built.sizes, granularity):
                graph = join(frame, store, built.sizes, granularity)
            painted.reports.append(_paint(frame, graph, granularity, store, painted.layers))
        is_kept = labels.in_memory or labels.frame_count == 1
        painted.frames.append(replace(built, graph=graph if is_kept else None))
    return painted


def _paint(
    frame: FramePlan,
    graph: FrameGraph,
    granularity: float,
    store: Store,
    layers: dict[str, list[Stack]],
) -> Report:
    def paint(ids: Array, name: str) -> Stack:
        if name not in layers:
            layers[name] = store.new_labels()
        painting.paint(frame, store, [ids[nodes] for nodes in graph.nodes], layers[name][0])
        return layers[name][0]

    ids, edge_ids, report = graph.solution.ids(granularity)
    labels = layers[LABELS][0]
    if frame.guides.labels:
        given = painting.copy(frame, store, frame.guides.labels, labels)
        return replace(
            report, count=len(given), highest_id=int(given.max(initial=0)), support=np.nan
        )
    if frame.plan.settings.drop_edge:
        paint(edge_ids, EDGE_CELLS)
    if frame.plan.grow:
        objects = paint(ids, "before-growing" if frame.plan.nuclei else NUCLEUS_MASK)
        painting.grow(frame, store, objects, labels)
    else:
        paint(ids, LABELS)
    return report
