"""The plane that a section lies in, as a run would see it."""

from dataclasses import dataclass, replace
from functools import cached_property

from ..contours.choice import Estimate
from ..contours.sample import Sample
from ..engine.frame_plan import FramePlan
from ..images import boxes
from ..images.frames import fetch
from ..images.image import Image
from ..models.model import Model
from ..planning import choosing
from ..planning.guides import Guides
from ..planning.plan import Plan
from ..planning.request import Request
from ..planning.sampling import sample_of
from ..settings.kinds import AUTO
from ..settings.options import Settings
from .sections import Section

SURROUNDINGS = 1024  # pixels around a section, from which its scaling is found


@dataclass(eq=False)
class Plane:
    request: Request  # of the plane alone, in pixels
    section: Section  # with its box in that plane

    @classmethod
    def of(cls, source: Request, section: Section) -> Plane:
        image = source.image
        shape = source.frame(section.time).shape
        box = boxes.grown(section.box, (0, SURROUNDINGS, SURROUNDINGS), shape)
        pixels = fetch(image.data, image.axis_letters, section.time, box)[list(source.channels), 0]
        spacing = tuple(step / image.pixel for step in image.voxel[1:])
        request = Request.of(Image(pixels, "CYX", spacing), Settings())
        return cls(request, replace(section, box=boxes.relative(section.box, box)))

    @cached_property
    def sample(self) -> Sample:
        return sample_of(self.request.frame(0), AUTO, Guides())

    @cached_property
    def estimates(self) -> list[Estimate]:
        return choosing.estimate(self.request, self.sample)

    def frame_plan(self, model: Model, content: str, size: float) -> FramePlan:
        request = self.request
        settings = replace(request.settings, content=content, size=size)
        plan = Plan(request.image, settings, model, request.channels, size, 1.0, ())
        return FramePlan.of(plan, Guides(), self.sample)
