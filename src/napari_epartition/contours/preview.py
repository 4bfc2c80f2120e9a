"""A look at the sample, from which it is decided how to look at all the rest."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from ..images import boxes
from ..runtime.threads import in_threads
from .look import Answer, Look
from .sample import Sample
from .views import View

SMALL = 2**19  # pixels at the working size: on fewer, a trial takes longer than it can save


@dataclass(frozen=True, eq=False)
class Preview:
    """Of the busiest crops. Of a small plane it is the first look itself, and no trial of it."""

    look: Look
    crops: list[View]  # as in the image
    scaled: list[View]  # the same as the detector takes them, at the look's working size
    whole: Answer | None  # the first look at all of the frame, if the preview is that

    @classmethod
    def of(cls, look: Look, sample: Sample, crops: list[View], working: list[View]) -> Preview:
        """``working`` are the crops at the working size."""
        view = sample.views[0]
        is_whole = is_small(look) and view.counted.shape == boxes.shape_of(look.frame.field)
        if is_whole and crops != [view]:
            crops = [view]
            working = [view.zoomed(look.frame.steps[1:] * look.zoom)]
        scaled = [View(look.scaling(crop.pixels), crop.counted) for crop in working]
        whole = Answer(*look.detect(scaled[0].pixels)) if is_whole else None
        return cls(look, crops, scaled, whole)

    @cached_property
    def answers(self) -> list[Answer]:
        """For each crop. Those of a trial are the quick detector's."""
        return [self.whole] if self.whole else self.seen_by(replace(self.look, is_quick=True))

    def seen_by(self, look: Look) -> list[Answer]:
        planes = [crop.pixels for crop in self.scaled]
        return in_threads("Looking at a sample", look.predict, planes)


def is_small(look: Look) -> bool:
    return math.prod(look.grid) < SMALL
