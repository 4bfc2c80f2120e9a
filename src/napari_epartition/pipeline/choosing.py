"""Fix what the settings leave open, once for all the frames or files that share them."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace

from ..contours import choice, colour, supplied
from ..contours.choice import Vote
from ..contours.network import CONTENTS, DIAMETER
from ..contours.sample import Window
from ..images.frames import Frame
from ..runtime.progress import Steps
from .fitting import Fitted
from .settings import AUTO

FRAMES_ASKED = 5  # of a movie, for its one choice of content and size
NOTHING_SEEN = 0.015  # evidence below which a field counts as empty, and says nothing of size


def is_open(fitted: Fitted) -> bool:
    return fitted.settings.content == AUTO or fitted.settings.size is None


def canvass(fitted: Fitted, frame: Frame, windows: list[Window]) -> Steps[list[Vote]]:
    """What one frame says of the open choices. Sizes are in pixels."""
    content, size = fitted.settings.content, fitted.settings.size
    if content == "boundaries":
        return [Vote(content, supplied.spacing_of_borders(frame, windows), 1.0)]
    if content == "color":
        side = math.sqrt(frame.shape[1] * frame.shape[2])
        return [Vote(content, min(max(colour.SIZE_SHARE * side, 6), 100), 1.0)]
    return (yield from choice.poll(frame, windows, size and fitted.in_pixels(size)))


def decide(fitted: Fitted, votes: Sequence[Vote]) -> Fitted:
    settings = fitted.settings
    if settings.content in (AUTO, *CONTENTS):
        content, size, evidence = choice.elect(votes, settings.content)
        if evidence < NOTHING_SEEN:
            content, size = CONTENTS[0] if settings.content == AUTO else content, DIAMETER
    else:
        content, size = settings.content, statistics.median(vote.size for vote in votes)
    rounded = float(f"{size * fitted.image.pixel:.3g}")
    return replace(
        fitted, settings=replace(settings, content=content, size=settings.size or rounded)
    )
