"""A plan for one frame: with the cue that its sample calls for."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..contours.choice import is_only_noise
from ..contours.colour import Colour
from ..contours.detected import Detected
from ..contours.maps import Maps
from ..contours.sample import Sample
from ..contours.supplied import Supplied
from ..graph.learnt import Typical, with_learnt_weights
from ..graph.patch import Patch
from ..images import boxes
from ..images.frames import Frame
from ..models.constants import Anchors, ContentParameters
from ..models.model import built_in
from ..planning.guides import Guides
from ..planning.plan import Plan
from ..runtime.arrays import Array, Box

# For the cues that use no model.
BOUNDARIES = ContentParameters(Anchors(0.32, 1.0), Anchors(0.35, 1.05), speck=0.28)
COLOUR = ContentParameters(Anchors(0.1, 0.9), Anchors(0.1, 0.9), speck=0.35)


@dataclass(frozen=True)
class FramePlan:
    plan: Plan
    guides: Guides
    cue: Detected | Supplied | Colour
    is_blank: bool = False  # it is known to hold no region, without the cue

    @classmethod
    def of(cls, plan: Plan, guides: Guides, sample: Sample) -> FramePlan:
        sample = replace(sample, frame=replace(sample.frame, z_step=plan.z_step))
        if plan.content == "boundaries":
            return cls(plan, guides, Supplied.of(sample, plan.size))
        if plan.content == "color":
            return cls(plan, guides, Colour.of(sample, plan.size))
        has_nuclei = plan.nuclei is not None
        cue = Detected.of(
            plan.model.detector, sample, plan.content, plan.size, has_nuclei=has_nuclei
        )
        made = cls(plan, guides, cue)
        if plan.content == "tissue" and made.goes_by_detector:
            # It has no background, so mere noise would be divided into cells.
            return replace(made, is_blank=is_only_noise(built_in().detector, sample, plan.size))
        return made

    @property
    def goes_by_detector(self) -> bool:
        """Whether there are regions only where the detector sees some."""
        guides = self.guides
        return isinstance(self.cue, Detected) and not (
            guides.marks or guides.superpixels or guides.labels
        )

    def for_block(self, context: Box) -> FramePlan:
        """With the pixels that a block depends on in memory, unless they are empty glass."""
        if isinstance(self.cue, Detected) and self.goes_by_detector and self.cue.is_glass(context):
            return replace(self, is_blank=True)
        return self.holding(context)

    def maps(self, box: Box) -> Maps:
        if not self.is_blank:
            return self.cue.maps(box)
        nothing = np.zeros(boxes.shape_of(box), np.float32)
        colours = None
        if isinstance(self.cue, Detected) and self.cue.colour:
            colours = self.cue.colour.maps(box).colours
        return Maps(nothing, nothing, nothing.copy(), colours)

    @property
    def frame(self) -> Frame:
        return self.cue.frame

    @property
    def time(self) -> int:
        return self.frame.time

    def holding(self, box: Box | None) -> FramePlan:
        """With a box of the image in memory, or with none."""
        return replace(self, cue=self.cue.on(self.frame.holding(box)))

    @property
    def uses_colour(self) -> bool:
        if isinstance(self.cue, Detected):
            return self.cue.colour is not None
        return isinstance(self.cue, Colour)

    @property
    def parameters(self) -> ContentParameters:
        constants = self.plan.model.constants
        match self.plan.content:
            case "boundaries":
                return BOUNDARIES
            case "color":
                return COLOUR
            case "tissue":
                return constants.tissue_by_colour if self.uses_colour else constants.tissue
        return constants.on_background

    def volume(self, diameter: float) -> float:
        """The pixels in a disc or a ball, as far as the stack's thickness lets it be one."""
        disc = math.pi / 4 * diameter**2
        if self.frame.ndim == 2:
            return disc
        planes, _, _ = boxes.shape_of(self.frame.field)
        depth = min(2 / 3 * diameter / self.frame.steps[0], planes)
        return float(disc * max(depth, 1))

    @property
    def speck(self) -> float:
        """The fewest pixels of a region."""
        return self.volume(self.parameters.speck * self.plan.size)

    @property
    def typical(self) -> Typical:
        ndim = self.frame.ndim
        pixels = self.volume(self.plan.size)
        outline = 2 * ndim * pixels * self.frame.steps[0] / self.plan.size  # of a disc or a ball
        return Typical(pixels, outline, ndim, self.plan.content == "tissue")

    def reweighed(self, patch: Patch) -> Patch:
        """With learnt weights, if the graph is like those that they were learnt on."""
        has_basins = self.plan.settings.superpixels and not self.guides.superpixels
        if isinstance(self.cue, Detected) and has_basins and not self.uses_colour:
            return with_learnt_weights(patch, self.plan.model.borders, self.typical)
        return patch

    def outside(self, box: Box) -> Array | None:
        """Where there is to be no region: off the mask, and where the image shows nothing."""
        if self.is_blank:
            return np.ones(boxes.shape_of(box), bool)
        missing = self.frame.missing(box)
        if not self.guides.mask:
            return missing
        off_mask = ~self.guides.mask.is_set(self.time, box)
        return off_mask if missing is None else missing | off_mask
