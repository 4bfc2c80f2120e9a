"""Labelled images, in the layout that ``docs/figures.md`` describes."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import napari_epartition as ep
from napari_epartition.runtime.arrays import Array

from .measures import match_score

SCORED_EVERY = 4  # of a set that may be trained on, only every fourth image is scored


@dataclass(frozen=True)
class Case:
    name: str
    image: Array
    truth: Array
    about: dict[str, str]  # its set's row of sets.csv

    @property
    def ignore_zero(self) -> bool:
        return self.about["zero"] == "ignore"

    @property
    def is_map(self) -> bool:
        return self.about["appearance"] == "boundary-map"

    @property
    def spacing(self) -> tuple[float, ...] | None:
        text = self.about["spacing"]
        return tuple(map(float, text.split(","))) if text else None

    @property
    def true_size(self) -> float:
        """The median diameter, in the unit of the spacing."""
        ndim = self.truth.ndim
        pixels = np.bincount(self.truth.ravel())[1:]
        size = np.median(pixels[pixels > 0]) * np.prod(self.spacing or 1)
        return float(size * 2 * ndim / np.pi) ** (1 / ndim)

    def segment(self, **options: Any) -> ep.Result:
        """With nothing set but the spacing, and the content of a boundary map."""
        given = {"spacing": self.spacing, "content": "boundaries" if self.is_map else None}
        return ep.segment(self.image, **(given | options))

    def score(self, labels: Array) -> float:
        return match_score(self.truth, labels, ignore_zero=self.ignore_zero)


def sets(data: Path) -> dict[str, dict[str, str]]:
    """The rows of sets.csv, by the name of the set."""
    with (data / "sets.csv").open(newline="", encoding="utf-8-sig") as file:
        return {row["set"]: row for row in csv.DictReader(file)}


def cases(data: Path, name: str) -> list[Case]:
    """The images of a set that were left out of training."""
    about = sets(data)[name]
    paths = sorted((data / name).glob("*_labels.*"))
    found = []
    for path in paths[:: SCORED_EVERY if about["may_train"] == "yes" else 1]:
        number = path.name.split("_")[0]
        sources = [
            *path.parent.glob(f"{number}_image.*"),
            *path.parent.glob(f"{number}_boundary.*"),
        ]
        image, truth = (np.asarray(ep.read(one).data) for one in (sources[0], path))
        found.append(Case(f"{name}/{number}", image, truth, about))
    return found
