"""Adam on the detector's weights. ``training/gradient.py`` makes the graph of their gradient."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ..models.detector import HEADS
from ..models.model import BUILT_IN, GRADIENT_FILE
from ..models.weights import Tensors
from ..runtime.arrays import Array
from ..runtime.monitor import Progress, current_monitor, report, watching
from ..runtime.onnx import new_session
from ..runtime.threads import in_threads
from .crops import Crops

STAGE = "Learning"
# On the weak sets, many small batches beat few large ones, and this rate beat 4e-4 and 1e-3.
STEPS = 200
RATE = 1.7e-4
WARM_UP = 8  # steps
MOMENTUM = 0.85
SQUARE_MOMENTUM = 0.98
MAP_WEIGHTS = np.array([2, 1, 1], np.float32)  # of boundary, foreground and depth
LAST_LAYER = "detector.maps."


class Adam:
    def __init__(self, weights: Array) -> None:
        self.weights = weights
        self._mean = np.zeros_like(weights)
        self._square = np.zeros_like(weights)

    def step(self, gradient: Array, number: int) -> None:
        self._mean += (1 - MOMENTUM) * (gradient - self._mean)
        self._square += (1 - SQUARE_MOMENTUM) * (gradient * gradient - self._square)
        unbiased = math.sqrt(1 - SQUARE_MOMENTUM ** (number + 1)) / (1 - MOMENTUM ** (number + 1))
        self.weights -= _rate(number) * unbiased * self._mean / (np.sqrt(self._square) + 1e-8)


def _rate(number: int) -> float:
    return RATE * min((number + 1) / WARM_UP, 1) * min(2 * (1 - number / STEPS), 1)


def _in_cells(planes: Array) -> Array:
    """As the detector gives its maps: at half size, with a channel for each pixel of a cell."""
    crops, maps, height, width = planes.shape
    cells = planes.reshape(crops, maps, height // 2, 2, width // 2, 2).transpose(0, 1, 3, 5, 2, 4)
    return cells.reshape(crops, 4 * maps, height // 2, width // 2)


def trained(
    start: Tensors, content: str, crops: Crops, stepped: Callable[[], object]
) -> dict[str, Array]:
    """The weights after training the head for this content, as floats."""
    session = new_session((BUILT_IN / GRADIENT_FILE).read_bytes(), {})
    weights = {name: array.copy() for name, array in start.items()}
    inputs = {one.name: weights[one.name] for one in session.get_inputs() if one.name in weights}
    for name in (LAST_LAYER + "weight", LAST_LAYER + "bias"):  # a view of the one head's rows
        inputs[name] = np.split(weights[name], len(HEADS))[HEADS.index(content)]
    optimisers = [Adam(inputs[one.name.removesuffix(".gradient")]) for one in session.get_outputs()]
    for number in range(STEPS):
        batch = crops.batch()
        importance = batch.known * MAP_WEIGHTS[:, None, None] / batch.known.size
        feed = {
            "image": batch.image,
            "wanted": _in_cells(batch.wanted),
            "importance": _in_cells(importance),
        }
        for optimiser, gradient in zip(optimisers, session.run(None, inputs | feed), strict=True):
            optimiser.step(gradient, number)
        stepped()
    return weights


def train_side_by_side(start: Tensors, content: str, crops: list[Crops]) -> list[dict[str, Array]]:
    """One training for each source of crops."""
    steps_done: list[None] = []
    outer = current_monitor()

    def stepped() -> None:
        steps_done.append(None)
        report(STAGE)

    with watching(lambda _: outer(Progress(STAGE, len(steps_done), STEPS * len(crops)))):
        return in_threads(STAGE, partial(trained, start, content, stepped=stepped), crops)
