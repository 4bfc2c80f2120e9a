"""The plan of a run. The API, the command line and the widget all get theirs from `resolve`."""

import hashlib
import math
from dataclasses import dataclass, replace
from functools import cached_property

from ..contours.z_step import estimate_z_step
from ..images import boxes
from ..images.frames import Frame
from ..images.image import Image
from ..models.detector import HEADS
from ..models.model import Model
from ..runtime.arrays import Box
from ..runtime.version import VERSION
from ..settings.kinds import NONE
from ..settings.options import Settings
from . import choosing, limits, nuclei
from .request import Request
from .sampling import Samples

# A node for each pixel, with an edge along each axis, takes this many times a pixel's memory.
PIXEL_GRAPH = 4.7


@dataclass(frozen=True, eq=False)
class Plan:
    """Every choice, made. Lengths are in pixels of the plane."""

    image: Image
    settings: Settings  # as they replay this run, in the image's unit
    model: Model
    channels: tuple[int, ...]
    size: float
    z_step: float  # estimated if a volume states none, and else not used
    notes: tuple[str, ...]
    nuclei: Plan | None = None  # by which they are found first, if the regions are their cells

    @property
    def content(self) -> str:
        return self.settings.content

    @property
    def grow(self) -> float:
        return self.image.in_pixels(self.settings.grow)

    @property
    def size_range(self) -> tuple[float, float]:
        """The diameters of the objects to keep."""
        smallest = self.image.in_pixels(self.settings.min_size)
        largest = self.image.in_pixels(self.settings.max_size)
        return smallest, largest or math.inf

    @cached_property
    def grid(self) -> Frame:
        """The shape and the steps that all frames share."""
        return Frame(self.image, z_step=self.z_step)

    @property
    def enlargement(self) -> float:
        """How many pixels the work takes for each one of the image."""
        ndim = self.grid.ndim
        factor = 1.0
        if self.content in HEADS:
            zooms = self.grid.steps * self.model.detector.zoom_for(self.size, ndim)
            factor = float(zooms[-ndim:].prod())
        return max(factor, 1.0 if self.settings.superpixels else ndim * PIXEL_GRAPH)

    @cached_property
    def block(self) -> tuple[int, ...]:
        """The sides of a block. A frame that is not large is one block."""
        return limits.block_sides(self.grid, self.enlargement, self.settings.tile)

    @cached_property
    def blocks(self) -> list[Box]:
        return boxes.grid(self.grid.shape, self.block)

    @property
    def chunk(self) -> tuple[int, ...]:
        return limits.chunk_sides(self.grid, self.block)

    @cached_property
    def key(self) -> str:
        """Changes with anything besides the pixels that a block's graph depends on."""
        about = (
            VERSION,
            self.model.name,
            self.image.sizes,
            self.image.label_axes,
            self.grid.steps.tolist(),
            self.channels,
            self.content,
            self.size,
            self.block,
            self.settings.superpixels,
            self.settings.solver,
        )
        return hashlib.sha256(repr(about).encode()).hexdigest()[:16]


def resolve(samples: Samples) -> Plan:
    """Look at the image for whatever its request leaves open."""
    request = samples.request
    image = request.image
    frame_count = image.sizes["T"]
    notes = request.notes
    z_step = 1.0
    if image.lacks_z_step:
        z_step = estimate_z_step(samples.of_frame(frame_count // 2))
        notes += (
            f"The image states no z step: it was estimated as {z_step:g} times the pixel size, and "
            "measurements are in voxels. Give the spacing as z, y, x if you know it.",
        )
    asked = request.settings
    estimates = []
    if choosing.is_open(asked):
        for time in boxes.spread(frame_count, choosing.FRAMES_ASKED):
            estimates += choosing.estimate(request, samples.of_frame(time))
        request = replace(request, settings=choosing.decide(request, estimates))
    if nuclei.are_open(asked):
        stains = []
        if asked.nuclei is not None or nuclei.may_be_found(
            asked, request.settings.content, estimates
        ):
            stains = nuclei.survey(request, samples.of_frame(frame_count // 2), samples.guides)
        request = replace(request, settings=nuclei.decide(request, stains))
    return _plan(request, z_step, notes)


def _plan(request: Request, z_step: float, notes: tuple[str, ...]) -> Plan:
    settings = request.settings
    assert settings.size is not None
    of_nuclei = None if settings.nuclei == NONE else _plan(nuclei.request_for(request), z_step, ())
    size = request.image.in_pixels(settings.size)
    return Plan(
        request.image, settings, request.model, request.channels, size, z_step, notes, of_nuclei
    )
