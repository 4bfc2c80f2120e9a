"""The steps of learning in order, and whether to keep what was learnt."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..models import weights
from ..models.file import Taught
from ..models.model import Model, built_in
from ..models.weights import Tensors
from ..planning.choosing import WRONG_SIZE
from ..runtime.words import significant
from .checking import Tally
from .course import Choice, Course
from .folds import FOLDS
from .sections import Example, covered_share

# The shares of the checked area that labels must cover to be tissue: if the image looks like
# tissue, and if it does not.
COVERED = (0.5, 0.95)
OTHER_CONTENT_GAIN = 0.1  # in score, for another content than the image seems to have
SHARES = (0.6, 1.0)  # of the way from the built-in weights to the trained ones
# Of the score before. Where that is high, a gain on one image is mostly a loss on the next.
LEAST_GAIN = 0.1
LEAST_CELLS_GAINED = 1


class Candidate(NamedTuple):
    course: Course
    choice: Choice
    tally: Tally


def learn_from(examples: Sequence[Example]) -> Model:
    course = Course.of(examples)
    automatic = course.automatic_choice()
    told = _best_content(course, automatic.content)
    course = told.course
    before = course.judge([built_in()] * FOLDS, automatic)

    start = weights.as_floats(built_in().detector.tensors)
    trained = course.train(start, told.choice)
    tallies = {
        share: course.judge([_with_weights(start, [one], share) for one in trained], told.choice)
        for share in SHARES
    }
    share = max(tallies, key=lambda share: tallies[share].score)
    is_retrained = _is_better(tallies[share], before) and tallies[share].score > told.tally.score

    size_factor = told.choice.size / automatic.size
    was_seen_right = (
        1 / WRONG_SIZE < size_factor < WRONG_SIZE and automatic.content == told.choice.content
    )
    if is_retrained:
        model, after = _with_weights(start, trained, share), tallies[share]
    elif _is_better(told.tally, before) or not (was_seen_right or _is_better(before, told.tally)):
        model, after = built_in(), told.tally
    else:
        model, after = built_in(), before
    content: Any = told.choice.content
    taught = Taught(
        content=content,
        size=significant(told.choice.size, 4),
        micrometres=examples[0].request.image.micrometres,
        size_factor=significant(size_factor, 3) if was_seen_right else None,
        is_retrained=is_retrained,
        is_automatic=after is before,
        cells=sum(len(section.cells) for section in course.sections),
        unseen_cells=before.cells,
        score_before=round(before.score, 3),
        score_after=round(after.score, 3),
    )
    return replace(model, taught=taught)


def _is_better(new: Tally, old: Tally) -> bool:
    least = max(LEAST_GAIN * old.score, LEAST_CELLS_GAINED / max(old.cells, 1))
    return new.score >= old.score + least


def _best_content(course: Course, seen: str) -> Candidate:
    """The one in which the built-in model comes nearest to the labels, at their size."""
    courses = {"objects": course, "cells": course}
    filled = course.as_tissue()
    if_seen, otherwise = COVERED
    if covered_share(filled.sections) > (if_seen if seen == "tissue" else otherwise):
        courses = {"tissue": filled} if seen == "tissue" else courses | {"tissue": filled}
    candidates = []
    for content, own in courses.items():
        choice = Choice(content, own.size)
        candidates.append(Candidate(own, choice, own.judge([built_in()] * FOLDS, choice)))

    def merit(candidate: Candidate) -> float:
        handicap = 0 if candidate.choice.content == seen else OTHER_CONTENT_GAIN
        return candidate.tally.score - handicap

    return max(candidates, key=merit)


def _with_weights(start: Tensors, trained: Sequence[Tensors], share: float) -> Model:
    """With a share of the mean change that these trainings made."""
    base = built_in()
    floats = {
        name: first + share * (np.mean([one[name] for one in trained], 0) - first)
        for name, first in start.items()
    }
    tensors = weights.with_floats(base.detector.tensors, floats)
    return replace(base, detector=replace(base.detector, tensors=tensors, is_retrained=True))
