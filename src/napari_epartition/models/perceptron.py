"""A network with one hidden layer, which turns a few features into a probability."""

from __future__ import annotations

import json
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ..runtime.arrays import Array


class Perceptron(NamedTuple):
    hidden_weights: Array  # (feature, unit)
    hidden_biases: Array
    output_weights: Array
    output_bias: Array

    def __call__(self, features: Array) -> Array:
        """For each row of (case, feature)."""
        # Not BLAS, whose sums depend on the number of its threads.
        hidden = np.einsum("cf,fu->cu", features, self.hidden_weights) + self.hidden_biases
        return expit(np.einsum("cu,u->c", hidden.clip(0), self.output_weights) + self.output_bias)

    def to_json(self) -> str:
        rounded = {name: part.astype(float).round(5) for name, part in self._asdict().items()}
        return json.dumps({name: part.tolist() for name, part in rounded.items()})

    @classmethod
    def from_json(cls, text: bytes) -> Perceptron:
        return cls(**{name: np.array(part, np.float32) for name, part in json.loads(text).items()})
