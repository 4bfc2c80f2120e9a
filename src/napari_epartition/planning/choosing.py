"""Choose the content and size that the settings leave open, once for all frames or files."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace

from ..contours import choice, colour, supplied
from ..contours.choice import NOTHING_SEEN, Estimate
from ..contours.sample import Sample
from ..images.image import Image
from ..models.detector import HEADS
from ..models.file import Taught
from ..models.model import built_in
from ..runtime.words import significant
from ..settings.kinds import AUTO, NONE
from ..settings.options import Settings
from .request import Request

FRAMES_ASKED = 5  # of a movie
OTHER_SIZE = 1.6  # the detector works well within this factor of the size that it is given
# Factors between the estimated size and that of the labels that a model learnt from.
SAME_SIZE = 1.35
WRONG_SIZE = 2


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
    # The built-in survey judges for a learnt model too, whose own was not trained.
    return choice.estimate_scales(built_in().detector, sample, size)


def decide(request: Request, estimates: Sequence[Estimate]) -> Settings:
    """The request's settings, with a content and a size."""
    settings = request.settings
    taught = request.model.taught
    if taught and not taught.is_automatic and settings.content in (AUTO, *HEADS):
        content = taught.content if settings.content == AUTO else settings.content
        size = _learnt_size(taught, request.image, choice.best_estimate(estimates, content))
    elif settings.content in (AUTO, *HEADS):
        content, size, evidence, _ = choice.best_estimate(estimates, settings.content)
        if (
            content == "objects"
            and settings.content == AUTO
            and settings.nuclei not in (None, NONE)
        ):
            content = "cells"
        if evidence < NOTHING_SEEN:
            content = "objects" if settings.content == AUTO else content
            size = request.model.detector.diameter
    else:
        content = settings.content
        size = statistics.median(one.size for one in estimates)
    rounded = significant(size * request.image.pixel, 3)
    return replace(settings, content=content, size=settings.size or rounded)


def _learnt_size(taught: Taught, image: Image, seen: Estimate) -> float:
    """The size of the cells that it learnt from, unless this image clearly has another."""
    size = taught.size
    if taught.micrometres and image.micrometres:
        size *= taught.micrometres / image.micrometres
    if image.sizes["Z"] > 1:
        size /= choice.SECTION
    if taught.size_factor is None or seen.evidence < choice.CLEARLY_SEEN:
        return size
    if not 1 / SAME_SIZE < taught.size_factor < SAME_SIZE:  # the estimate is only a rough guide
        return min(max(size, seen.size / WRONG_SIZE), seen.size * WRONG_SIZE)
    own = taught.size_factor * seen.size
    # The factor came from few images, so the estimate must differ both with it and without.
    may_be_the_same = any(1 / OTHER_SIZE < one / size < OTHER_SIZE for one in (own, seen.size))
    return size if may_be_the_same else own
