"""Make a segmentation: from a request, or from another one's graphs."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..corrections.correction import Correction
from ..engine.run import (
    EDGE_CELLS,
    LABELS,
    NUCLEUS_MASK,
    BuiltFrame,
    build_frames,
    find_nuclei,
    label_frames,
)
from ..planning import limits, needs, nuclei
from ..planning.guides import Guide, Guides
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
        return _carry_out(plan, samples, store, corrections)

    from ..store import disk  # zarr takes long to import

    with disk.writing(out, plan.image, plan.chunk, plan.key) as unfinished:
        made = _carry_out(plan, samples, unfinished.store, corrections, unfinished.labels)
        finished, levels, layers = unfinished.finish(made.layers)
    labels = replace(made.labels, levels=levels)
    frames = tuple(_guided_by(layers, frame) for frame in made.frames)
    return replace(made, store=finished, labels=labels, layers=layers, frames=frames)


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


def _as_guide(mask: list[Stack]) -> Guide:
    return Guide("nuclei", mask[0].data, mask[0].axes)


def _guided_by(layers: dict[str, list[Stack]], frame: BuiltFrame) -> BuiltFrame:
    """After the store of its nuclei has moved."""
    if frame.plan.guides.nuclei is None:
        return frame
    guides = replace(frame.plan.guides, nuclei=_as_guide(layers[NUCLEUS_MASK]))
    return replace(frame, plan=replace(frame.plan, guides=guides))


def _carry_out(
    plan: Plan,
    samples: Samples,
    store: Store,
    corrections: Sequence[Correction],
    levels: list[Stack] | None = None,
) -> Segmentation:
    layers = {}
    if plan.nuclei:
        request = nuclei.request_for(replace(samples.request, settings=plan.settings))
        own_samples = samples.for_channel(request)
        layers[NUCLEUS_MASK] = find_nuclei(plan.nuclei, own_samples, store)
        fill_pyramid(layers[NUCLEUS_MASK])
        samples.guides = replace(samples.guides, nuclei=_as_guide(layers[NUCLEUS_MASK]))
    frames = build_frames(plan, samples, store)
    layers[LABELS] = levels or store.new_labels()  # now, they can take the memory of the maps
    return _labelled(plan, store, frames, plan.settings.granularity, corrections, layers)


def solved_again(
    earlier: Segmentation, granularity: float, corrections: Sequence[Correction]
) -> Segmentation:
    """From the same graphs, without the image."""
    for correction in corrections:
        correction.check_inside(earlier.image)
    if earlier.is_imported and granularity != earlier.settings.granularity:
        raise ValueError("These labels came from another tool, so fewer / more cannot change them")
    layers = {LABELS: earlier.store.new_labels()}
    if earlier.plan.nuclei:
        layers[NUCLEUS_MASK] = earlier.layers[NUCLEUS_MASK]
    made = _labelled(earlier.plan, earlier.store, earlier.frames, granularity, corrections, layers)
    settings = replace(earlier.settings, granularity=granularity)
    return replace(made, measured=earlier.measured, settings=settings)


def _labelled(
    plan: Plan,
    store: Store,
    frames: Sequence[BuiltFrame],
    granularity: float,
    corrections: Sequence[Correction],
    layers: dict[str, list[Stack]],
) -> Segmentation:
    settings = replace(plan.settings, granularity=granularity)
    painted = label_frames(frames, store, settings.granularity, layers)
    kept = {
        name: painted.layers[name] for name in (NUCLEUS_MASK, EDGE_CELLS) if name in painted.layers
    }
    made = Segmentation(
        plan=plan,
        settings=settings,
        measured=plan.image,
        store=store,
        frames=tuple(painted.frames),
        labels=Labels(layers[LABELS]),
        layers=kept,
        reports=tuple(painted.reports),
    )
    if limits.is_large(math.prod(plan.grid.shape)):  # so that the first edit is quick too
        for time in range(len(frames)):
            made.labels.painted_extents(time)
    made = replayed(made, corrections)
    made = replace(made, labels=made.labels.written())
    fill_pyramid(layers[LABELS])
    if NUCLEUS_MASK in kept and not plan.nuclei:
        fill_pyramid(kept[NUCLEUS_MASK])
    return made
