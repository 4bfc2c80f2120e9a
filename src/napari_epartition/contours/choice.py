"""Choose content and size: show the detector the sample at every octave, and ask where it fits."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..images import boxes
from ..models.detector import SURVEY_CELL, Detector, Survey
from ..models.model import quick_detector
from ..runtime.arrays import Array
from ..runtime.threads import in_threads
from .sample import Sample
from .scaling import Scaling
from .views import View, busiest, crops_for

STAGE = "Choosing content and size"
HALVINGS = 4  # with one doubling, these views suit typical diameters from 11 to 352 pixels
SMALLEST_VIEW = 16  # pixels
LARGEST = {"objects": 1.0, "tissue": 0.6}  # of the image's side: anything larger is uneven light
SECTION = 0.87  # the median diameter of a ball's sections, over its own
CELLS_FIRST = 2  # extra weight for whole cells, whose nuclei are often the clearer sight
CLEARLY_SEEN = 1.0  # evidence below which the sample is checked for holding only noise
NOTHING_SEEN = 0.02  # evidence below which a field counts as empty, and says nothing of size
GLIMPSE = 96  # pixels at the detector's scale
# A glance is trusted with this evidence, and this share of it for anything else.
CLEAR_AT_A_GLANCE = 1.5
MOST_RIVALS = 0.1
SURELY_NO_CELLS = 0.2
# A glance gives the size to only about 10%. So some crops of the nearest octaves follow.
NEAREST = 2
NEAR_CROPS = 2
FAINT_TISSUE = 0.3  # the evidence for tissue reached 0.18 on 120 fields of noise


class Estimate(NamedTuple):
    content: str
    size: float  # the typical diameter, in pixels of the plane
    evidence: float
    whole_cells: float = 0.0  # the chance that objects are whole cells


def estimate_scales(detector: Detector, sample: Sample, size: float | None) -> list[Estimate]:
    """From every octave, or from the one scale that a given size asks for."""
    frame = sample.frame
    steps = frame.steps[1:]
    side = max(boxes.shape_of(frame.field)[1:] * steps)
    if size:
        zoom = detector.diameter / size
        seen = _at_zooms(detector, {zoom: _zoomed_crops(sample.views, steps * zoom)}, side)
    else:
        seen = _at_every_octave(detector, sample, side)
    section = SECTION if frame.ndim == 3 else 1.0
    # Noise that is shrunk far enough has blobs in it.
    is_faint = all(estimate.evidence < CLEARLY_SEEN for estimate in seen)
    is_noise = is_faint and not sample.shows_something()
    estimates = []
    for estimate in seen:
        if is_noise:
            estimate = estimate._replace(evidence=0.0)
        estimates.append(estimate._replace(size=estimate.size / section))
    return estimates


def _at_zooms(detector: Detector, crops: dict[float, list[View]], side: float) -> list[Estimate]:
    """``side`` is the image's longer one."""
    found = in_threads(STAGE, lambda zoom: _estimates(detector, crops[zoom], zoom), crops)
    return [
        one if one.size < LARGEST[one.content] * side else one._replace(evidence=0.0)
        for pair in found
        for one in pair
    ]


def _at_every_octave(detector: Detector, sample: Sample, side: float) -> list[Estimate]:
    """The quick detector glances at one small crop of each. The full one is asked if that leaves
    a doubt, and for the size of tissue.
    """
    quick = quick_detector()
    crops = _crops_by_zoom(sample.views, sample.frame.steps[1:])
    glimpses = {zoom: busiest(views, GLIMPSE, 1) for zoom, views in crops.items()}
    glanced = _at_zooms(quick, glimpses, side)
    best = best_estimate(glanced)
    if not _is_clear(best, glanced):
        return _at_zooms(detector, crops, side)
    by_distance = sorted(
        crops, key=lambda zoom: abs(math.log2(zoom * best.size / detector.diameter))
    )
    if best.content == "tissue":  # its cells differ more in size, and its labels more with the zoom
        near = {zoom: crops[zoom] for zoom in by_distance[: NEAREST + 1]}
        return _at_zooms(detector, near, side)
    few = {zoom: busiest(crops[zoom], count=NEAR_CROPS) for zoom in by_distance[:NEAREST]}
    return _at_zooms(quick, few, side)


def _is_clear(best: Estimate, estimates: list[Estimate]) -> bool:
    content = "tissue" if best.content == "tissue" else "objects"
    rivals = sum(
        one.evidence * (1 + CELLS_FIRST * one.whole_cells)
        for one in estimates
        if one.content != content or abs(math.log2(one.size / best.size)) > 1
    )
    is_plain = best.content == "tissue" or best.whole_cells < SURELY_NO_CELLS
    return is_plain and best.evidence > CLEAR_AT_A_GLANCE and rivals < MOST_RIVALS * best.evidence


