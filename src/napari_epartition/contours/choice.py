"""Choose content and size: show the detector the sample at every octave, and ask where it fits."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..images import boxes
from ..models.detector import HEADS, SURVEY_CELL, Detector, Prediction, Survey
from ..models.model import quick_detector
from ..runtime.arrays import Array
from ..runtime.threads import in_threads
from .pyramid import Pyramid
from .sample import Sample
from .scaling import Scaling
from .views import View, crops_for

STAGE = "Choosing content and size"
LARGEST = {"objects": 1.0, "tissue": 0.6}  # of the image's side: anything larger is uneven light
SECTION = 0.87  # the median diameter of a ball's sections, over its own
CELLS_FIRST = 2  # extra weight for whole cells, whose nuclei are often the clearer sight
CLEARLY_SEEN = 1.0  # evidence below which the sample is checked for holding only noise
NOTHING_SEEN = 0.02  # evidence below which a field counts as empty, and says nothing of size
GLIMPSE = 96  # pixels at the detector's scale
# How far a glance is trusted. On shifted and turned copies of the scored images, these shortcuts
# together cost 0.003 of the mean score.
HINT = 0.3  # evidence from which it tells which octaves are likely
LIKELY = 0.05  # of the highest evidence
SEEN_AT_A_GLANCE = 0.8  # evidence from which it tells the content
TISSUE_AT_A_GLANCE = 1.9
MOST_RIVALS = 0.1  # of that evidence, for anything else
SURELY_NO_CELLS = 0.2
SIZED_AT_A_GLANCE = 1.9  # with less evidence, two crops of each of the two nearest octaves follow
NEAR_CROP = 112  # pixels
FAINT_TISSUE = 0.3  # the evidence for tissue reached 0.18 on 120 fields of noise


class Estimate(NamedTuple):
    content: str
    size: float  # the typical diameter, in pixels of the plane
    evidence: float
    whole_cells: float = 0.0  # the chance that objects are whole cells

    @property
    def merit(self) -> float:
        return self.evidence * (1 + CELLS_FIRST * self.whole_cells)


def estimate_scales(detector: Detector, sample: Sample, size: float | None) -> list[Estimate]:
    """From every octave, or from the one scale that a given size asks for."""
    frame = sample.frame
    side = max(boxes.shape_of(frame.field)[1:] * frame.steps[1:])
    if size:
        seen = _at_size(detector, sample, size, side)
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
    """From crops by their zoom. ``side`` is the image's longer one."""
    scalings = {zoom: Scaling.of(views) for zoom, views in crops.items()}
    scaled = [scalings[zoom](view.pixels) for zoom, views in crops.items() for view in views]
    # Only the network runs in threads: on so few pixels, all else would only wait for the GIL.
    predictions = iter(in_threads(STAGE, detector.survey, scaled))
    estimates = []
    for zoom, views in crops.items():
        cells = np.concatenate([_survey(next(predictions), view) for view in views], 1, dtype=float)
        for estimate in _estimates(cells, detector.diameter / zoom):
            is_possible = scalings[zoom].order and estimate.size < LARGEST[estimate.content] * side
            estimates.append(estimate if is_possible else estimate._replace(evidence=0.0))
    return estimates


def _at_every_octave(detector: Detector, sample: Sample, side: float) -> list[Estimate]:
    """The quick detector glances at one small crop of each. In a plane that mostly settles the
    content. Otherwise, the full detector looks at the octaves that are left in doubt.
    """
    quick = quick_detector()
    pyramid = Pyramid.of(sample.views, sample.frame.steps[1:])
    glanced = _at_zooms(quick, pyramid.crops(pyramid.zooms, GLIMPSE, 1), side)
    best = best_estimate(glanced)
    if sample.frame.ndim == 3 or not _is_plain(best, glanced):
        likely = _likely_zooms(pyramid.zooms, glanced) if best.evidence > HINT else pyramid.zooms
        return _at_zooms(detector, pyramid.crops(likely), side)
    if best.content == "objects" and best.evidence > SIZED_AT_A_GLANCE:
        return glanced
    suiting = detector.diameter / best.size
    nearest = sorted(pyramid.zooms, key=lambda zoom: abs(math.log2(zoom / suiting)))[:2]
    judge = quick if best.content == "objects" else detector  # the quick one sizes tissue badly
    return _at_zooms(judge, pyramid.crops(nearest, NEAR_CROP, 2), side)


