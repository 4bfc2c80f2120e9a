"""What learning gains: from the cells of one area, and from a simulated user's corrections."""

import csv
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

import napari_epartition as ep
from napari_epartition.runtime.arrays import Array
from napari_epartition.runtime.threads import in_threads

from .report import header, row
from .sets import Case, cases, sets
from .user import User

SCORED = 6  # other images of each kind, evenly spread
WEAK = 0.6
ACTIONS = (10, 30, 100)


class Kind(NamedTuple):
    name: str
    first: Case
    others: list[Case]


def _groups(data: Path, name: str) -> dict[str, list[Case]]:
    """Some public sets hold several kinds of cell. ``kinds.csv`` sorts their images, by eye."""
    path = Path(__file__).with_name("kinds.csv")
    with path.open(newline="", encoding="utf-8") as file:
        listed = [entry for entry in csv.DictReader(file) if entry["set"] == name]
    found = cases(data, name)
    groups = {
        f"{name}, {entry['kind']}": [found[int(number)] for number in entry["images"].split()]
        for entry in listed
    }
    return groups or {name: found}


def kinds(data: Path) -> Iterator[Kind]:
    """A set of one image is cut in two."""
    for name, about in sets(data).items():
        for kind, group in _groups(data, name).items() if about["ndim"] == "2" else ():
            if len(group) == 1:
                (case,) = group
                halves = zip(
                    *(np.array_split(one, 2, 1) for one in (case.image, case.truth)), strict=True
                )
                group = [replace(case, image=image, truth=truth) for image, truth in halves]
            first, *others = group
            yield Kind(kind, first, others[:: -(-len(others) // SCORED)])


def checked_area(case: Case, cells: int) -> Array:
    """A square in the middle of the cells, which holds about that many."""
    truth = case.truth
    centres = np.array(ndimage.center_of_mass(truth > 0, truth, np.unique(truth)[1:]))
    middle = np.median(centres, 0)
    distances = np.sort(np.abs(centres - middle).max(1))
    reach = distances[cells - 1] if cells < len(centres) else np.inf
    y, x = np.indices(truth.shape)
    area = np.maximum(np.abs(y - middle[0]), np.abs(x - middle[1])) <= reach
    return area & (truth > 0) if case.ignore_zero else area


def _score(others: list[Case], model: ep.Model | None) -> float:
    scores = in_threads(
        "Scoring", lambda case: case.score(case.segment(model=model).labels), others
    )
    return float(np.mean(scores))


def from_cells(cells: int, data: Path) -> None:
    header("kind", "cells", "without", "with", "gain", "kept", "seconds")
    gains = []
    for name, first, others in kinds(data):
        start = time.perf_counter()
        model = ep.learn(first.image, first.truth, checked=checked_area(first, cells))
        seconds = time.perf_counter() - start
        taught = model.taught
        kept = "training" if taught.is_retrained else "nothing" if taught.is_automatic else "size"
        without = _score(others, None)
        learnt = without if taught.is_automatic else _score(others, model)
        row(name, taught.cells, without, learnt, f"{learnt - without:+.3f}", kept, f"{seconds:.1f}")
        if without < WEAK:
            gains.append(learnt - without)
    print(f"\nMean gain on the {len(gains)} kinds under {WEAK}: {np.mean(gains):+.3f}")


def loop(data: Path) -> None:
    """A user corrects the first image. Pressing Learn counts as one action."""
    header(
        "kind",
        "at first",
        *(f"{count}: {how}" for count in ACTIONS for how in ("alone", "learning")),
    )
    rows = []
    for name, first, others in kinds(data):
        if _score([first], None) >= WEAK:
            continue
        alone = User(first)
        learning = User(first)
        scores = [_mean_score(alone, others)]
        for count in ACTIONS:
            alone.correct_until(count)
            learning.correct_until(count - 1)
            learning.learn()
            scores += [_mean_score(alone, others), _mean_score(learning, others)]
        rows.append(scores)
        row(name, *scores)
    row("mean", *np.mean(rows, 0))


def _mean_score(user: User, others: list[Case]) -> float:
    """Over the corrected image and the others of its kind."""
    own = user.case.score(user.labels)
    return (own + len(others) * _score(others, user.model)) / (1 + len(others))


PARTS_WITH_DATA = {str(cells): partial(from_cells, cells) for cells in (10, 50, 200)} | {
    "loop": loop
}
