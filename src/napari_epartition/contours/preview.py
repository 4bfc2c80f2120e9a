"""A look at the sample's busiest crops, from which it is decided how to look at all the rest."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from ..images import boxes
from ..runtime.threads import in_threads
from .look import Answer, Look
from .views import View


@dataclass(frozen=True, eq=False)
class Preview:
    look: Look
    crops: list[View]  # as in the image
    scaled: list[View]  # the same as the detector takes them, at the look's working size

    @cached_property
    def whole(self) -> Answer | None:
        """A small plane is its own only crop. Then this is the first look, and no trial of it."""
        if self.crops[0].counted.shape != boxes.shape_of(self.look.frame.field):
            return None
        return Answer(*self.look.detect(self.scaled[0].pixels))

    @cached_property
    def answers(self) -> list[Answer]:
        """For each crop: the quick detector's, unless the first look has been taken already."""
        return [self.whole] if self.whole else self.of(replace(self.look, is_quick=True))

    def of(self, look: Look) -> list[Answer]:
        planes = [crop.pixels for crop in self.scaled]
        return in_threads("Looking at a sample", look.predict, planes)
