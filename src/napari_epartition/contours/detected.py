"""The cue for objects, cells and tissue: the detector, run where the image has its working size."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..images import boxes
from ..images.frames import Frame
from ..images.resample import smooth
from ..models.detector import Detector
from ..models.model import quick_detector
from ..runtime.arrays import Array, Box
from ..runtime.threads import in_threads
from .agreement import is_quick_enough
from .colour import Colour, slope
from .evenness import PROBE, is_even, shows_regions
from .look import Answer, Look
from .maps import Maps
from .overview import coarse_view
from .preview import Preview
from .sample import Sample
from .scaling import Scaling
from .second_look import revisions
from .small_objects import small_octaves
from .views import CROP, View, busiest, crops_for

FLOOR = 0.05  # ripples in the boundary map below this would only make needless superpixels
STEP_LIKE = 0.485  # generated membranes reach 0.45, and most generated grains lie above 0.52
COLOUR_SIZE = 1.4  # the colour cue is made for regions this much larger than the median one


def step_likeness(crops: list[Array]) -> float:
    """How steep scaled crops are on their borders: 0.5 is as steep as beside them.

    A membrane is a ridge, level on its crest, and gives less. A change of colour gives more.
    Each border pixel counts the same, so that a few glaring borders do not decide.
    """

    def sums(crop: Array) -> tuple[float, float]:
        crest = quick_detector().predict(crop, "tissue").contours().boundary ** 4
        steepness = slope(smooth(crop, (0, 1.5, 1.5)), np.ones(3))
        around = smooth(steepness, (0, 2.5, 2.5))
        return float((crest * steepness / (steepness + around + 1e-9)).sum()), float(crest.sum())

    total, count = np.sum(in_threads("Looking at the borders", sums, crops), 0).tolist()
    return float(total / (count + 1))


@dataclass(frozen=True, eq=False)
class Detected:
    frame: Frame = field(repr=False)
    detector: Detector
    content: str
    size: float
    scaling: Scaling
    colour: Colour | None  # a second cue, for tissue whose regions differ in colour or shade
    small_octaves: int | None  # from the typical size to that of far smaller objects, if any
    is_quick: bool = False
    whole: Answer | None = field(default=None, repr=False)  # the first look, if it was taken

    @classmethod
    def of(
        cls,
        detector: Detector,
        sample: Sample,
        content: str,
        size: float,
        *,
        has_nuclei: bool = False,
    ) -> Detected:
        """Where nuclei mark the cells, even the small ones are found without a closer look."""
        zooms = sample.frame.steps[1:] * detector.zoom_for(size, sample.frame.ndim)
        crops = crops_for(sample.views, zooms)
        working = [crop.zoomed(zooms) for crop in crops]
        scaling = Scaling.of(working)
        if detector.is_retrained:
            return cls(sample.frame, detector, content, size, scaling, None, None)
        look = Look(detector, sample.frame, scaling, content, size)
        preview = Preview.of(look, sample, crops, working)
        colour = None
        small = None
        if content == "tissue":
            few = [scaling(crop.pixels) for crop in busiest(working, CROP // 2)]
            if step_likeness(few) > STEP_LIKE:
                colour = Colour.of(sample, COLOUR_SIZE * size)
        elif not has_nuclei:
            small = small_octaves(preview)
        is_quick = is_quick_enough(preview)
        return cls(
            sample.frame, detector, content, size, scaling, colour, small, is_quick, preview.whole
        )

    def on(self, frame: Frame) -> Detected:
        """The first look is let go with the pixels."""
        whole = self.whole if frame.held else None
        return replace(self, frame=frame, colour=self.colour and self.colour.on(frame), whole=whole)

    @property
    def look(self) -> Look:
        return Look(
            self.detector, self.frame, self.scaling, self.content, self.size, is_quick=self.is_quick
        )

    def is_glass(self, box: Box) -> bool:
        """Whether the image's pyramid shows that there is nothing in a box."""
        coarse = coarse_view(self.frame, box, self.size * 2.0 ** (self.small_octaves or 0))
        if coarse is None or not is_even(self.scaling(coarse), self.scaling, self.frame):
            return False
        zoom = self.look.zoom
        pixels = self.frame.read(self.frame.around(boxes.middle(box), PROBE / 2 / zoom))
        probe = View.of_all(pixels).zoomed(self.frame.steps[1:] * zoom)
        return not shows_regions(self.scaling(probe.pixels))

    def maps(self, box: Box) -> Maps:
        look = self.look
        needed = look.onto_image(box).source
        answer = self.whole.on(needed) if self.whole else look.answer(needed)
        shape = boxes.shape_of(box)
        boundary = np.empty(shape, np.float32)
        foreground = np.empty(shape, np.float32)

        def enlarge(slab: Box) -> None:
            resample = look.onto_image(boxes.shifted(slab, box))
            source = boxes.relative(resample.source, needed)
            np.maximum(resample(answer.boundary[source]), FLOOR, out=boundary[slab])
            foreground[slab] = resample(answer.foreground[source])

        in_threads("Finding contours", enlarge, boxes.slabs(shape, 8))
        revised = revisions(look, answer, needed, box, self.small_octaves)
        octaves = np.zeros(shape, np.float32) if revised else None
        for part, share, offset, second_boundary, second_foreground in revised:
            boundary[part] += share * (np.maximum(second_boundary, FLOOR) - boundary[part])
            foreground[part] += share * (second_foreground - foreground[part])
            if octaves is not None:
                octaves[part] += share * (offset - octaves[part])
        if not self.scaling.order:  # a constant image shows nothing
            foreground[:] = 0
        if self.colour is None:
            return Maps(boundary, boundary, foreground, octaves=octaves)
        steep = self.colour.maps(box)
        both = (boundary + steep.boundary**2) / 2
        return Maps(both, both, foreground, steep.colours, octaves)
