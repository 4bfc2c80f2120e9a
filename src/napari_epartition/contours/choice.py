"""Choose content and size: show the detector the sample at every octave, and ask where it fits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..images.frames import Frame
from ..runtime.arrays import Array
from ..runtime.progress import Steps
from ..runtime.threads import in_threads
from . import network
from .network import CONTENTS, DIAMETER
from .sample import Scaling, Window, busiest, crops_at, zoomed

HALVINGS = 4  # with one doubling, these views suit typical diameters from 11 to 352 pixels
SMALLEST_VIEW = 16  # pixels
LARGEST = {"objects": 1.0, "tissue": 0.6}  # of the image's side: anything larger is uneven light
SECTION = 0.87  # the median diameter of a ball's sections, over its own


class Vote(NamedTuple):
    content: str
    size: float  # the typical diameter, in pixels of the plane
    evidence: float


def look(crops: list[Array], zoom: float) -> list[Vote]:
    """What the detector makes of crops that were enlarged by ``zoom``."""
    scaling = Scaling.of(crops)
    answers = [network.survey(scaling(crop)) for crop in crops]
    chances, crests, (octaves,) = (
        np.concatenate([part.reshape(rows, -1) for part in parts], 1, dtype=float)
        for rows, parts in zip((2, 2, 1), zip(*answers, strict=True), strict=True)
    )
    votes = []
    for content, chance, crest in zip(CONTENTS, chances, crests, strict=True):
        weight = chance**2 + 1e-12
        sure, sharp, octave = np.average([chance, crest, octaves], 1, weight)
        size = DIAMETER * 2**octave / zoom
        # How sure it is where it sees something, and how sharp its outlines are there, times a weak
        # reward for how much it sees. The powers made the fewest wrong choices on 479 images.
        evidence = sure**3 * sharp**2 * weight.mean() ** 0.2 * len(weight) ** 0.35
        votes.append(Vote(content, float(size), float(evidence) * bool(scaling.order)))
    return votes


def poll(frame: Frame, windows: list[Window], size: float | None) -> Steps[list[Vote]]:
    """Votes from every octave, or from the one scale that a given size asks for."""
    section = SECTION if frame.ndim == 3 else 1.0
    steps = frame.steps[1:]
    if size:
        views = {DIAMETER / size: crops_at(windows, steps * DIAMETER / size)}
    else:
        views = {2.0: crops_at(windows, 2 * steps), 1.0: zoomed([w.pixels for w in windows], steps)}
        for octave in range(HALVINGS):
            finer = views[2.0**-octave]
            if min(finer[0].shape[2:]) < 2 * SMALLEST_VIEW:
                break
            views[2.0**-octave / 2] = zoomed(finer, np.full(2, 0.5))
    answers = yield from in_threads(
        "Choosing content and size", lambda zoom: look(busiest(views[zoom]), zoom), views
    )
    side = max(frame.shape[1:] * steps)
    return [
        vote._replace(
            size=vote.size / section,
            evidence=vote.evidence * (vote.size < LARGEST[vote.content] * side),
        )
        for votes in answers
        for vote in votes
    ]


def elect(votes: Sequence[Vote], content: str = "auto") -> Vote:
    """The best supported content and size. Votes for about the same size support each other."""
    votes = [vote for vote in votes if content in ("auto", vote.content)]
    kinds = np.array([vote.content for vote in votes])
    octaves, evidence = (
        np.log2([vote.size for vote in votes]),
        np.array([vote.evidence + 1e-12 for vote in votes]),
    )
    support = evidence * (kinds == kinds[:, None]) * np.exp(-2 * (octaves - octaves[:, None]) ** 2)
    best = int(support.sum(1).argmax())
    size = 2 ** np.average(octaves, weights=support[best])
    return Vote(votes[best].content, float(size), float(support[best].sum()))
