"""Which channel, if any, shows one nucleus in each cell."""

from typing import NamedTuple

import numpy as np

from ..images.nearby import highest_nearby
from ..models.detector import Detector
from ..runtime.threads import in_threads
from .sample import Sample
from .scaling import Scaling
from .views import View, busiest, crops_for

USUAL_SHARE = 0.55  # a nucleus's diameter, over its cell's
FOCI = 0.3  # smaller objects than this are more likely foci
SIDE = 256  # pixels of the crop, at the size that suits such nuclei
RING = 5  # pixels around the nuclei


class Stain(NamedTuple):
    """How much a channel looks like one of nuclei."""

    channel: int  # its place among the sample's
    size: float  # of its objects, in pixels
    merit: float  # from 0 to 1


def stains(detector: Detector, sample: Sample, cell_size: float) -> list[Stain]:
    zoom = detector.zoom_for(USUAL_SHARE * cell_size, 2)
    zooms = sample.frame.steps[1:] * zoom
    crop, *_ = busiest([one.zoomed(zooms) for one in crops_for(sample.views, zooms)[:1]], SIDE)

    def look_at(channel: int) -> Stain:
        size, merit = _judged(detector, View(crop.pixels[channel : channel + 1], crop.counted))
        size /= zoom
        return Stain(channel, size, merit * min(size / (FOCI * cell_size), 1) ** 2)

    return in_threads("Looking for nuclei", look_at, range(len(crop.pixels)))


def _judged(detector: Detector, crop: View) -> tuple[float, float]:
    """The size of its objects, and their merit: nuclei are bright, with much dark around them."""
    pixels = Scaling.of([crop])(crop.pixels)
    prediction = detector.predict(pixels, "objects")
    inside = (prediction.contours().foreground > 0.5) & crop.counted
    ring = highest_nearby(inside, RING) & ~inside & crop.counted
    if not (inside.any() and ring.any()):
        return 0.0, 0.0
    (light,) = pixels.clip(0)
    contrast = 1 - np.median(light[ring]) / max(np.median(light[inside]), 1e-6)
    covered = inside.sum() / crop.counted.sum()
    survey = prediction.survey
    octaves = float(np.average(survey.octaves, weights=survey.objects**2 + 1e-12))
    return detector.diameter * 2**octaves, float(max(contrast, 0) * (1 - covered))
