"""The steps in order. The API, the command line and the widget all run this."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..contours.sample import Sample
from ..corrections.correction import Correction
from ..images import boxes
from ..runtime.files import refuse_existing
from ..runtime.memory import require_memory
from ..runtime.monitor import within
from . import choosing, limits
from .fitting import Fitted
from .guides import Guides
from .job import Job
from .result import Result, Solved, assemble
from .solution import Solution


def run(
    fitted: Fitted, guides: Guides, corrections: Sequence[Correction] = (), out: Path | None = None
) -> Result:
    image, frames = fitted.image, fitted.frames()
    pixels = math.prod(image.label_shape)
    _check(fitted, guides, pixels, out)
    samples: dict[int, Sample] = {}

    def sample(time: int) -> Sample:
        if time not in samples:
            frame = frames[time]
            if math.prod(frame.shape) <= limits.TILED_ABOVE and fitted.settings.tile is None:
                frame = frame.holding(boxes.whole(frame.shape))
                if len(frames) == 1 and frame.is_void():
                    raise ValueError(
                        "Every pixel of the image is NaN or infinite, in at least one channel"
                    )
            samples[time] = choosing.sample_of(fitted, guides, frame)
        return samples[time]

    if image.lacks_z_step:
        fitted = choosing.with_z_step(fitted, sample(len(frames) // 2))
    if choosing.is_open(fitted):
        estimates = []
        for time in boxes.spread(len(frames), choosing.FRAMES_ASKED):
            estimates += choosing.estimate(fitted, sample(time))
        fitted = choosing.decide(fitted, estimates)

    def prepare(time: int) -> tuple[Job, Sample]:
        if time == 0 and prepared:
            return prepared
        taken = sample(time)
        del samples[time]
        taken = replace(taken, frame=replace(taken.frame, z_step=fitted.z_step))
        return Job.of(fitted, guides, taken), taken

    prepared = None
    prepared = prepare(0)
    first, _ = prepared
    sides = limits.tile_sides(first)
    if sides is None and out is None:
        working = limits.BYTES_PER_PIXEL * pixels / len(frames) * limits.enlargement(first)
        _require(working + limits.BYTES_KEPT_PER_PIXEL * pixels)
        solved = []
        for time in range(len(frames)):
            with within(f"Frame {time + 1} of {len(frames)}" if len(frames) > 1 else ""):
                solved.append(_solve(prepare(time)[0]))
        return assemble(fitted, solved, corrections)

    from . import storing

    if guides.seeds or corrections or fitted.settings.solver == "expansion":
        raise ValueError(
            "Seeds, corrections and solver='expansion' need an image that is segmented whole, in "
            "memory: leave out tile and out, or crop the image"
        )
    sides = sides or first.frame.shape
    if out is None:
        labels, reports = storing.in_memory(image, prepare, sides)
        return Result(fitted, [labels], tuple(reports))
    levels, reports = storing.on_disk(image, prepare, sides, out)
    return Result(fitted, levels, tuple(reports))


def _solve(job: Job) -> Solved:
    nodes, boundary, patch, _, values = job.weigh(boxes.whole(job.frame.shape))
    return Solved(nodes, boundary, Solution.of(job, patch, values))


def _require(needed: float) -> None:
    advice = (
        "Give out= the name of an OME-Zarr store, and the labels are written there tile by tile."
    )
    require_memory(needed, "Keeping this image's labels in memory", advice)


def _check(fitted: Fitted, guides: Guides, pixels: int, out: Path | None) -> None:
    if pixels > limits.MAX_PIXELS:
        raise ValueError(
            f"The image has {pixels:,} pixels, and the limit is {limits.MAX_PIXELS:,}: crop it"
        )
    if fitted.settings.one_per_seed and not guides.seeds:
        raise ValueError("one_per_seed needs seeds")
    if out is None:
        _require(8 * pixels)
    elif out.suffix.lower() != ".zarr":
        raise ValueError(f"out names an OME-Zarr store, so it must end in .zarr, unlike {out.name}")
    else:
        refuse_existing(out)
