"""Choose the content and size that the settings leave open, once for all frames or files."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace

from ..contours import choice, colour, supplied
from ..contours.choice import NOTHING_SEEN, Estimate
from ..contours.sample import Sample
from ..models.detector import HEADS
from ..settings.kinds import AUTO
from ..settings.options import Settings
from .request import Request

FRAMES_ASKED = 5  # of a movie


def is_open(settings: Settings) -> bool:
    return settings.content == AUTO or settings.size is None


def estimate(request: Request, sample: Sample) -> list[Estimate]:
    """What one frame says of the open choices. Sizes are in pixels."""
    content = request.settings.content
    if content == "boundaries":
        return [Estimate(content, supplied.spacing_of_borders(sample), 1.0)]
    if content == "color":
        side = math.sqrt(math.prod(sample.frame.shape[1:]))
        return [Estimate(content, colour.usual_size(side), 1.0)]
    size = request.settings.size and request.image.in_pixels(request.settings.size)
    return choice.estimate_scales(request.model.detector, sample, size)


def decide(request: Request, estimates: Sequence[Estimate]) -> Settings:
    """The request's settings, with a content and a size."""
    settings = request.settings
    if settings.content in (AUTO, *HEADS):
        content, size, evidence, _ = choice.best_estimate(estimates, settings.content)
        if evidence < NOTHING_SEEN:
            content = "objects" if settings.content == AUTO else content
            size = request.model.detector.diameter
    else:
        content = settings.content
        size = statistics.median(one.size for one in estimates)
    rounded = float(f"{size * request.image.pixel:.3g}")
    return replace(settings, content=content, size=settings.size or rounded)
