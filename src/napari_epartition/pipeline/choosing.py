"""Fix what the settings leave open, once for all the frames or files that share them."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..contours import choice, colour, supplied
from ..contours.choice import NOTHING_SEEN, Estimate
from ..contours.sample import Sample, take_sample
from ..contours.z_step import estimate_z_step
from ..images.frames import Frame
from ..models.detector import DIAMETER, HEADS
from .fitting import Fitted
from .guides import Guides
from .settings import AUTO

FRAMES_ASKED = 5  # of a movie, for its one choice of content and size


def is_open(fitted: Fitted) -> bool:
    return fitted.settings.content == AUTO or fitted.settings.size is None


def sample_of(fitted: Fitted, guides: Guides, frame: Frame) -> Sample:
    mask = partial(guides.mask.is_set, frame.time) if guides.mask else None
    return take_sample(frame, mask, is_photograph=fitted.settings.content in (AUTO, *HEADS))


def is_blank(fitted: Fitted, guides: Guides, frame: Frame) -> bool:
    """Whether it holds nothing but noise and uneven light."""
    sample = sample_of(fitted, guides, frame)
    return not any(view.shows_something().any() for view in sample.views)


def with_z_step(fitted: Fitted, sample: Sample) -> Fitted:
    """For a volume that states none."""
    step = estimate_z_step(sample)
    note = (
        f"The image states no z step: it was estimated as {step:g} times the pixel size, and "
        "measurements are in voxels. Give the spacing as z, y, x if you know it."
    )
    return replace(fitted, z_step=step, notes=(*fitted.notes, note))


def estimate(fitted: Fitted, sample: Sample) -> list[Estimate]:
    """What one frame says of the open choices. Sizes are in pixels."""
    content, size = fitted.settings.content, fitted.settings.size
    if content == "boundaries":
        return [Estimate(content, supplied.spacing_of_borders(sample), 1.0)]
    if content == "color":
        side = math.sqrt(math.prod(sample.frame.shape[1:]))
        return [Estimate(content, min(max(colour.SIZE_SHARE * side, 6), 100), 1.0)]
    return choice.estimate_scales(fitted.model.detector, sample, size and fitted.in_pixels(size))


def decide(fitted: Fitted, estimates: Sequence[Estimate]) -> Fitted:
    settings = fitted.settings
    if settings.content in (AUTO, *HEADS):
        content, size, evidence, _ = choice.best_estimate(estimates, settings.content)
        if evidence < NOTHING_SEEN:
            content, size = "objects" if settings.content == AUTO else content, DIAMETER
    else:
        content, size = settings.content, statistics.median(one.size for one in estimates)
    rounded = float(f"{size * fitted.image.pixel:.3g}")
    return replace(
        fitted, settings=replace(settings, content=content, size=settings.size or rounded)
    )
