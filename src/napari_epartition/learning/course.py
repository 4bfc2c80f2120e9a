"""What there is to learn from, in two folds; and how a model does on it."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from ..contours.detected import Detected
from ..images import boxes
from ..models.model import Model, built_in
from ..models.weights import Tensors
from ..planning import choosing
from ..planning.request import LARGEST_SIZE, SMALLEST_SIZE
from ..runtime.arrays import Array
from ..runtime.monitor import report
from ..runtime.threads import in_threads
from . import training
from .checking import Tally, check
from .crops import Crops, lesson_of
from .folds import FOLDS, left_out_by
from .planes import Plane
from .sections import Example, Section, sections_of, typical_size

FEWEST_CELLS = 5
PLANES_ASKED = 3  # for the automatic choice


class Choice(NamedTuple):
    content: str
    size: float  # in pixels of the first image


@dataclass(frozen=True)
class Course:
    """What there is to learn from."""

    planes: list[Plane]
    folds: list[Array]  # see `left_out_by`
    pixel_sizes: list[float]  # of each plane, over that of the first image

    @classmethod
    def of(cls, examples: Sequence[Example]) -> Course:
        sections = sections_of(examples)
        cells = sum(len(section.cells) for section in sections)
        if cells < FEWEST_CELLS:
            raise ValueError(
                f"Learning needs at least {FEWEST_CELLS} cells where the labels are checked, and "
                f"there are {cells}. A few dozen are best"
            )
        pixel_sizes = _pixel_sizes(examples)
        return cls(
            [Plane.of(examples[one.example].request, one) for one in sections],
            left_out_by(sections),
            [pixel_sizes[one.example] for one in sections],
        )

    @property
    def sections(self) -> list[Section]:
        return [plane.section for plane in self.planes]

    @cached_property
    def size(self) -> float:
        """The typical diameter, in pixels of the first image."""
        return float(
            np.clip(typical_size(self.sections, self.pixel_sizes), SMALLEST_SIZE, LARGEST_SIZE)
        )

    def as_tissue(self) -> Course:
        """With the lines of label 0 between cells filled in."""
        planes = []
        for plane, pixel in zip(self.planes, self.pixel_sizes, strict=True):
            filled = copy(plane)  # with its sample
            filled.section = plane.section.with_lines_filled(self.size / pixel)
            planes.append(filled)
        return replace(self, planes=planes)

    def tally(self, model: Model, choice: Choice, fold: int) -> Tally:
        """On the cells that a fold leaves out."""
        total = Tally()
        for plane, folds, pixel in zip(self.planes, self.folds, self.pixel_sizes, strict=True):
            area = (folds == fold) & plane.section.checked
            if area.any():
                report("Checking")
                frame = plane.frame_plan(model, choice.content, choice.size / pixel)
                total = total.plus(check(frame, plane.section, area))
        return total

    def judge(self, models: Sequence[Model], choice: Choice) -> Tally:
        """With a model for each fold."""
        tallies = in_threads(
            "Checking", lambda fold: self.tally(models[fold], choice, fold), range(FOLDS)
        )
        return reduce(Tally.plus, tallies)

    def automatic_choice(self) -> Choice:
        """What a run with no settings would make."""
        estimates = [
            estimate._replace(size=estimate.size * self.pixel_sizes[index])
            for index in boxes.spread(len(self.planes), PLANES_ASKED)
            for estimate in self.planes[index].estimates
        ]
        settings = choosing.decide(self.planes[0].request, estimates)
        return Choice(settings.content, settings.size or 0)

    def train(self, start: Tensors, choice: Choice) -> list[dict[str, Array]]:
        """The weights of each fold."""
        lessons = []
        for plane, folds, pixel in zip(self.planes, self.folds, self.pixel_sizes, strict=True):
            report("Preparing the cells")
            cue = Detected.of(
                built_in().detector, plane.sample, choice.content, choice.size / pixel
            )
            lessons.append(lesson_of(plane.section, folds, cue))
        crops = [Crops(lessons, fold) for fold in range(FOLDS)]
        return training.train_side_by_side(start, choice.content, crops)


def _pixel_sizes(examples: Sequence[Example]) -> list[float]:
    """Over that of the first image; 1 where that is not known."""
    images = [example.request.image for example in examples]
    first = images[0].micrometres
    return [one.micrometres / first if first and one.micrometres else 1.0 for one in images]
