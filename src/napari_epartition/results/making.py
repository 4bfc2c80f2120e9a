"""Make a segmentation: from a request, or from another one's graphs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..corrections.correction import Correction
from ..engine.run import BuiltFrame, build_frames, label_frames
from ..planning import limits, needs
from ..planning.guides import Guides
from ..planning.plan import Plan, resolve
from ..planning.request import Request
from ..planning.sampling import Samples
from ..runtime.files import refuse_existing
from ..store.labels import Labels
from ..store.pyramid import fill_pyramid
from ..store.stack import Stack
from ..store.store import MemoryStore, Store
from .editing import replayed
from .segmentation import Segmentation


def run(
    request: Request,
    guides: Guides | None = None,
    corrections: Sequence[Correction] = (),
    out: Path | None = None,
) -> Segmentation:
    """The API, the command line and the widget all run this."""
    samples = Samples(request, guides or Guides())
    _check(samples, corrections, out)
    plan = resolve(samples)
    needs.check_plan(plan, in_memory=out is None)
    if out is None:
        store = MemoryStore.create(plan.image)
        frames = build_frames(plan, samples, store)
        granularity = plan.settings.granularity
        return _labelled(plan, store, frames, granularity, corrections, store.new_labels())
    return _run_on_disk(plan, samples, corrections, out)


def _check(samples: Samples, corrections: Sequence[Correction], out: Path | None) -> None:
    request = samples.request
    if request.settings.one_per_seed and not samples.guides.seeds:
        raise ValueError("one_per_seed needs seeds")
    for correction in corrections:
        correction.check_inside(request.image)
    if out is not None:
        if out.suffix.lower() != ".zarr":
            raise ValueError(
                f"out names an OME-Zarr store, so it must end in .zarr, unlike {out.name}"
            )
        refuse_existing(out)
    needs.check_request(request, in_memory=out is None)


def _run_on_disk(
    plan: Plan, samples: Samples, corrections: Sequence[Correction], out: Path
) -> Segmentation:
    from ..store import disk  # zarr takes long to import

    with disk.writing(out, plan.image, plan.chunk, plan.key) as unfinished:
        store = unfinished.store
        frames = build_frames(plan, samples, store)
        granularity = plan.settings.granularity
        made = _labelled(plan, store, frames, granularity, corrections, unfinished.labels)
        finished = unfinished.finish(made.nucleus_mask)
    labels = replace(made.labels, levels=finished.labels)
    return replace(made, store=finished.store, labels=labels, nucleus_mask=finished.nucleus_mask)


def solved_again(
    earlier: Segmentation, granularity: float, corrections: Sequence[Correction]
) -> Segmentation:
    """From the same graphs, without the image."""
    for correction in corrections:
        correction.check_inside(earlier.image)
    store = earlier.store
    made = _labelled(
        earlier.plan, store, earlier.frames, granularity, corrections, store.new_labels()
    )
    return replace(made, measured=earlier.measured)


def _labelled(
    plan: Plan,
    store: Store,
    frames: Sequence[BuiltFrame],
    granularity: float,
    corrections: Sequence[Correction],
    levels: list[Stack],
) -> Segmentation:
    settings = replace(plan.settings, granularity=granularity)
    painted = label_frames(frames, store, settings.granularity, levels[0])
    made = Segmentation(
        plan=plan,
        settings=settings,
        measured=plan.image,
        store=store,
        frames=painted.frames,
        labels=Labels(levels),
        nucleus_mask=painted.before_growing,
        reports=painted.reports,
    )
    if limits.is_large(math.prod(plan.grid.shape)):  # so that the first edit is quick too
        for time in range(len(frames)):
            made.labels.painted_extents(time)
    made = replayed(made, corrections)
    made = replace(made, labels=made.labels.written())
    fill_pyramid(levels)
    return made
