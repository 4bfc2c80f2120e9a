"""What real images carry besides their specimen. None of it should change the labels."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from napari_epartition.runtime.arrays import Array

from .measures import match_score
from .sets import Case

MARGIN = 30  # pixels


class Flawed(NamedTuple):
    image: Array  # with its channels last
    covered: Array  # (y, x): the pixels of the clean image that the flaw hides
    offset: int = 0  # of the clean image within it, along y and x


def _nothing_covered(image: Array) -> Array:
    return np.zeros(image.shape[-3:-1], bool)


def with_margin(image: Array) -> Flawed:
    """Black, on two sides, beside a camera's offset."""
    padding = [(0, 0)] * (image.ndim - 3) + [(MARGIN, 0), (MARGIN, 0), (0, 0)]
    return Flawed(np.pad(image + 1000.0, padding), _nothing_covered(image), MARGIN)


def _burnt_in(image: Array, covered: Array, value: float) -> Flawed:
    return Flawed(np.where(covered[..., None], value, image.astype(np.float32)), covered)


def with_bar(image: Array) -> Flawed:
    covered = _nothing_covered(image)
    covered[-14:-9, -10 - covered.shape[1] // 5 : -10] = True
    return _burnt_in(image, covered, 65535)


def with_no_data_corner(image: Array) -> Flawed:
    y, x = np.indices(image.shape[-3:-1])
    return _burnt_in(image, y + x < min(y.shape) // 4, -9999)


def with_empty_channels(image: Array) -> Flawed:
    noise = np.random.default_rng(0).normal(100, 10, (*image.shape[:-1], 3))
    return Flawed(np.concatenate([image, noise], -1), _nothing_covered(image))


FLAWS: dict[str, Callable[[Array], Flawed]] = {
    "margin": with_margin,
    "bar": with_bar,
    "no-data corner": with_no_data_corner,
    "three empty channels": with_empty_channels,
}


def agreement(case: Case, clean: Array, flaw: Callable[[Array], Flawed]) -> float:
    """The match score of the flawed image's labels against the clean one's, where both show."""
    image = case.image.reshape(*case.truth.shape, -1)
    flawed = flaw(image)
    axes = "ZYXC"[-image.ndim :]
    labels = Case(case.name, flawed.image, case.truth, case.about).segment(axes=axes).labels
    return match_score(clean * ~flawed.covered, labels[..., flawed.offset :, flawed.offset :])
