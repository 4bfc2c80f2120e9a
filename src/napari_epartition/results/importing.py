"""``from_labels``: another tool's labels as a result."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..contours.choice import SECTION
from ..corrections.correction import Correction
from ..corrections.file import load_corrections
from ..learning.sections import Example, Section, covered_share, sections_of, typical_size
from ..planning.guides import Guide, Guides
from ..planning.request import LARGEST_SIZE, SMALLEST_SIZE, Request
from ..runtime.monitor import Monitor, watching
from ..runtime.words import significant
from ..settings.kinds import AUTO, NONE
from ..settings.options import Settings
from .api import as_image, as_labels
from .making import run
from .result import Result
from .segmentation import Segmentation

# The settings that still count, where the labels are given.
KEPT = ("axes", "spacing", "unit", "channel", "overrule", "from_image", "model", "positive", "tile")
FILLED = 0.9  # of the field: labels that cover more are tissue
SPARSE = 0.5  # labels that cover less have more than lines between them


def from_labels(
    image: Any,
    labels: Any,
    *,
    axes: str | None = None,
    spacing: Sequence[float] | None = None,
    unit: str | None = None,
    channel: int | str | Sequence[int | str] | None = None,
    nuclei: int | str | None = None,
    corrections: Sequence[Correction] | str | os.PathLike[str] = (),
    out: str | os.PathLike[str] | None = None,
    progress: Monitor | None = None,
) -> Result:
    """Labels from another tool, to review, correct, measure and learn from. They keep their ids.

    The detector looks at the image, so that doubts and splits follow its borders.

    Parameters
    ----------
    image : array, Image or path
    labels : array of int, or path
        In the image's shape without its channel axis; 0 is background.
    nuclei : int or str, optional
        A channel in which to find the cells' nuclei.
    axes, spacing, unit, channel, corrections, out, progress
        As for `segment`.
    """
    keywords = {
        "axes": axes,
        "spacing": spacing,
        "unit": unit,
        "channel": channel,
        "nuclei": nuclei,
    }
    keywords = {name: value for name, value in keywords.items() if value is not None}
    request = Request.of(as_image(image), Settings(), keywords)
    if isinstance(corrections, str | os.PathLike):
        corrections = load_corrections(corrections, request.image)
    with watching(progress):
        path = None if out is None else Path(out)
        return Result(imported(request, as_labels(labels, request.image), corrections, path))


def imported(
    request: Request, labels: Any, corrections: Sequence[Correction], out: Path | None
) -> Segmentation:
    guide = Guide.of_every_pixel("labels", labels, request.image)
    settings = request.settings
    left_to_the_labels = Settings(
        content=settings.content,
        size=settings.size,
        nuclei=NONE if settings.nuclei is None else settings.nuclei,
        **{name: getattr(settings, name) for name in KEPT},
    )
    request = _fitted_to(guide, replace(request, settings=left_to_the_labels))
    return run(request, Guides(labels=guide), corrections, out)


def _fill_the_field(sections: Sequence[Section], size: float) -> bool:
    """Lines of label 0 between cells count as covered. Finding them is slow, and seldom needed."""
    share = covered_share(sections)
    if SPARSE < share <= FILLED:
        share = covered_share([one.with_lines_filled(size) for one in sections])
    return share > FILLED


def _fitted_to(labels: Guide, request: Request) -> Request:
    """With the labels' content and size, where the settings leave them open."""
    sections = [one for one in sections_of([Example(request, labels, None)]) if len(one.cells)]
    if not sections:
        return request
    settings = request.settings
    size = typical_size(sections, [1.0] * len(sections))
    content = settings.content
    if content == AUTO and _fill_the_field(sections, size):
        content = "tissue"
    if request.image.sizes["Z"] > 1:
        size /= SECTION
    size = float(np.clip(size, 1.01 * SMALLEST_SIZE, 0.99 * LARGEST_SIZE)) * request.image.pixel
    size = settings.size or significant(size, 3)
    return replace(request, settings=replace(settings, content=content, size=size))
