"""A model: the detector's weights, and everything that was fitted to them."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from .constants import Constants
from .detector import Detector
from .perceptron import Perceptron

BUILT_IN = Path(__file__).with_name("built_in")
DETECTOR_FILE = "detector.onnx"
BORDERS_FILE = "borders.json"


@dataclass(frozen=True)
class Model:
    name: str  # changes with any of its weights. Settings, tables and caches carry it.
    detector: Detector = field(repr=False, compare=False)
    borders: Perceptron = field(repr=False, compare=False)  # the chance that a border is true
    constants: Constants = field(default=Constants(), repr=False, compare=False)

    @classmethod
    def load(cls, folder: Path) -> Model:
        network = (folder / DETECTOR_FILE).read_bytes()
        borders = (folder / BORDERS_FILE).read_bytes()
        digest = hashlib.sha256(network + borders).hexdigest()
        return cls(f"built-in-{digest[:8]}", Detector(network), Perceptron.from_json(borders))


@cache
def built_in() -> Model:
    return Model.load(BUILT_IN)
