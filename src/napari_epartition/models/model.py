"""A model: the detector's weights, and everything that was fitted to them."""

import hashlib
import os
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from ..runtime.arrays import Array
from ..runtime.words import counted
from . import file
from .constants import Constants
from .detector import Detector
from .file import About, Taught
from .perceptron import Perceptron

BUILT_IN = Path(__file__).with_name("built_in")
GRAPH_FILE = "detector.onnx"  # the network without its weights
GRADIENT_FILE = "gradient.onnx"
MODEL_FILE = "model" + file.SUFFIX
QUICK_GRAPH_FILE = "quick.onnx"
QUICK_WEIGHTS_FILE = "quick.npz"
BORDERS = "borders."  # before the names of the perceptron's arrays


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What finds the borders: the built-in model, or one from `learn`.

    Give it to `segment` as ``model=``. A learnt one brings its content and its size.
    """

    detector: Detector
    borders: Perceptron  # the chance that a border is true
    taught: Taught | None = None
    constants: Constants = field(default_factory=Constants)
    path: Path | None = None  # that it was read from

    @cached_property
    def name(self) -> str:
        """Changes with anything in the model. Settings, tables and results folders carry it."""
        digest = hashlib.sha256(repr(self.taught).encode())
        for _, array in sorted(self._arrays().items()):
            digest.update(array.tobytes())
        if not self.taught:
            digest.update((BUILT_IN / QUICK_WEIGHTS_FILE).read_bytes())
        return f"{'learnt' if self.taught else 'built-in'}-{digest.hexdigest()[:8]}"

    @property
    def content(self) -> str | None:
        """What it was taught: "objects", "cells" or "tissue"."""
        return self.taught.content if self.taught else None

    @property
    def size(self) -> float | None:
        """The typical diameter of what it was taught, in pixels of those images."""
        return self.taught.size if self.taught else None

    def summary(self) -> str:
        """One line on what learning gained, on cells that it was not shown."""
        taught = self.taught
        if taught is None:
            return "The built-in model."
        before = f"{taught.score_before:.0%}"
        after = f"{taught.score_after:.0%}"
        checked_on = f"on {counted(taught.unseen_cells, 'checked cell')} that it was not shown"
        if taught.is_retrained:
            gain = f"the match rose from {before} (built-in) to {after}"
            return f"Learnt from {taught.cells:,} cells: {gain} {checked_on}."
        kept = (
            f"Training on {taught.cells:,} cells gained nothing, so the built-in weights are kept"
        )
        if before == after:
            return f"{kept}: they match {before} {checked_on}."
        return f"{kept}. With your content and size, the match went from {before} to {after}."

    def __repr__(self) -> str:
        return f"<Model {self.name}: {self.summary()}>"

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write one file, which holds no code and nothing of the images."""
        file.write(Path(path), About(taught=self.taught), self._arrays(), overwrite=overwrite)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Model:
        """Read a file that `save`, the widget or ``epartition learn`` wrote."""
        path = Path(path)
        about, arrays = file.read(path)
        if _outlines(arrays) != _outlines(built_in()._arrays()):
            raise ValueError(f"Cannot read {path.name}: its weights are not those of our network")
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError(f"Cannot read {path.name}: its weights are damaged")
        model = _from_arrays(built_in().detector.graph, arrays)
        is_retrained = bool(about.taught and about.taught.is_retrained)
        detector = replace(model.detector, is_retrained=is_retrained)
        return replace(model, detector=detector, taught=about.taught, path=path.absolute())

    def _arrays(self) -> dict[str, Array]:
        borders = {BORDERS + name: array for name, array in self.borders._asdict().items()}
        return {**self.detector.tensors, **borders}


def _outlines(arrays: dict[str, Array]) -> dict[str, object]:
    return {name: (array.shape, array.dtype) for name, array in arrays.items()}


def _from_arrays(graph: bytes, arrays: dict[str, Array]) -> Model:
    borders = Perceptron._make(arrays.pop(BORDERS + name) for name in Perceptron._fields)
    return Model(Detector(graph, arrays), borders)


def from_folder(folder: Path) -> Model:
    """As the training recipe writes it."""
    _, arrays = file.read(folder / MODEL_FILE)
    return _from_arrays((folder / GRAPH_FILE).read_bytes(), arrays)


@cache
def built_in() -> Model:
    return from_folder(BUILT_IN)


@cache
def quick_detector() -> Detector:
    """A narrower network, which was taught to imitate the built-in detector."""
    with np.load(BUILT_IN / QUICK_WEIGHTS_FILE) as tensors:
        return Detector((BUILT_IN / QUICK_GRAPH_FILE).read_bytes(), dict(tensors))
