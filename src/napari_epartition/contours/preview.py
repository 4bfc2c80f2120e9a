"""A look at the sample's busiest crops, from which it is decided how to look at all the rest."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ..runtime.threads import in_threads
from .look import Answer, Look
from .views import View


@dataclass(frozen=True, eq=False)
class Preview:
    look: Look
    crops: list[View]  # as in the image
    scaled: list[View]  # the same as the detector takes them, at the look's working size

    @cached_property
    def answers(self) -> list[Answer]:
        planes = [crop.pixels for crop in self.scaled]
        return in_threads("Looking at a sample", self.look.predict, planes)
