"""``learn``; and what a corrected segmentation can teach."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..corrections.correction import Correction, Drawing, Spot
from ..images import boxes
from ..learning.learner import learn_from
from ..learning.sections import Example
from ..models.model import Model
from ..planning.guides import Guide, Patches
from ..planning.request import Request
from ..runtime.arrays import Array, Box
from ..runtime.monitor import Monitor, watching
from ..settings.options import Settings
from ..store.canvas import Canvas
from .api import as_image, as_labels, as_settings
from .result import Result
from .segmentation import Segmentation

RIM = 0.2  # of the diameter: around a corrected region, so that its border is seen from both sides
NEAR = 4  # diameters
NEIGHBOURS = 3


def learn(
    images: Any,
    labels: Any,
    *,
    checked: Any = None,
    channel: int | str | Sequence[int | str] | None = None,
    axes: str | None = None,
    settings: Settings | str | os.PathLike[str] | None = None,
    progress: Monitor | None = None,
) -> Model:
    """Learn from a few dozen right cells, in seconds. The same input gives the same model.

    Some of the cells are kept from the training, to check it. If it gains nothing on them, the
    model keeps the built-in weights.

    Parameters
    ----------
    images : list of arrays, Images or paths; or one of them
        Planes, movies or volumes. Volumes teach by their sections.
    labels : list of arrays, paths or Results; or one of them
        For each image, in its shape without the channel axis.
    checked : list of arrays; or one, optional
        Not 0 where the labels are complete and right. Without it, all of an array of labels
        counts, and of a corrected `Result` the regions that were corrected.
    channel, axes, settings, progress
        As for `segment`. Of the settings, only those that describe the image count.

    Returns
    -------
    Model
        For ``model=`` of `segment`. Its ``summary()`` says what it gained.
    """
    if not isinstance(images, list | tuple):
        images, labels, checked = [images], [labels], [checked]
    elif checked is None:
        checked = [None] * len(images)
    for name, given in (("labels", labels), ("checked", checked)):
        if not isinstance(given, list | tuple) or len(given) != len(images):
            raise ValueError(f"{name} must be a list of {len(images)}, one for each image")
    keywords = {"channel": channel, "axes": axes}
    keywords = {name: value for name, value in keywords.items() if value is not None}
    examples = []
    for image, own_labels, own_checked in zip(images, labels, checked, strict=True):
        own_settings = own_labels.settings if isinstance(own_labels, Result) else None
        request = Request.of(as_image(image), as_settings(settings or own_settings), keywords)
        examples.append(example_of(request, own_labels, own_checked))
    with watching(progress):
        return learn_from(examples)


def example_of(request: Request, labels: Any, checked: Any) -> Example:
    if isinstance(labels, Result):
        labels = labels._segmentation
    if isinstance(labels, Segmentation):
        if checked is None and labels.corrections:
            checked = corrected_areas(labels)
        labels = labels.levels[0]
    image = request.image
    guide = Guide.of_every_pixel("labels", as_labels(labels, image), image)
    return Example(
        request,
        guide,
        None if checked is None else Guide.of("checked", as_labels(checked, image), image),
    )


def corrected_areas(labelled: Segmentation) -> Patches:
    """The regions that corrections have touched, with a rim, and what lies between near ones.

    The user has looked at that too, and left it as it was.
    """
    areas = Patches(labelled.image.outline())
    rim = max(RIM * labelled.plan.size, 2)
    holding = [
        one for index, one in enumerate(labelled.corrections) if index not in labelled.dropped
    ]
    for time in sorted({one.time for one in holding}):
        canvas = Canvas(labelled.labels, time)
        frame = labelled.frames[time].plan.frame
        own = [one for one in holding if one.time == time]
        for correction in own:
            for core, pixels in _touched(canvas, correction, labelled):
                box = frame.around(core, rim)
                is_other = np.ones(boxes.shape_of(box), bool)
                is_other[boxes.relative(core, box)] = ~pixels
                areas.add(time, box, ndimage.distance_transform_edt(is_other, frame.steps) <= rim)
        for box in _between([one.spots[0] for one in own], frame.steps, labelled.plan.size):
            areas.add(time, frame.around(box, rim), True)
    return areas


def _between(spots: list[Spot], steps: Array, size: float) -> Iterator[Box]:
    """The box around each spot and each of its nearest neighbours."""
    distances, nearest = KDTree(spots * steps).query(spots * steps, range(2, 2 + NEIGHBOURS))
    for first, rank in np.argwhere(distances < NEAR * size):
        yield boxes.union([boxes.at(spots[first]), boxes.at(spots[nearest[first, rank]])])


def _touched(
    canvas: Canvas, correction: Correction, labelled: Segmentation
) -> list[tuple[Box, Array]]:
    if isinstance(correction, Drawing):
        return [(correction.box, correction.pixels_in(correction.box))]
    if correction.kind == "delete":  # about where the object was
        frame = labelled.frames[correction.time].plan.frame
        box = frame.around(boxes.at(correction.spots[0]), labelled.plan.size / 2)
        is_empty = canvas.read(box) == 0
        return [(box, is_empty)] if is_empty.any() else []
    regions = set(map(canvas.at, correction.spots))
    extents = {region: canvas.extent(region) for region in sorted(regions)}
    return [(box, canvas.read(box) == region) for region, box in extents.items() if box]