def is_only_noise(detector: Detector, sample: Sample, size: float) -> bool:
    """Whether a whole frame shows no tissue of this size, not even faintly."""
    if not sample.is_whole_and_blank():
        return False
    zoom = detector.diameter / size
    _, tissue = _estimates(
        detector, _zoomed_crops(sample.views, sample.frame.steps[1:] * zoom), zoom
    )
    return tissue.evidence < FAINT_TISSUE


def _zoomed_crops(views: list[View], zooms: Array) -> list[View]:
    return [crop.zoomed(zooms) for crop in crops_for(views, zooms)]


def _crops_by_zoom(views: list[View], steps: Array) -> dict[float, list[View]]:
    def enlarged() -> dict[float, list[View]]:
        return {2.0: _zoomed_crops(views, 2 * steps)}

    def halved() -> dict[float, list[View]]:
        crops = {}
        smaller = [view.zoomed(steps) for view in views]
        for octave in range(HALVINGS + 1):
            crops[2.0**-octave] = busiest(smaller)
            if min(smaller[0].shape) < 2 * SMALLEST_VIEW:
                break
            smaller = [view.zoomed(np.full(2, 0.5)) for view in smaller]
        return crops

    first, second = in_threads(STAGE, operator.call, (enlarged, halved))
    return first | second


def _estimates(detector: Detector, crops: list[View], zoom: float) -> list[Estimate]:
    """For objects and for tissue, from crops that were enlarged by ``zoom``."""
    scaling = Scaling.of(crops)
    cells = np.concatenate([_survey(detector, scaling, crop) for crop in crops], 1, dtype=float)
    *fields, object_crests, tissue_crests = cells
    survey = Survey(*fields)
    estimates = []
    for content, chance, crests in (
        ("objects", survey.objects, object_crests),
        ("tissue", survey.tissue, tissue_crests),
    ):
        weights = chance**2 + 1e-12
        sure, sharp, octaves, whole_cells = np.average(
            [chance, crests, survey.octaves, survey.whole_cells], 1, weights
        ).tolist()
        # How sure it is where it sees something, and how sharp its outlines are there, times a weak
        # reward for how much it sees. The powers made the fewest wrong choices on 479 images.
        evidence = sure**3 * sharp**2 * float(weights.mean()) ** 0.2 * len(weights) ** 0.35
        size = detector.diameter * 2**octaves / zoom
        estimates.append(Estimate(content, size, evidence if scaling.order else 0.0, whole_cells))
    return estimates


def _survey(detector: Detector, scaling: Scaling, crop: View) -> Array:
    """For each cell that counts: the survey's fields, then how high the boundary map gets there
    for objects, and for tissue.
    """
    prediction = detector.predict(scaling(crop.pixels))
    survey = prediction.survey
    objects, cells, tissue = (
        _highest_in_cells(prediction.boundary(head)) for head in ("objects", "cells", "tissue")
    )
    objects = np.where(survey.whole_cells > 0.5, cells, objects)
    return np.array([*survey, objects, tissue])[:, _highest_in_cells(crop.counted)]


def _highest_in_cells(planes: Array) -> Array:
    count, height, width = planes.shape
    padded = np.pad(planes, [(0, 0), (0, -height % SURVEY_CELL), (0, -width % SURVEY_CELL)])
    strips = padded.reshape(count, -1, SURVEY_CELL, padded.shape[2]).max(2)
    return reduce(np.maximum, (strips[..., x::SURVEY_CELL] for x in range(SURVEY_CELL)))


def best_estimate(estimates: Sequence[Estimate], content: str = "auto") -> Estimate:
    """The best supported content and size. Estimates of about the same size support each other."""
    if content in ("objects", "tissue"):
        estimates = [estimate for estimate in estimates if estimate.content == content]
    kinds, sizes, evidence, whole_cells = map(np.array, zip(*estimates, strict=True))
    octaves = np.log2(sizes)
    agreement = (kinds == kinds[:, None]) * np.exp(-2 * (octaves - octaves[:, None]) ** 2)
    support = (evidence + 1e-12) * (1 + CELLS_FIRST * whole_cells) * agreement
    best = int(support.sum(1).argmax())
    size = 2 ** np.average(octaves, weights=support[best])
    chance_of_cells = float(np.average(whole_cells, weights=support[best]))
    if content == "auto":
        content = estimates[best].content
        if content == "objects" and chance_of_cells > 0.5:
            content = "cells"
    return Estimate(content, float(size), float(support[best].sum()), chance_of_cells)
