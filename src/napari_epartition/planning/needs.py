"""The memory that a run needs, in bytes. The constants were measured on generated scenes."""

import math

import numpy as np

from ..contours.sample import WINDOW, WINDOWS_KEPT
from ..images.image import Image, check_pixels
from ..runtime.memory import require_memory
from . import limits
from .plan import Plan
from .request import Request

KEPT_PER_PIXEL = 12  # labels, superpixels and the boundary map
GRAPH_PER_WORKING_PIXEL = 4
WORK_PER_WORKING_PIXEL = 27
KEPT_PER_VALUE = 4  # for each channel of each pixel of the sample
WORK_PER_VALUE = 13  # likewise, of the window that is being looked at
BLOCK_MARGINS = 1.5  # a factor on the pixels of a block that has neighbours
PER_EDGE = 150  # of the graph that is solved

ADVICE = "Give out= the name of an OME-Zarr store, and the labels are written there tile by tile."


def _decoded(image: Image, channels: int, pixels: float) -> float:
    """Pixels that are in memory already are copied only to pick channels from them."""
    if isinstance(image.data, np.ndarray) and channels == image.sizes["C"]:
        return 0
    return pixels * image.sizes["C"] * int(image.data.dtype.itemsize)


def for_sample(request: Request) -> float:
    image = request.image
    channels = len(request.channels)
    pixels = math.prod(image.sizes[axis] for axis in "ZYX")
    window = min(image.sizes["Y"] * image.sizes["X"], WINDOW**2)
    sampled = min(pixels, WINDOWS_KEPT * window)
    held = window if limits.is_large(pixels) else pixels
    values = KEPT_PER_VALUE * sampled + WORK_PER_VALUE * window
    return _decoded(image, channels, held) + channels * values


def for_block(plan: Plan) -> float:
    pixels = float(math.prod(plan.block))
    if len(plan.blocks) > 1:
        pixels *= BLOCK_MARGINS
    work = WORK_PER_WORKING_PIXEL * plan.enlargement * pixels
    return _decoded(plan.image, len(plan.channels), pixels) + work


def for_result(plan: Plan) -> float:
    """If it is kept in memory."""
    per_pixel = KEPT_PER_PIXEL + GRAPH_PER_WORKING_PIXEL * plan.enlargement
    further_layers = [plan.grow > 0, plan.nuclei is not None, plan.settings.drop_edge]
    per_pixel += 4 * sum(further_layers)
    return per_pixel * math.prod(plan.image.label_shape)


def check_request(request: Request, *, in_memory: bool) -> None:
    """What can be refused before a pixel is read."""
    pixels = math.prod(request.image.label_shape)
    check_pixels(pixels)
    if in_memory:
        require_memory(KEPT_PER_PIXEL * pixels, "Keeping this image's labels in memory", ADVICE)
    require_memory(for_sample(request), "Looking at this image", "Segment fewer channels.")


def check_plan(plan: Plan, *, in_memory: bool) -> None:
    if plan.nuclei:
        check_plan(plan.nuclei, in_memory=in_memory)
    require_memory(for_block(plan), "One tile", "Give a smaller tile.")
    if in_memory:
        needed = for_block(plan) + for_result(plan)
        require_memory(needed, "Keeping this image's labels in memory", ADVICE)
