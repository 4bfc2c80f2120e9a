"""Choose the channel and the size of the nuclei, where the regions are whole cells."""

import re
import statistics
from collections.abc import Sequence
from dataclasses import replace

from ..contours import choice
from ..contours.choice import Estimate
from ..contours.nuclear_channel import USUAL_SHARE, Stain, stains
from ..contours.sample import Sample
from ..models.model import built_in
from ..runtime.words import significant
from ..settings.kinds import AUTO, NONE
from ..settings.options import Settings
from .guides import Guides
from .request import SMALLEST_SIZE, Request
from .sampling import sample_of

NAMED = re.compile(r"dapi|hoechst|draq|h2b|\bdna\b|nucle[aiu]", re.IGNORECASE)
NEAR = 1.4  # a factor in size
LEAST_MERIT = 0.3


def are_open(settings: Settings) -> bool:
    return settings.nuclei is None or (settings.nuclei != NONE and settings.nucleus_size is None)


def may_be_found(asked: Settings, content: str, estimates: Sequence[Estimate]) -> bool:
    """Whether to look for them unasked: the survey must have seen whole cells."""
    if asked.content != AUTO:
        return asked.content == "cells"
    if content == "tissue":
        return choice.best_estimate(estimates, content).whole_cells > 0.5
    return content == "cells"


def survey(request: Request, sample: Sample, guides: Guides) -> list[Stain]:
    """The channels that could show the nuclei, by their numbers in the image.

    The request has a content and a size. The sizes that are found are in its unit.
    """
    image = request.image
    cell_size = image.in_pixels(request.settings.size or 0)
    detector = built_in().detector
    if request.settings.nuclei is not None:
        channel = image.channel_number(request.settings.nuclei)
        frame = replace(request.frame(sample.frame.time), channels=(channel,))
        sample = sample_of(frame, "objects", guides)
    numbers = sample.frame.channels or range(image.sizes["C"])
    if request.settings.nuclei is None and len(numbers) < 2:
        return []
    found = stains(detector, sample, cell_size)
    names = image.channel_names or ()
    for place, number in enumerate(numbers):
        if number < len(names) and NAMED.search(names[number]):
            found[place] = found[place]._replace(merit=2 * found[place].merit)
    best = max(found, key=lambda stain: stain.merit)
    found[best.channel] = best._replace(size=_size(sample, best, cell_size))
    return [
        one._replace(channel=numbers[one.channel], size=one.size * image.pixel) for one in found
    ]


def _size(sample: Sample, stain: Stain, cell_size: float) -> float:
    """If the first look was at another scale than suits them, from a second one."""
    size = stain.size or USUAL_SHARE * cell_size
    if 1 / NEAR < size / (USUAL_SHARE * cell_size) < NEAR:
        return size
    estimates = choice.estimate_scales(built_in().detector, sample.of_channel(stain.channel), size)
    best = choice.best_estimate(estimates, "objects")
    return best.size if best.evidence >= choice.NOTHING_SEEN else size


def decide(request: Request, found: Sequence[Stain]) -> Settings:
    """The request's settings with the nuclei fixed, from the surveys of some frames or files."""
    settings = request.settings
    by_channel: dict[int, list[Stain]] = {}
    for stain in found:
        by_channel.setdefault(stain.channel, []).append(stain)
    merits = {
        number: statistics.mean(one.merit for one in own) for number, own in by_channel.items()
    }
    channel = max(merits, key=merits.__getitem__, default=None)
    if channel is None or (settings.nuclei is None and merits[channel] < LEAST_MERIT):
        return replace(settings, nuclei=NONE if settings.nuclei is None else settings.nuclei)
    size = statistics.median(stain.size for stain in by_channel[channel])
    size = max(significant(size, 3), SMALLEST_SIZE * request.image.pixel)
    return replace(
        settings,
        nuclei=channel if settings.nuclei is None else settings.nuclei,
        nucleus_size=settings.nucleus_size or size,
    )


def request_for(cells: Request) -> Request:
    """That finds the nuclei themselves. Filters and growth are for their cells."""
    settings = cells.settings
    of_nuclei = Settings(
        content="objects",
        size=settings.nucleus_size,
        channel=(cells.image.channel_number(settings.nuclei or 0),),
        nuclei=NONE,
        tile=settings.tile,
    )
    return Request(cells.image, of_nuclei, built_in())