def _is_plain(best: Estimate, estimates: list[Estimate]) -> bool:
    rivals = sum(
        one.merit
        for one in estimates
        if one.content != best.content or abs(math.log2(one.size / best.size)) > 1
    )
    if best.content == "tissue":
        is_seen = best.evidence > TISSUE_AT_A_GLANCE
    else:
        is_seen = best.evidence > SEEN_AT_A_GLANCE and best.whole_cells < SURELY_NO_CELLS
    return is_seen and rivals < MOST_RIVALS * best.evidence


def _likely_zooms(zooms: list[float], estimates: list[Estimate]) -> list[float]:
    """Each zoom has two of the estimates."""
    merits = np.reshape([one.merit for one in estimates], (len(zooms), 2)).max(1)
    least = LIKELY * max(one.evidence for one in estimates)
    return [zoom for zoom, merit in zip(zooms, merits, strict=True) if merit >= least]


def is_only_noise(detector: Detector, sample: Sample, size: float) -> bool:
    """Whether a whole frame shows no tissue of this size, not even faintly."""
    if not sample.is_whole_and_blank():
        return False
    _, tissue = _at_size(detector, sample, size, math.inf)
    return tissue.evidence < FAINT_TISSUE


def _at_size(detector: Detector, sample: Sample, size: float, side: float) -> list[Estimate]:
    zoom = detector.diameter / size
    zooms = sample.frame.steps[1:] * zoom
    crops = [crop.zoomed(zooms) for crop in crops_for(sample.views, zooms)]
    return _at_zooms(detector, {zoom: crops}, side)


def _estimates(cells: Array, diameter: float) -> list[Estimate]:
    """For objects and for tissue, from the `_survey` of a scale that suits this diameter."""
    *surveyed, object_crests, tissue_crests = cells
    survey = Survey(*surveyed)
    estimates = []
    for content, chance, crests in (
        ("objects", survey.objects, object_crests),
        ("tissue", survey.tissue, tissue_crests),
    ):
        weights = chance**2 + 1e-12
        fields = np.array([chance, crests, survey.octaves, survey.whole_cells])
        sure, sharp, octaves, whole_cells = ((fields * weights).sum(1) / weights.sum()).tolist()
        # How sure it is where it sees something, and how sharp its outlines are there, times a weak
        # reward for how much it sees. The powers made the fewest wrong choices on 479 images.
        evidence = sure**3 * sharp**2 * float(weights.mean()) ** 0.2 * len(weights) ** 0.35
        estimates.append(Estimate(content, diameter * 2**octaves, evidence, whole_cells))
    return estimates


def _survey(prediction: Prediction, crop: View) -> Array:
    """For each cell that counts: the survey's fields, then how high the boundary map gets there
    for objects, and for tissue.
    """
    survey = prediction.survey
    crests = dict(zip(HEADS, prediction.crests(), strict=True))
    objects = np.where(survey.whole_cells > 0.5, crests["cells"], crests["objects"])
    fields = np.array([*survey, objects, crests["tissue"]])
    if crop.counted.all():
        return fields.reshape(len(fields), -1)
    return fields[:, _counted_cells(crop)]


def _counted_cells(crop: View) -> Array:
    """Those of the survey in which any pixel counts."""
    height, width = crop.shape
    rows = np.logical_or.reduceat(crop.counted, range(0, height, SURVEY_CELL), 1)
    return np.logical_or.reduceat(rows, range(0, width, SURVEY_CELL), 2)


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
