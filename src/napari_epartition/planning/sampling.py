"""The samples of an image's frames, each taken once for both the plan and the run."""

import math
from dataclasses import dataclass, field
from functools import partial

from ..contours.sample import Sample, take_sample
from ..images import boxes
from ..images.frames import Frame
from ..models.detector import HEADS
from ..settings.kinds import AUTO
from . import limits
from .guides import Guides
from .request import Request


def sample_of(frame: Frame, content: str, guides: Guides) -> Sample:
    mask = partial(guides.mask.is_set, frame.time) if guides.mask else None
    return take_sample(frame, mask, is_photograph=content in (AUTO, *HEADS))


@dataclass
class Samples:
    request: Request
    guides: Guides = field(default_factory=Guides)
    _latest: Sample | None = None  # a sample can be as large as its frame, so one is kept

    def of_frame(self, time: int) -> Sample:
        if self._latest is None or self._latest.frame.time != time:
            self.forget()
            content = self.request.settings.content
            self._latest = sample_of(self._frame(time), content, self.guides)
        return self._latest

    def for_channel(self, request: Request) -> Samples:
        """For a request of one channel. An image's only frame is not sampled again for it."""
        samples = Samples(request, Guides(mask=self.guides.mask))
        (channel,) = request.channels
        if request.image.sizes["T"] == 1:
            sample = self.of_frame(0)
            sampled = list(sample.frame.channels or range(request.image.sizes["C"]))
            if channel in sampled:
                samples._latest = sample.of_channel(sampled.index(channel))
        return samples

    def forget(self) -> None:
        self._latest = None

    def _frame(self, time: int) -> Frame:
        """In memory, unless it is large, so that a lazy image is decoded once."""
        frame = self.request.frame(time)
        if limits.is_large(math.prod(frame.shape)):
            return frame
        frame = frame.holding(boxes.whole(frame.shape))
        if frame.image.sizes["T"] == 1 and frame.is_void():
            raise ValueError("Every pixel of the image is NaN or infinite, in at least one channel")
        return frame
